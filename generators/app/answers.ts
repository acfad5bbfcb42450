import { readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, resolve } from "node:path";
import type { Call } from "../shared/command.ts";
import { checkName, nameFromFolder, slugOf } from "./names.ts";
import { checkSdk, type Sdk } from "./options/sdk.ts";

/** Everything that makes one project differ from another. Recorded in the project, for `update`. */
export interface Answers {
  /** What people see in Teams. */
  name: string;
  /** What npm, Entra and Azure see. */
  slug: string;
  tab: boolean;
  copilot: boolean;
  /** Absent means botbuilder. */
  sdk?: Sdk;
}

/** What git and file browsers leave in a folder that is otherwise empty. */
const HARMLESS = [".git", ".DS_Store", "Thumbs.db", "desktop.ini"];

const contentsOf = (folder: string) => readdirSync(folder).filter((entry) => !HARMLESS.includes(entry));

export async function askFolder({ cwd, argument, flags, ask }: Call): Promise<string> {
  const suggest = () => (contentsOf(cwd).length === 0 ? "." : slugOf(String(flags.name ?? "")));
  const folder = argument ?? (await ask?.text({ name: "folder", message: "Which folder?", default: suggest() }));
  // No shell expands a ~ that is typed at the question, or on Windows.
  const root = resolve(cwd, (folder ?? suggest()).replace(/^~(?=[\\/]|$)/, homedir));

  const existing = statSync(root, { throwIfNoEntry: false });
  if (existing && !existing.isDirectory()) throw new Error(`${root} is a file. Choose a new or empty folder.`);
  const [occupant] = existing ? contentsOf(root) : [];
  if (occupant) throw new Error(`${root} is not empty: it holds ${occupant}. Choose a new or empty folder.`);
  return root;
}

export async function askAnswers({ flags, ask }: Call, root: string): Promise<Answers> {
  const sdk = flags.sdk === undefined ? undefined : checkSdk(flags.sdk);
  const folder = basename(root);
  const question = { name: "name", message: "Its name in Teams?", default: nameFromFolder(folder) };
  const name = checkName(String(flags.name ?? (await ask?.text(question)) ?? question.default));
  const choose = async (flag: string, message: string, byDefault: boolean) =>
    Boolean(flags[flag] ?? (await ask?.confirm({ name: flag, message, default: byDefault })) ?? byDefault);
  return {
    name,
    slug: slugOf(folder, name),
    tab: await choose("tab", "Add a tab that lists each person's approvals?", true),
    copilot: await choose("copilot", "Offer it in Microsoft 365 Copilot too?", false),
    sdk,
  };
}
