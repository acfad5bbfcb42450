import { type Files, LINE_WIDTH } from "../shared/files.ts";

export const MANIFEST = "appPackage/manifest.json";

/** The parts of the app manifest that the generator changes. */
export interface Manifest {
  name: { short: string; full: string };
  description: { short: string; full: string };
  bots: { botId: string; scopes: string[]; commandLists: { scopes: string[] }[] }[];
  copilotAgents?: object;
  staticTabs?: object;
  webApplicationInfo?: object;
}

export function editText(files: Files, path: string, edit: (text: string) => string): void {
  const text = files.get(path);
  if (typeof text !== "string") throw new Error(`The template has no ${path}. Install the generator again.`);
  files.set(path, edit(text));
}

export function editJson<Data>(files: Files, path: string, edit: (data: Data) => void): void {
  editText(files, path, (text) => {
    const data = JSON.parse(text);
    edit(data);
    const json = `${JSON.stringify(data, null, 2)}\n`;
    return path.startsWith("package") ? json : joinShortLists(json);
  });
}

/** Outside npm's files, Biome wants a list of strings on one line if it fits. */
const joinShortLists = (json: string) =>
  json.replace(/^(.*\[)\n((?: *".*\n)+) *(\],?)$/gm, (list, opening: string, items: string, closing: string) => {
    const line = opening + items.trim().replace(/\n */g, " ") + closing;
    return line.length <= LINE_WIDTH ? line : list;
  });

export const isLifecycle = (path: string) => /^teamsapp(\.\w+)?\.yml$/.test(path);
export const lifecyclesIn = (files: Files) => [...files.keys()].filter(isLifecycle);
