import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readSettings } from "#engine/settings/index.ts";
import { openDatabase } from "#engine/store/index.ts";
import { startPostgres } from "../test/support/postgres.ts";
import { tempFolder } from "../test/support/project.ts";
import { launch } from "./rig/bot.ts";
import { type Figures, forMs, median, millisecondsOf, underLoad } from "./rig/measure.ts";
import { fixtureBot, sampleBot } from "./rig/programs.ts";
import type { Asked, Teams } from "./rig/teams.ts";

/** Long enough that V8's one large collection after the load does not pass for a steady cost. */
const IDLE_MS = 60_000;
const CLICKS = 300;

/** What approvals cost while they wait. Each is asked over HTTP, in a conversation of its own. */
export async function waiting(teams: Teams): Promise<Figures> {
  const loads = [];
  for (const count of [1000, 100_000]) {
    const bot = await launch(sampleBot());
    await underLoad(forMs(3000), async () => teams.approve(bot.port, await teams.ask(bot.port)));
    const spread: Asked[] = [];
    let asked = 0;
    await underLoad(
      (begun) => begun < count,
      async () => {
        const request = await teams.ask(bot.port);
        if (asked++ % Math.floor(count / CLICKS) === 0) spread.push(request);
      },
    );
    loads.push({ count, bot, spread, clicks: [] as number[] });
  }

  // The last cards are still being recorded.
  await sleep(1000);
  const callsBefore = teams.calls;
  const idle = loads.map(async ({ count, bot }) => {
    const before = await bot.cpuMs();
    await sleep(IDLE_MS);
    const share = ((await bot.cpuMs()) - before) / IDLE_MS;
    const row = {
      "heap MB": await bot.heapMb(),
      "idle CPU %": share * 100,
      "calls while idle": teams.calls - callsBefore,
    };
    return [`${count} waiting`, row];
  });
  const figures: Figures = Object.fromEntries(await Promise.all(idle));
  for (let index = 0; index < CLICKS; index++) {
    for (const { bot, spread, clicks } of loads)
      clicks.push(await millisecondsOf(() => teams.approve(bot.port, spread[index] as Asked)));
  }
  for (const { count, bot, clicks } of loads) {
    figures[`${count} waiting`] = { ...figures[`${count} waiting`], "ms from click to outcome": median(clicks) };
    await bot.stop();
  }
  return figures;
}

const RUNS_PER_MESSAGE = 10;

/** What runs cost while they sleep, in the process that started them. PostgreSQL's own processes are not counted. */
export async function sleeping(teams: Teams): Promise<Figures> {
  const [program, postgres] = await Promise.all([fixtureBot("extremes.tsx"), startPostgres()]);
  try {
    const loads = [];
    for (const count of [1000, 100_000]) {
      const urls = { SQLite: `file:${join(tempFolder(), "bot.db")}`, PostgreSQL: await postgres.createDatabase() };
      for (const [name, DATABASE_URL] of Object.entries(urls)) {
        const bot = await launch(program, { DATABASE_URL });
        await underLoad(
          (begun) => begun < count / RUNS_PER_MESSAGE,
          () => teams.echo(bot.port, `sleep ${RUNS_PER_MESSAGE}`, "Started"),
        );
        await untilAsleep(DATABASE_URL, count);
        loads.push({ label: `${count} on ${name}`, bot });
      }
    }
    const idle = loads.map(async ({ label, bot }) => {
      const before = await bot.cpuMs();
      await sleep(IDLE_MS);
      const share = ((await bot.cpuMs()) - before) / IDLE_MS;
      const row = { "heap MB": await bot.heapMb(), "idle CPU %": share * 100 };
      await bot.stop();
      return [label, row];
    });
    return Object.fromEntries(await Promise.all(idle));
  } finally {
    await postgres.stop();
  }
}

async function untilAsleep(DATABASE_URL: string, count: number): Promise<void> {
  const db = await openDatabase(readSettings({ DATABASE_URL }));
  const query = { sql: "select count(*) as asleep from runs where status = 'waiting' and wake_at > 0" };
  try {
    for (let tries = 0; tries < 60; tries++, await sleep(1000)) {
      if (Number((await db.read((tx) => tx.row(query, [])))?.asleep) === count) return;
    }
    throw new Error(`Not all of the ${count} runs fell asleep.`);
  } finally {
    await db.close();
  }
}
