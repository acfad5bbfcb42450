import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { spawnSync } from "cross-spawn";
import getPort, { portNumbers } from "get-port";

export const repository = fileURLToPath(new URL("../..", import.meta.url));

const scratch: string[] = [];

/** An empty folder. `removeTempFolders` deletes it. */
export function tempFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "teams-test-")));
  scratch.push(folder);
  return folder;
}

export function removeTempFolders(): void {
  for (const folder of scratch.splice(0)) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}

/** The environment of a user's shell: without what npm and vitest add for this repository. */
export const userEnv: NodeJS.ProcessEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(VITEST|NODE_ENV|npm_(package|lifecycle))/.test(name)),
  ),
  NO_UPDATE_NOTIFIER: "1",
};

/** Runs a program to its end, with no terminal. */
export function run(cwd: string, [program, ...args]: string[], env: NodeJS.ProcessEnv = {}) {
  const result = spawnSync(String(program), args, { cwd, env: { ...userEnv, ...env }, encoding: "utf8" });
  if (result.error) throw result.error;
  return { status: result.status, output: result.stdout + result.stderr };
}

/** Runs a program that must succeed, and returns its output. */
export function mustRun(cwd: string, command: string[], env?: NodeJS.ProcessEnv): string {
  const { status, output } = run(cwd, command, env);
  if (status !== 0) throw new Error(`${command.join(" ")} exited with ${status}:\n${output}`);
  return output;
}

/** The built bin, as a command. `npm run build` writes it. */
export const bin = [process.execPath, join(repository, "dist/generators/cli.js")];

/** Generates a project into a temp folder, without installing, and returns its path. */
export function generateProject(...flags: string[]): string {
  const parent = tempFolder();
  mustRun(parent, [...bin, "new", "my-bot", "--skip-install", ...flags]);
  return join(parent, "my-bot");
}

/** Lends a project the template's installed dependencies, in place of an install. */
export function linkDependencies(project: string): string {
  symlinkSync(join(repository, "templates/bot/node_modules"), join(project, "node_modules"), "junction");
  return project;
}

export const read = (folder: string, path: string) => readFileSync(join(folder, path), "utf8");
export const readJson = (folder: string, path: string) => JSON.parse(read(folder, path));

export function write(folder: string, path: string, content: string | Buffer): void {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), content);
}

/** Changes a file, and fails if that made no difference. */
export function edit(folder: string, path: string, change: (text: string) => string): void {
  const changed = change(read(folder, path));
  if (changed === read(folder, path)) throw new Error(`The edit left ${path} as it was.`);
  write(folder, path, changed);
}

export function commitAll(folder: string): void {
  const author = ["-c", "user.name=Ana", "-c", "user.email=ana@example.com", "-c", "commit.gpgsign=false"];
  mustRun(folder, ["git", "add", "--all"]);
  mustRun(folder, ["git", ...author, "commit", "--quiet", "--no-verify", "--message=Save"]);
}

/** Each process has its own block, below the ports that the system hands out, so nobody else takes one meanwhile. */
export function freePort(): Promise<number> {
  const first = 12_000 + (process.pid % 1000) * 20;
  return getPort({ host: "127.0.0.1", port: portNumbers(first, first + 19) });
}

/** For `approvalsTab`, which otherwise looks in the working directory. */
export const tabPage = join(repository, "templates/bot/src/tab");
