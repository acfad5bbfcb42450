import { parseDocument } from "yaml";
import type { Files } from "../../shared/files.ts";
import { editJson, editText, MANIFEST, type Manifest } from "../edit.ts";

/** Copilot lists only what has been published to it. With no `scope`, that is for the person who provisions. */
const PUBLISH = {
  uses: "copilotAgent/publish",
  name: "Offer the bot to you in Microsoft 365 Copilot",
  with: { appPackagePath: `./appPackage/build/appPackage.\${{TEAMSFX_ENV}}.zip` },
  writeToEnvironmentFile: { titleId: "M365_TITLE_ID", appId: "M365_APP_ID" },
};

/** Declares the bot as a custom engine agent, which is how Microsoft 365 Copilot finds it. */
export function addCopilot(files: Files): void {
  editJson<Manifest>(files, MANIFEST, (manifest) => {
    for (const bot of manifest.bots) {
      for (const { scopes } of [bot, ...bot.commandLists]) scopes.push("copilot");
    }
    manifest.copilotAgents = { customEngineAgents: manifest.bots.map((bot) => ({ id: bot.botId, type: "bot" })) };
  });
  for (const path of ["teamsapp.yml", "teamsapp.local.yml"]) {
    editText(files, path, (text) => {
      // The action is new in v1.12 of the toolkit's schema.
      const document = parseDocument(text.replace(/\bv1\.11\b/g, "v1.12"));
      document.addIn(["provision"], Object.assign(document.createNode(PUBLISH), { spaceBefore: true }));
      return document.toString({ lineWidth: 0 });
    });
  }
}
