import { setTimeout as sleep } from "node:timers/promises";
import type { MeasuredBot } from "./bot.ts";
import type { MeasuredDatabase } from "./database.ts";
import { type Figures, forMs, median, millisecondsOf, underLoad } from "./measure.ts";
import type { Teams } from "./teams.ts";

const [WARM_UP_MS, ROUNDS, SLICE_MS] = [4000, 7, 1000];
/** A durable bot records its last message after sending it, and that belongs to the slice. */
const LAST_COMMITS_MS = 200;

/** `databases` has each entrant's, whose CPU is then measured too. */
type Options = { only?: "echo" | "approval"; sliceMs?: number; databases?: Record<string, MeasuredDatabase> };

/** CPU and throughput of each entrant, which is one or more instances. They take turns, so drift hits all alike. */
export async function contest(
  teams: Teams,
  entrants: Record<string, MeasuredBot[]>,
  { only, sliceMs = SLICE_MS, databases }: Options = {},
): Promise<Figures> {
  const jobs = {
    echo: { each: 1, turn: (port: () => number) => teams.echo(port()) },
    // In pairs, so that a bot has heard the id of its card before the click comes.
    approval: {
      each: 2,
      async turn(port: () => number) {
        for (const asked of [await teams.ask(port()), await teams.ask(port())]) await teams.approve(port(), asked);
      },
    },
  };
  const figures: Figures = {};
  for (const [job, { each, turn }] of Object.entries(jobs)) {
    if (only && job !== only) continue;
    const slices = Object.entries(entrants).map(([name, bots]) => ({
      name,
      bots,
      database: databases?.[name],
      cpu: [] as number[],
      databaseCpu: [] as number[],
      rate: [] as number[],
    }));
    for (let round = 0; round <= ROUNDS; round++) {
      for (const { bots, database, cpu, databaseCpu, rate } of slices) {
        const anyPort = () => bots[Math.floor(Math.random() * bots.length)]?.port ?? 0;
        const cpuMs = async () => (await Promise.all(bots.map((bot) => bot.cpuMs()))).reduce((sum, used) => sum + used);
        const [before, databaseBefore = 0] = [await cpuMs(), database?.cpuMs()];
        let done = 0;
        const taken = await millisecondsOf(async () => {
          done = each * (await underLoad(forMs(round === 0 ? WARM_UP_MS : sliceMs), () => turn(anyPort)));
        });
        if (database) await sleep(LAST_COMMITS_MS);
        if (round === 0) continue;
        if (database) databaseCpu.push((database.cpuMs() - databaseBefore) / done);
        cpu.push(((await cpuMs()) - before) / done);
        rate.push((done * 1000) / taken);
      }
    }
    for (const { name, database, cpu, databaseCpu, rate } of slices) {
      figures[name] = {
        ...figures[name],
        [`CPU ms per ${job}`]: median(cpu),
        [`${job}s per s`]: median(rate),
        ...(database && { [`database CPU ms per ${job}`]: median(databaseCpu) }),
      };
    }
  }
  await Promise.all(
    Object.values(entrants)
      .flat()
      .map((bot) => bot.stop()),
  );
  return figures;
}

/** Adds a row that says how many times less of each cost `ours` has than the best of the others. */
export function withLead(figures: Figures, costs: string[]): Figures {
  const { ours, ...peers } = figures;
  const leadIn = (cost: string) =>
    Math.min(...Object.values(peers).map((peer) => Number(peer[cost]))) / Number(ours?.[cost]);
  return { ...figures, "lead over the best peer": Object.fromEntries(costs.map((cost) => [cost, leadIn(cost)])) };
}
