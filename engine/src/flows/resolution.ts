// What changes a run's journal from outside a pass: an operator's finding, or a result that came too late.
import { setTimeout as sleep } from "node:timers/promises";
import { record } from "../kernel/audit.ts";
import { type Kernel, persist, type WorkingKernel } from "../kernel/kernel.ts";
import type { JournalEvent, Result } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as runs from "../store/runs.ts";
import type { RunRow } from "../store/tables.ts";
import { type Journal, readJournal } from "./journal.ts";
import { advanceQueue, isUnderWay, report, subjectOfRun, wakeRun } from "./lifecycle.ts";

/** For a run that the caller has locked, and that nobody is running. */
export async function append(tx: Transaction, id: string, journal: Journal, events: JournalEvent[]): Promise<void> {
  if (events.length > 0) await runs.appendJournal(tx, { run_id: id, position: journal.pages.length, events });
}

/** Exits that have run are owed once more, since the run may now do again what they undid. */
const rearmed = ({ exits }: Journal): JournalEvent[] => [...exits.keys()].map((name) => ({ type: "retry", name }));

/** Takes up a failed or held run. In a queue it waits for its turn again. */
export async function reopenRun(
  kernel: Kernel,
  tx: Transaction,
  run: RunRow,
  journal: Journal,
  events: JournalEvent[],
): Promise<void> {
  const { id, queue } = run;
  await append(tx, id, journal, [...events, ...rearmed(journal)]);
  await runs.finish(tx, { id, finished_at: null });
  await runs.amend(tx, { id, status: queue === null ? "waiting" : "queued", outcome: null, finished_at: null });
  await (queue === null ? wakeRun(kernel, tx, id) : advanceQueue(kernel, tx, run));
}

/** A step succeeded after it had been given up on. Its result is kept, and a run that stopped for want of it goes on. */
export async function keepLateResult(kernel: WorkingKernel, id: string, name: string, result: Result): Promise<void> {
  const keep = async (tx: Transaction) => {
    const run = await runs.lock(tx, { id });
    if (!run || run.owner) return !run;
    const journal = await readJournal(tx, id);
    const entry = journal.entries.get(name);
    if (!entry) return true;
    const event: JournalEvent = { type: "result", name, result };
    const wasUnknown = entry.result ? "interrupted" in entry.result : false;
    if (wasUnknown)
      await report(kernel, tx, run, "step-completed", { step: name, late: true }, (t) =>
        t("“{name}” did finish after all.", { name }),
      );

    if (wasUnknown && run.status === "failed" && run.outcome?.step === name) {
      await reopenRun(kernel, tx, run, journal, [event]);
    } else if (isUnderWay(run)) {
      if (entry.result) return true;
      await append(tx, id, journal, [event]);
      await record(kernel, tx, "step-completed", subjectOfRun(run), undefined, {
        flow: run.flow,
        step: name,
        late: true,
      });
      await wakeRun(kernel, tx, id);
    } else if (journal.exits.size > 0) {
      // It may have landed after the exit that was to undo it.
      await append(tx, id, journal, [...(entry.result ? [] : [event]), ...rearmed(journal)]);
      await runs.finish(tx, { id, finished_at: null });
      await wakeRun(kernel, tx, id);
    }
    return true;
  };
  while (!(await persist(kernel, keep))) await sleep(250);
}
