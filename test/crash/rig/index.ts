import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Wire } from "#engine/testing/connector.ts";
import { type BotProcess, bundleBot, spawnBot } from "../../support/bot-process.ts";
import { Chats } from "./chats.ts";
import { Ledger } from "./ledger.ts";

export type Bundles = Awaited<ReturnType<typeof bundleFixture>>;

export async function bundleFixture() {
  const [bot, operator] = await Promise.all([
    bundleBot(new URL("bot.tsx", import.meta.url)),
    bundleBot(new URL("../../../templates/bot/src/operator.ts", import.meta.url)),
  ]);
  const remove = () => {
    bot.remove();
    operator.remove();
  };
  return { bot: bot.main, operator: operator.main, remove };
}

export type Rig = Awaited<ReturnType<typeof createRig>>;

/** One database, the chats, the ledger and any number of bot processes. With no URL the database is a SQLite file. */
export async function createRig(bundles: Bundles, postgresUrl?: string) {
  const folder = mkdtempSync(join(tmpdir(), "crash-"));
  const databaseUrl = postgresUrl ?? `file:${join(folder, "bot.db")}`;
  const ledger = new Ledger(join(folder, "ledger"));
  const chats = await new Chats().listen();
  const processes: Array<ReturnType<typeof spawnBot>> = [];

  function spawn(env: Record<string, string> = {}) {
    const bot = spawnBot(bundles.bot, { DATABASE_URL: databaseUrl, LEDGER: ledger.path, ...env });
    processes.push(bot);
    return bot;
  }

  /** What the bundled operator command prints. */
  async function operator(args: string[], url = databaseUrl): Promise<string> {
    const options = { cwd: folder, env: { DATABASE_URL: url }, maxBuffer: 2 ** 30 };
    return (await promisify(execFile)(process.execPath, [bundles.operator, ...args], options)).stdout;
  }

  return {
    folder,
    databaseUrl,
    ledger,
    chats,
    processes,
    spawn,
    async start(env?: Record<string, string>): Promise<BotProcess> {
      const bot = spawn(env);
      return { ...bot, url: await bot.listening };
    },
    operator,
    async list(what: "audit" | "runs", ...options: string[]): Promise<Wire[]> {
      return (await operator([what, ...options])).split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
    },
    async close() {
      await Promise.all(processes.map((bot) => bot.kill()));
      chats.connector.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
