import { type Document, isMap, isSeq, parseDocument, type YAMLMap, type YAMLSeq } from "yaml";
import type { Files } from "../../shared/files.ts";
import { editJson, editText, lifecyclesIn, MANIFEST, type Manifest } from "../edit.ts";
import { removeDependencies } from "../lock.ts";

const TAB_FILES = /^(src\/tab\/|(test|infra)\/tab\b|aad\.manifest\.json$)/;
/** What joins the tab to the rest of the project: a line or two in each of these. */
const WIRING = {
  "src/main.ts": /^import .*\/tab";\n|, \{ extensions: \[approvalsTab\(\)\] \}/gm,
  "README.md": /^.*src\/tab\/.*\n/gm,
  "infra/azure.bicep": /^@description.*\nparam tabClientId.*\n\n|^.*\btabClientId\b.*\n/gm,
};
const LOCAL_SETTING = ["with", "envs", "TAB_CLIENT_ID"];

/** Leaves no trace of the approvals tab. */
export function removeTab(files: Files): void {
  for (const path of files.keys()) if (TAB_FILES.test(path)) files.delete(path);
  for (const [path, wiring] of Object.entries(WIRING)) editText(files, path, (text) => text.replace(wiring, ""));
  removeDependencies(files, ["@microsoft/teams-js", "marked", "preact"]);

  editJson<Manifest>(files, MANIFEST, (manifest) => {
    delete manifest.staticTabs;
    delete manifest.webApplicationInfo;
  });
  editJson<{ parameters: { tabClientId?: object } }>(files, "infra/azure.parameters.json", ({ parameters }) => {
    delete parameters.tabClientId;
  });
  editActions(files, (action, stage) => {
    if (String(action.get("name")).startsWith("Tab:")) stage.delete(stage.items.indexOf(action));
    if (action.hasIn(LOCAL_SETTING)) action.deleteIn(LOCAL_SETTING);
  });
}

/** Visits each action of each stage in the toolkit's yml files. Comments and layout survive. */
function editActions(files: Files, edit: (action: YAMLMap, stage: YAMLSeq) => void): void {
  for (const path of lifecyclesIn(files)) {
    editText(files, path, (text) => {
      const document: Document = parseDocument(text);
      const stages = ["provision", "deploy", "publish"].map((name) => document.get(name)).filter(isSeq);
      for (const stage of stages) for (const action of stage.items.filter(isMap)) edit(action, stage);
      return document.toString({ lineWidth: 0 });
    });
  }
}
