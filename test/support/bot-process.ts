import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const PACKAGES = fileURLToPath(new URL("../../templates/bot/node_modules", import.meta.url));
const START_MS = 60_000;

export type Bundle = { main: string; remove(): void };

/** Bundles an entry point that imports `#kit` into a temporary folder, as a generated project's build would. */
export async function bundleBot(entry: URL): Promise<Bundle> {
  const folder = mkdtempSync(join(tmpdir(), "bot-bundle-"));
  await build({
    entryPoints: { main: fileURLToPath(entry) },
    outdir: folder,
    outExtension: { ".js": ".mjs" },
    platform: "node",
    target: "node26",
    format: "esm",
    bundle: true,
    splitting: true,
    nodePaths: [PACKAGES],
    tsconfig: fileURLToPath(new URL("../../tsconfig.json", import.meta.url)),
    banner: {
      js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
    },
    logLevel: "error",
  });
  return { main: join(folder, "main.mjs"), remove: () => rmSync(folder, { recursive: true, force: true }) };
}

export type BotProcess = ReturnType<typeof spawnBot> & { url: string };

/** Starts a bundle on a free port. It gets `env` and none of this process's settings. */
export function spawnBot(main: string, env: Record<string, string>) {
  const child = spawn(process.execPath, [main], {
    cwd: join(main, ".."),
    env: { SystemRoot: process.env.SystemRoot, PORT: "0", ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const killOnExit = () => child.kill("SIGKILL");
  process.setMaxListeners(0).once("exit", killOnExit);

  /** Standard error, and whatever was logged above the level `info`. */
  const complaints: string[] = [];
  createInterface(child.stderr).on("line", (line) => complaints.push(line));
  /** The exit code, or null if a signal ended it. */
  const exited = once(child, "close").then(([code]) => {
    process.off("exit", killOnExit);
    return code as number | null;
  });
  /** Its URL, which is read from the log: LOG_LEVEL must let `info` through. */
  const listening = new Promise<string>((resolve, reject) => {
    const timer = setTimeout(killOnExit, START_MS).unref();
    createInterface(child.stdout).on("line", (line) => {
      if (!line.startsWith('{"level":30,')) complaints.push(line);
      if (!line.includes('"msg":"listening"')) return;
      clearTimeout(timer);
      resolve(`http://127.0.0.1:${JSON.parse(line).port}`);
    });
    void exited.then((code) => reject(new Error(`The bot exited (${code}) at start-up:\n${complaints.join("\n")}`)));
  });
  listening.catch(() => {});

  return {
    pid: child.pid as number,
    complaints,
    exited,
    listening,
    signal: (signal: NodeJS.Signals) => void child.kill(signal),
    /** Resolves with the exit code once it is gone. */
    kill(signal: "SIGKILL" | "SIGTERM" = "SIGKILL") {
      child.kill(signal);
      return exited;
    },
  };
}

/** Resolves once the bot listens, and rejects with what it said if it exits first. */
export async function startBot(main: string, env: Record<string, string>): Promise<BotProcess> {
  const bot = spawnBot(main, env);
  return { ...bot, url: await bot.listening };
}
