import { launch, type MeasuredBot } from "./rig/bot.ts";
import { contest } from "./rig/contest.ts";
import { launchDatabase, type MeasuredDatabase } from "./rig/database.ts";
import type { Figures } from "./rig/measure.ts";
import { peerBot, sampleBot } from "./rig/programs.ts";
import type { Teams } from "./rig/teams.ts";

const PEER = "DBOS 5.3";
const DELAY_MS = 1;
/** Behind the delay, one turn can take most of a second. */
const SLICE_MS = 2000;

const [BOT, DATABASE, BOTH] = ["bot CPU ms", "database CPU ms", "both"];
const [NEAR, DISTANT] = ["approvals per s", `with ${DELAY_MS} ms each way`];

/** An approval on PostgreSQL, beside the Teams SDK with DBOS. CPU is measured without the delay. */
export async function durable(teams: Teams): Promise<Figures> {
  const entrants = {
    [PEER]: [peerBot("dbos")],
    ours: [sampleBot()],
    "ours, two instances": [sampleBot(), sampleBot()],
  };
  const near = await onPostgres(teams, entrants, 0);
  const distant = await onPostgres(teams, entrants, DELAY_MS);

  const figures: Figures = {};
  for (const [name, measured] of Object.entries(near)) {
    const [bot, database] = [Number(measured["CPU ms per approval"]), Number(measured["database CPU ms per approval"])];
    figures[name] = {
      [BOT]: bot,
      [DATABASE]: database,
      [BOTH]: bot + database,
      [NEAR]: Number(measured[NEAR]),
      [DISTANT]: Number(distant[name]?.[NEAR]),
    };
  }
  const ratio = (column: string) => Number(figures.ours?.[column]) / Number(figures[PEER]?.[column]);
  const leads = [
    ...[BOT, DATABASE, BOTH].map((cost) => [cost, 1 / ratio(cost)]),
    ...[NEAR, DISTANT].map((rate) => [rate, ratio(rate)]),
  ];
  return { ...figures, "lead over DBOS": Object.fromEntries(leads) };
}

async function onPostgres(teams: Teams, entrants: Record<string, string[]>, delayMs: number): Promise<Figures> {
  const databases: Record<string, MeasuredDatabase> = {};
  const bots: Record<string, MeasuredBot[]> = {};
  try {
    for (const [name, instances] of Object.entries(entrants)) {
      const database = await launchDatabase({ delayMs });
      databases[name] = database;
      bots[name] = await Promise.all(instances.map((entry) => launch(entry, { DATABASE_URL: database.url })));
    }
    return await contest(teams, bots, { only: "approval", sliceMs: SLICE_MS, databases });
  } finally {
    await Promise.all(Object.values(databases).map((database) => database.stop()));
  }
}
