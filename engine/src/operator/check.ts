import type { Bot } from "../bot/bot.ts";
import { programOf } from "../bot/flow.ts";
import { type Journal, readJournal } from "../flows/journal.ts";
import { isUnderWay } from "../flows/lifecycle.ts";
import { type Finding, inspect } from "../flows/runner.ts";
import type { ConnectedKernel, Kernel } from "../kernel/kernel.ts";
import type { People } from "../kernel/people.ts";
import { Alarms } from "../kernel/tasks.ts";
import { runRows } from "../store/pages.ts";
import type { ClaimedRun } from "../store/tables.ts";

export type OperatorKernel = Kernel &
  Pick<ConnectedKernel, "env"> & { readonly bot: Bot; findPeople(): Promise<People> };

function refuse(): never {
  throw new Error("A check changes nothing and sends nothing.");
}

const unreachable = <Service extends object>() => new Proxy({} as Service, { get: () => refuse });

/** Replays a run against this build, on a kernel that can only read. */
export function dryRun(kernel: OperatorKernel, run: ClaimedRun, journal: Journal): Promise<Finding | undefined> {
  const inert: ConnectedKernel = {
    ...kernel,
    db: { ...kernel.db, transaction: refuse },
    transport: unreachable(),
    people: unreachable(),
    worker: {
      id: "check",
      stopped: new AbortController().signal,
      isDraining: false,
      alarms: new Alarms(kernel.now),
      track: refuse,
      nudge: refuse,
      deliver: refuse,
      route: refuse,
      execute: refuse,
    },
  };
  return inspect(inert, programOf(kernel.bot), run, journal);
}

export async function* findings(kernel: OperatorKernel, tally: { found: number }) {
  for await (const run of runRows(kernel.db)) {
    if (!isUnderWay(run)) continue;
    const finding = await dryRun(kernel, run, await kernel.db.read((tx) => readJournal(tx, run.id)));
    if (!finding) continue;
    tally.found++;
    yield { id: run.id, flow: run.flow, ...finding };
  }
}
