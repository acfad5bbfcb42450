import { relative } from "node:path";
import { type Call, type Command, installFlags } from "../shared/command.ts";
import { runGit, runNpm } from "../shared/programs.ts";
import { BASE, baseOf, packBase, RECORD, recordFor } from "../shared/record.ts";
import { askAnswers, askFolder } from "./answers.ts";
import { shortNameOf } from "./names.ts";
import { renderProject } from "./render.ts";

export const newCommand: Command = {
  words: "new",
  namespace: "copilotkit-teams",
  summary: "Create a Teams bot",
  argument: "[folder]",
  flags: {
    name: { type: "string", shown: "--name <name>", description: "The bot's name in Teams (default: from the folder)" },
    tab: { type: "boolean", shown: "--no-tab", description: "Leave out the approvals tab" },
    copilot: { type: "boolean", description: "Offer the bot in Microsoft 365 Copilot too" },
    sdk: { type: "string", shown: "--sdk agents", description: "Use the Microsoft 365 Agents SDK, not botbuilder" },
    ...installFlags,
  },

  async plan(call) {
    const root = await askFolder(call);
    const answers = await askAnswers(call, root);
    const files = renderProject(answers);
    return {
      root,
      changes: new Map([...files, [RECORD, recordFor(root, answers)], [BASE, packBase(baseOf(files))]]),
      finish: () => setUp(call, root, answers.name),
    };
  },
};

function setUp({ cwd, flags, log }: Call, root: string, name: string): void {
  log(`Created ${name} in ${root}`);
  const shortName = shortNameOf(name);
  if (shortName !== name) log(`Where space is short, Teams shows "${shortName}": see appPackage/manifest.json.`);

  const isInRepository = runGit(root, "rev-parse", "--git-dir").status === 0;
  if (!isInRepository && runGit(root, "init").status !== 0) log("`git init` failed, so there is no repository yet.");

  if (!flags["skip-install"]) {
    log("Installing dependencies with npm…");
    runNpm(root, "ci");
  }

  const folder = relative(cwd, root);
  const next = [folder && `cd ${quote(folder)}`, flags["skip-install"] && "npm install", "npm run dev"];
  log(["\nNext:", ...next.filter(Boolean)].join("\n  "));
}

function quote(folder: string): string {
  const path = folder.startsWith("-") ? `./${folder}` : folder;
  if (/^[\p{L}\p{N}_./-]+$/u.test(path)) return path;
  return process.platform === "win32" ? `"${path}"` : `'${path.replaceAll("'", "'\\''")}'`;
}
