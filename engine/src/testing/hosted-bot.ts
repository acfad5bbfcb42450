import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Bot } from "../bot/bot.ts";
import { type RunningBot, type ServeOptions, serve } from "../server/serve.ts";
import { type Env, readSettings, type Settings } from "../settings/index.ts";
import { createLog } from "../support/log.ts";
import { type Duration, millisecondsOf } from "../support/time.ts";
import { TestConnector, type Wire } from "./connector.ts";
import { TestDirectory } from "./directory.ts";

export type TeamsOptions = Pick<ServeOptions, "extensions"> & {
  /** Settings. The machine's own environment is never read, and the database is a new SQLite file by default. */
  env?: Env;
  /** A handler, flow, tool or agent that fails also fails the test, unless this is set. */
  allowFailures?: boolean;
};

const FAILURES = new Set([
  "handler failed",
  "flow failed",
  "exit failed",
  "exit is missing",
  "schedule failed",
  "tool failed",
  "agent failed",
  "background work failed",
]);

/** The real server on loopback, with a database, a log and a clock of its own. */
export class HostedBot {
  readonly connector = new TestConnector();
  /** Groups and managers. */
  readonly directory = new TestDirectory();
  /** What the bot has logged. */
  readonly logs: Wire[] = [];
  readonly settings: Settings;
  /** The running bot, for what code outside a turn would do with it. */
  app!: RunningBot;
  readonly #folder = mkdtempSync(join(tmpdir(), "bot-test-"));
  #skippedMs = 0;
  #checkedLogs = 0;
  #strictReplay = true;

  constructor(
    private bot: Bot,
    private readonly options: TeamsOptions,
  ) {
    this.settings = readSettings({ PORT: "0", DATABASE_URL: `file:${join(this.#folder, "bot.db")}`, ...options.env });
  }

  readonly now = (): number => Date.now() + this.#skippedMs;

  /** One request to the bot, with no wait for what follows from it. */
  async post(activity: unknown): Promise<{ status: number; body: Wire | undefined }> {
    const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(activity) };
    const response = await fetch(`${this.app.url}/api/messages`, request);
    const text = await response.text();
    return { status: response.status, body: text ? JSON.parse(text) : undefined };
  }

  /** Waits until the bot has nothing left to do now. Throws if anything has failed. */
  async settle(): Promise<void> {
    await this.app.runtime.idle();
    const failure = this.logs.slice(this.#checkedLogs).find((line) => FAILURES.has(line.msg));
    this.#checkedLogs = this.logs.length;
    if (failure && !this.options.allowFailures)
      throw new Error(
        `The bot logged "${failure.msg}". Pass \`allowFailures\` if it should.\n${failure.err.stack ?? failure.err.type}`,
      );
  }

  /** Moves the bot's clock. It stops at each timer, expiry, retry and scheduled time on the way, and lets that happen. */
  async advance(duration: Duration): Promise<void> {
    const end = this.#skippedMs + millisecondsOf(duration);
    while (this.#skippedMs < end) {
      const next = (await this.app.runtime.nextDueTime()) - Date.now();
      this.#skippedMs = Math.min(end, Math.max(next, this.#skippedMs));
      await this.#catchUp();
    }
  }

  /** Stops the bot, and starts it again this much later. */
  async downFor(duration: Duration): Promise<void> {
    await this.app.close();
    this.#skippedMs += millisecondsOf(duration);
    await this.start();
    await this.#catchUp();
  }

  /** Sends an event to the latest unfinished run, or to the one named, and waits for what follows. */
  async signal(name: string, value?: unknown, { runId }: { runId?: string } = {}): Promise<void> {
    const id = runId ?? (await this.app.records.runs()).findLast(({ finishedAt }) => !finishedAt)?.id;
    if (!id || !(await this.app.signal(id, name, value))) throw new Error(`No run is under way to take "${name}".`);
    await this.settle();
  }

  /** Stops the bot and starts it on the same database. Pass another bot to deploy changed code. */
  restart(bot = this.bot): Promise<void> {
    this.#strictReplay &&= bot === this.bot;
    this.bot = bot;
    return this.#replace(10_000);
  }

  /** Like `restart`, but whatever is running is cut short. */
  crash(): Promise<void> {
    return this.#replace(0);
  }

  /** @internal */
  async start(): Promise<void> {
    if (!this.connector.url) await this.connector.listen();
    const log = createLog("debug", { write: (line) => this.logs.push(JSON.parse(line)) });
    const { extensions } = this.options;
    this.app = await serve(this.bot, this.settings, {
      extensions,
      log,
      directory: this.directory,
      now: this.now,
      strictReplay: this.#strictReplay,
    });
  }

  /** @internal */
  async stop(): Promise<void> {
    await this.app?.close(0);
    this.connector.close();
    // Windows can hold the file for a while, which is no reason to fail a test.
    await rm(this.#folder, { recursive: true }).catch(() => {});
  }

  async #replace(drainMs: number): Promise<void> {
    await this.app.close(drainMs);
    await this.start();
    await this.#catchUp();
  }

  async #catchUp(): Promise<void> {
    await this.app.runtime.catchUp();
    await this.settle();
  }
}
