import { join } from "node:path";
import { extractSync } from "tar";
import { mustRun, repository, run, tempFolder } from "../support/project.ts";

/** The commit that was released as 0.1.0. */
const COMMIT = "2f896dc9769349058a898f5712dcb7c3f8bc1359";

/** Builds the 0.1.0 generator from this repository's history, with its own dependencies, and returns its bin. */
export function buildFirstRelease(): string[] {
  if (run(repository, ["git", "cat-file", "-e", `${COMMIT}^{commit}`]).status !== 0) {
    throw new Error(
      `This clone lacks commit ${COMMIT}, the 0.1.0 release that the upgrade starts from. Run \`git fetch --unshallow\`.`,
    );
  }
  const folder = tempFolder();
  const file = join(tempFolder(), "release.tar");
  mustRun(repository, ["git", "archive", `--output=${file}`, COMMIT]);
  extractSync({ file, cwd: folder });
  mustRun(folder, ["npm", "ci", "--prefer-offline", "--no-audit", "--no-fund", "--ignore-scripts"]);
  mustRun(folder, ["npm", "run", "build"]);
  return [process.execPath, join(folder, "dist/generators/cli.js")];
}
