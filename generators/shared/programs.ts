import spawn from "cross-spawn";

/** Runs git and returns what it did. `error` is set when git is not installed. */
export const runGit = (cwd: string, ...args: string[]) =>
  spawn.sync("git", args, { cwd, encoding: "utf8", maxBuffer: Number.POSITIVE_INFINITY });

/** Installs dependencies, showing npm's own progress. */
export function runNpm(cwd: string, command: "ci" | "install"): void {
  const args = [command, "--include=dev", "--no-audit", "--no-fund"];
  if (spawn.sync("npm", args, { cwd, stdio: "inherit" }).status === 0) return;
  throw new Error(`The files are in place, but npm could not install. Run \`npm install\` in ${cwd}.`);
}
