import { Journal, readJournal } from "../flows/journal.ts";
import { cancelLocked, subjectOfRun, wakeRun } from "../flows/lifecycle.ts";
import { append, reopenRun } from "../flows/resolution.ts";
import { record } from "../kernel/audit.ts";
import { because } from "../languages/index.ts";
import type { JournalEvent } from "../store/documents.ts";
import * as runs from "../store/runs.ts";
import type { RunRow } from "../store/tables.ts";
import type { Json } from "../support/json.ts";
import { dryRun, type OperatorKernel } from "./check.ts";

type Resolution = { how: "retry" | "done" | "ask-again" | "close"; step?: string; result?: Json; skip?: string[] };

/** Puts a person's finding into a stopped run's journal, and leaves the run for a bot to take up. */
export async function resolveRun(kernel: OperatorKernel, id: string, resolution: Resolution): Promise<void> {
  const { how, result, skip } = resolution;
  const [seen, journal] = await kernel.db.read(
    async (tx) => [await runs.find(tx, { id }), await readJournal(tx, id)] as const,
  );
  if (!seen) throw new Error(`There is no run ${id}.`);
  const step = how === "close" ? undefined : (resolution.step ?? seen.outcome?.step);
  const isExit = journal.exits.has(step ?? "");
  const events = isExit ? forExit(seen, journal, step ?? "", how) : forRun(seen, journal, { ...resolution, step });
  if (!isExit && how !== "close") await assertGoesOn(kernel, seen, new Journal([...journal.pages, events]));

  await kernel.db.transaction(async (tx) => {
    const run = await runs.lock(tx, { id });
    if (run?.status !== seen.status || run.owner || (await readJournal(tx, id)).length !== journal.length) {
      throw new Error("The run is busy, perhaps with its exits. Try again in a moment.");
    }
    if (isExit) {
      await append(tx, id, journal, events);
      await wakeRun(kernel, tx, id);
    } else if (how === "close") {
      await cancelLocked(kernel, tx, run, { reason: because("an operator closed its flow") });
    } else {
      await reopenRun(kernel, tx, run, journal, events);
    }
    await record(kernel, tx, "run-resolved", subjectOfRun(run), undefined, { flow: run.flow, how, step, result, skip });
  });
}

function forExit(run: RunRow, { owedExits }: Journal, name: string, how: Resolution["how"]): JournalEvent[] {
  if (!owedExits.some((exit) => exit.name === name && exit.failures > 0) || run.finished_at !== null) {
    throw new Error(`The exit "${name}" is not failing, so there is nothing to resolve.`);
  }
  return [how === "done" ? { type: "result", name, result: {} } : { type: "retry", name }];
}

/** Not even an operator may repeat a finished step, or make up an answer. */
function forRun(run: RunRow, { entries }: Journal, { how, step, result, skip = [] }: Resolution): JournalEvent[] {
  if (run.outcome?.isRestored) throw new Error("A restore held this run. Use release or cancel.");
  if (run.status !== "failed" && run.status !== "held") {
    throw new Error(`Only a failed or held run can be resolved; this one is ${run.status}.`);
  }
  const unknown = skip.find((name) => !entries.has(name));
  if (unknown) throw new Error(`This run has begun nothing named "${unknown}".`);
  const skipped = skip.map((name): JournalEvent => ({ type: "skip", name }));
  const entry = entries.get(step ?? "");
  const isWait = entry?.event.type === "wait";
  if (how === "close" || (how === "retry" && (!step || (isWait && step === run.outcome?.step)))) return skipped;
  if (!step) throw new Error("This run did not stop in a step. Name one with --step, or use --retry.");

  if (how === "ask-again") {
    if (
      entry?.event.type !== "wait" ||
      entry.event.kind !== "request" ||
      run.status !== "held" ||
      step !== run.outcome?.step
    ) {
      throw new Error("Only the request that changed and held this run can be asked again.");
    }
    return [...skipped, { type: "retry", name: step }];
  }
  if (entry?.event.type !== "step") throw new Error(`This run has not begun a step named "${step}".`);
  const outcome = entry.result ?? { interrupted: true };
  if ("unstorable" in outcome && how === "retry") {
    throw new Error(`The step "${step}" finished, and cannot be repeated. Use --done, and give its --result.`);
  }
  if (!("error" in outcome || "interrupted" in outcome || "unstorable" in outcome)) {
    throw new Error(`The step "${step}" finished, and cannot be changed.`);
  }
  return [
    ...skipped,
    how === "done" ? { type: "result", name: step, result: { value: result } } : { type: "retry", name: step },
  ];
}

async function assertGoesOn(kernel: OperatorKernel, run: RunRow, journal: Journal): Promise<void> {
  const finding = await dryRun(kernel, run, journal);
  if (!finding || finding.would === "ask again" || finding.would === "miss a clean-up") return;
  throw new Error(
    `Nothing has changed, because with this build the run would stop again. ${finding.reason}\n` +
      "Bring back the code that it ran, or name the step that failed with --step. For a request that changed, use " +
      "--ask-again. For a step that only ran because of the failure, as in a `finally`, add --skip <name>.",
  );
}
