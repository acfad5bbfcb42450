import { existsSync } from "node:fs";
import { join } from "node:path";
import { spawnSync } from "cross-spawn";

/** Runs git and returns what it did. `error` is set when git is not installed. */
export const runGit = (cwd: string, ...args: string[]) =>
  spawnSync("git", args, { cwd, encoding: "utf8", maxBuffer: Number.POSITIVE_INFINITY });

/** Runs a package manager's install command, showing its progress. False if it fails. */
export function runInstall(cwd: string, [manager = "npm", ...args]: string[]): boolean {
  const flags = manager === "npm" ? ["--include=dev", "--no-audit", "--no-fund"] : [];
  return spawnSync(manager, [...args, ...flags], { cwd, stdio: "inherit" }).status === 0;
}

export function runNpm(cwd: string, command: "ci" | "install"): void {
  if (runInstall(cwd, ["npm", command])) return;
  throw new Error(`The files are in place, but npm could not install. Run \`npm install\` in ${cwd}.`);
}

/** Runs the project's own formatter. False if it finds fault, or is not installed yet. */
export function runBiome(root: string, ...args: string[]): boolean {
  const bin = join(root, "node_modules/@biomejs/biome/bin/biome");
  if (!existsSync(bin)) return false;
  return spawnSync(process.execPath, [bin, "check", "--linter-enabled=false", ...args], { cwd: root }).status === 0;
}
