import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ignore from "ignore";
import { type Files, readText } from "../shared/files.ts";
import { packagePath } from "../shared/package.ts";

/** templates/bot, less whatever running it in place has left there. */
export function readTemplate(): Files {
  const root = packagePath("templates/bot");
  // npm leaves a file called .gitignore out of a package.
  const gitignore = readText(join(root, "_gitignore")).text;
  const leftovers = ignore().add(gitignore).add(["!env/.env.local", "/_gitignore"]);

  const list = (folder: string): string[] =>
    readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
      const path = folder + entry.name + (entry.isDirectory() ? "/" : "");
      if (leftovers.ignores(path)) return [];
      return entry.isDirectory() ? list(path) : path;
    });

  const files: Files = new Map([
    [".gitignore", gitignore],
    ["teamsapp.yml", readText(packagePath("teamsapp.yml")).text],
  ]);
  for (const path of list("").sort()) {
    files.set(path, /\.(png|tgz)$/.test(path) ? readFileSync(join(root, path)) : readText(join(root, path)).text);
  }
  return files;
}
