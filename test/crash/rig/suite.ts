import { afterAll, beforeAll, expect, vi } from "vitest";
import type { BotProcess } from "../../support/bot-process.ts";
import { startPostgres } from "../../support/postgres.ts";
import { ann, deliver, type Shown } from "./chats.ts";
import { type Bundles, bundleFixture, createRig, type Rig } from "./index.ts";
import type { Work } from "./ledger.ts";

export const DATABASES = ["sqlite", "postgres"] as const;

/** Far beyond what a takeover needs, so that only work that never resumes fails a test. */
export const eventually = <T>(holds: () => T | Promise<T>) => vi.waitFor(holds, { timeout: 60_000, interval: 50 });

/** Gives a test file its bundles and its PostgreSQL server, and each test a rig on an empty database. */
export function useRigs() {
  let bundles: Bundles;
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  const rigs: Rig[] = [];
  beforeAll(async () => {
    bundles = await bundleFixture();
    postgres = await startPostgres();
  });
  afterAll(async () => {
    await Promise.all(rigs.map((rig) => rig.close()));
    await postgres?.stop();
    bundles?.remove();
  });
  return {
    postgres: () => postgres,
    async rigOn(database: (typeof DATABASES)[number]) {
      const rig = await createRig(bundles, database === "postgres" ? await postgres.createDatabase() : undefined);
      rigs.push(rig);
      return { ...rig, ...movesOn(rig) };
    },
  };
}

function movesOn({ chats, ledger }: Rig) {
  const entriesOf = (job: string, work: Work, phase = "began") =>
    ledger.entries().filter((entry) => entry.job === job && entry.work === work && entry.phase === phase);
  const cardOf = (job: string) =>
    eventually((): Shown => chats.openCards(job)[0] ?? expect.fail(`No card came for ${job}.`));

  async function order(bot: BotProcess, job: string): Promise<Shown> {
    expect(await deliver(bot, chats.command("order", job))).toBe(200);
    return cardOf(job);
  }

  async function approve(bot: BotProcess, job: string): Promise<void> {
    expect(await deliver(bot, chats.click(await order(bot, job), ann, "Approve"))).toBe(200);
  }

  return {
    entriesOf,
    cardOf,
    order,
    approve,
    /** Leaves `bot` inside that step or handler until the returned function is called. */
    async stallIn(bot: BotProcess, job: string, work: Work): Promise<() => void> {
      const release = ledger.hold(job, work);
      if (work === "lookup") expect(await deliver(bot, chats.command("lookup", job))).toBe(200);
      else await approve(bot, job);
      await eventually(() => expect(entriesOf(job, work)).toMatchObject([{ pid: bot.pid }]));
      return release;
    },
    /** Waits until the last message about a job starts like this. */
    endsWith: (job: string, start: string) =>
      eventually(() => expect(chats.texts(job).at(-1)?.slice(0, start.length)).toBe(start)),
    notices: () => chats.allTexts().filter((text) => text.startsWith("I was interrupted")),
  };
}
