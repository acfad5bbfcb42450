import { cpSync, rmSync, statSync } from "node:fs";
import { runNpm } from "../generators/shared/programs.ts";

const modified = (path: string) => statSync(`templates/bot/${path}`, { throwIfNoEntry: false })?.mtimeMs ?? 0;

// npm writes the hidden lock file last, so it also tells a finished install from an interrupted one.
if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) runNpm("templates/bot", "ci");

// npm does not notice a tarball that was rebuilt under the same name.
for (const path of ["package.json", "dist", "docs", "lint", "src"]) {
  const installed = `templates/bot/node_modules/copilotkit-teams-engine/${path}`;
  rmSync(installed, { recursive: true, force: true });
  cpSync(`engine/${path}`, installed, { recursive: true });
}
