import { subjectOfRun } from "../flows/lifecycle.ts";
import { record } from "../kernel/audit.ts";
import type { Kernel } from "../kernel/kernel.ts";
import type { JournalEvent } from "../store/documents.ts";
import * as runs from "../store/runs.ts";
import type { Json } from "../support/json.ts";

type Resolution = { how: "retry" | "done" | "close"; step?: string; result?: Json };

/** Puts a person's finding into a failed run's journal, and leaves the run for a bot to take up. */
export function resolveRun(kernel: Kernel, id: string, { how, step: named, result }: Resolution): Promise<void> {
  return kernel.db.transaction(async (tx) => {
    const run = await runs.find(tx, { id });
    if (!run) throw new Error(`There is no run ${id}.`);
    const change =
      how === "close"
        ? ({ status: "cancelled", outcome: run.outcome, finished_at: kernel.now() } as const)
        : ({ status: "running", outcome: null, finished_at: null } as const);
    if (!(await runs.amendFailed(tx, { id, ...change })))
      throw new Error(`Only a failed run can be resolved; this one is ${run.status}.`);

    const step = how === "close" ? undefined : (named ?? run.outcome?.step);
    if (how === "done" && !step)
      throw new Error("This run did not fail in a step. Name one with --step, or use --retry.");
    if (step) {
      const pages = await runs.readJournal(tx, { id });
      assertUnfinished(
        pages.flatMap((page) => page.events),
        step,
      );
      const event: JournalEvent =
        how === "done" ? { type: "result", name: step, result: { value: result } } : { type: "retry", name: step };
      await runs.appendJournal(tx, { run_id: id, position: pages.length, events: [event] });
    }
    await record(kernel, tx, "run-resolved", subjectOfRun(run), undefined, { flow: run.flow, how, step });
  });
}

/** Not even an operator may repeat a finished step, or make up an answer. */
function assertUnfinished(events: JournalEvent[], step: string): void {
  const own = events.filter((event) => event.type !== "effect" && event.name === step);
  const last = own.at(-1);
  if (own[0]?.type !== "step") throw new Error(`This run has not begun a step named "${step}".`);
  if (last?.type === "result" && !("error" in last.result || "interrupted" in last.result)) {
    throw new Error(`The step "${step}" finished, and cannot be changed.`);
  }
}
