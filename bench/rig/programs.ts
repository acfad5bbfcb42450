import { existsSync } from "node:fs";
import { join } from "node:path";
import { bundleBot } from "../../test/support/bot-process.ts";
import { generateProject, linkDependencies, mustRun, readJson, repository } from "../../test/support/project.ts";

let built: string | undefined;

/** The bundle of a freshly generated project, made by its own `npm run build`. */
export function sampleBot(): string {
  if (!built) {
    built = linkDependencies(generateProject());
    mustRun(built, ["npm", "run", "build"]);
  }
  return join(built, "dist/main.js");
}

/** A variation on the sample, from bench/bots. */
export async function fixtureBot(file: string): Promise<string> {
  const bundle = await bundleBot(new URL(`../bots/${file}`, import.meta.url));
  process.once("exit", bundle.remove);
  return bundle.main;
}

/** Installs a folder's own dependencies if any is missing, and returns the folder. */
export function installed(path: string): string {
  const folder = join(repository, path);
  const { dependencies, devDependencies } = readJson(folder, "package.json");
  const isThere = (name: string) => existsSync(join(folder, "node_modules", name));
  if (!Object.keys({ ...dependencies, ...devDependencies }).every(isThere))
    mustRun(folder, ["npm", "ci", "--ignore-scripts"]);
  return folder;
}

export const peerBot = (name: string): string => join(installed("bench/peers"), `${name}.js`);
