import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { dirname, relative, resolve } from "node:path";
import { createInterface } from "node:readline";
import { watch } from "chokidar";
import { readable } from "./logs.ts";

/** An editor may save in several writes, and a formatter several files. */
const QUIET_MS = 100;
/** A bot with nothing to finish is gone well within this. */
const PATIENCE_MS = 2000;

/** Runs the bot from source, and restarts it when src/ or its env file changes, or on `r`. */
export class WatchedBot {
  #child: ChildProcess | undefined;
  /** Set while a bot is finishing its work. */
  #draining: { since: number; ended: Promise<unknown> } | undefined;
  #isStopped = false;
  #pending: NodeJS.Timeout | undefined;
  readonly #told = new Set<unknown>();
  readonly #watchers;

  /** `settings` win over the env file. */
  constructor(private readonly settings: Record<string, string>) {
    const envFile = resolve(process.env.ENV_FILE || ".env");
    const folder = dirname(envFile);
    this.#watchers = [
      // The tab's page is compiled on each visit.
      watch("src", { ignoreInitial: true, ignored: (path) => resolve(path) === resolve("src/tab") }),
      // Its folder is watched, because the file may not exist yet.
      watch(folder, { ignoreInitial: true, ignored: (path) => ![folder, envFile].includes(resolve(path)) }),
    ];
    for (const watcher of this.#watchers) {
      watcher.on("error", (error) => console.error(`Changes may go unnoticed, so press r after saving. ${error}`));
      watcher.on("all", (_, path) => {
        clearTimeout(this.#pending);
        this.#pending = setTimeout(() => this.#restart(`${relative(".", path)} changed. `), QUIET_MS);
      });
    }
    this.#start();
  }

  /** Takes over the terminal's keys and the signals. `onQuit` is called for each that asks to stop. */
  listen(onQuit: () => void): void {
    const quit = () => {
      this.#cutShort();
      onQuit();
    };
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, quit);
    if (process.stdin.isTTY) process.stdin.setRawMode(true);
    process.stdin.on("error", () => {});
    process.stdin.setEncoding("utf8").on("data", (keys: string) => {
      // In raw mode, Ctrl-C is a key and not a signal.
      if (keys.includes("\x03")) quit();
      else if (keys.trim().toLowerCase() === "r" && !this.#cutShort()) void this.#restart();
    });
  }

  /** Resolves once the bot has finished its work and gone. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    clearTimeout(this.#pending);
    await Promise.all([this.#drain(), ...this.#watchers.map((watcher) => watcher.close())]);
    if (process.stdin.isTTY) process.stdin.setRawMode(false);
    process.stdin.destroy();
  }

  async #restart(cause = ""): Promise<void> {
    if (this.#isStopped || this.#draining) return;
    console.log(`${cause}Restarting the bot.`);
    await this.#drain();
    if (!this.#isStopped) this.#start();
  }

  #start(): void {
    const preloads = [import.meta.resolve("tsx"), new URL("companion.js", import.meta.url)];
    // Started with no shell in between, so that stopping it works on Windows too.
    const child = spawn(process.execPath, [...preloads.map((url) => `--import=${url}`), "src/main.ts"], {
      env: { ...process.env, ...this.settings },
      // Node resets any terminal that it holds as it exits, which would end the reading of single keys.
      stdio: ["ignore", "pipe", "pipe", "ipc"],
    });
    this.#child = child;
    child.stderr?.on("data", (chunk) => process.stderr.write(chunk));
    if (child.stdout) createInterface({ input: child.stdout }).on("line", (line) => console.log(readable(line)));
    child.on("message", (hint) => {
      // Each start of the bot sends the hints that still apply.
      if (typeof hint === "string" && !this.#told.has(hint)) console.log(hint);
      this.#told.add(hint);
    });
    child.on("exit", () => {
      this.#child = undefined;
      if (this.#draining) return;
      // Ctrl-C may reach the bot before it reaches this process.
      setTimeout(() => {
        if (!this.#child && !this.#isStopped) console.error("The bot stopped. Fix the cause and save, or press r.");
      }, 200);
    });
  }

  #drain(): Promise<unknown> | undefined {
    const child = this.#child;
    if (child && !this.#draining) {
      const note = "The bot is finishing its work. To cut that short, press r or Ctrl-C.";
      const slow = setTimeout(console.log, PATIENCE_MS, note);
      const ended = once(child, "exit").finally(() => {
        clearTimeout(slow);
        this.#draining = undefined;
      });
      this.#draining = { since: Date.now(), ended };
      // On Windows a signal kills at once, so the companion takes a closed channel for SIGTERM.
      if (child.connected) child.disconnect();
    }
    return this.#draining?.ended;
  }

  /** Not at once, because npm passes on a Ctrl-C that this process has had already. */
  #cutShort(): boolean {
    const isSlow = this.#draining && Date.now() - this.#draining.since >= PATIENCE_MS;
    return Boolean(isSlow && this.#child?.kill("SIGKILL"));
  }
}
