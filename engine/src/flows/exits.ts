import { record } from "../kernel/audit.ts";
import type { Effect } from "../kernel/kernel.ts";
import type { Words } from "../languages/index.ts";
import type { Exit } from "./journal.ts";
import { report, subjectOfRun } from "./lifecycle.ts";
import type { Pass } from "./replay.ts";
import { attempt, backoffAfter, NEVER_RAN, type StepContext } from "./steps.ts";

const TIMEOUT_MS = 5 * 60_000;
/** With a try an hour, about once a day. */
const TRIES_BETWEEN_NOTICES = 24;
const MOST_STEPS_PASSED = 100;

/**
 * Runs the exits that an ended run owes, the last one first. Their code is found by replaying the flow, which begins
 * nothing. One that fails holds up no other, and is tried again until it succeeds.
 */
export async function runExits(pass: Pass): Promise<void> {
  const { kernel, run, journal, checkpoints } = pass;
  const owed = journal.owedExits.reverse();
  if (owed.length > 0) await findExits(pass);
  if (owed.some(({ name }) => !pass.exits.has(name)) && (await checkpoints.decline())) return;

  const retries: number[] = [];
  for (const exit of owed) {
    const dueAt = kernel.worker.isDraining ? kernel.now() : (exit.retryAt ?? 0);
    const retryAt = dueAt > kernel.now() || kernel.worker.isDraining ? dueAt : await runExit(pass, exit);
    if (retryAt !== undefined) retries.push(retryAt);
    if (!checkpoints.isEmpty && !(await checkpoints.save())) return;
  }
  if (retries.length > 0) await checkpoints.leave(Math.min(...retries));
  else await checkpoints.end({ status: run.status, outcome: run.outcome, hasOpenWaits: false, owesExits: false });
}

/** A deploy may have put new steps ahead of an exit. They are passed over, with a result that refuses to be used. */
async function findExits({ execution, journal, exits }: Pass): Promise<void> {
  for (let passed = 0; passed < MOST_STEPS_PASSED; passed++) {
    await execution.replay();
    const index = execution.requested.findIndex(({ wait }) => !journal.entries.has(wait.name));
    const isAllFound = !journal.firstUnmet && journal.owedExits.every(({ name }) => exits.has(name));
    if (index < 0 || isAllFound) return;
    execution.requested.splice(index, 1)[0]?.give({ value: NEVER_RAN });
  }
}

/** Returns when to try again, if it must be. */
async function runExit(pass: Pass, { name, failures }: Exit): Promise<number | undefined> {
  const { kernel, run, checkpoints } = pass;
  const work = pass.exits.get(name) as ((context: StepContext) => unknown) | undefined;
  const result = work && (await attempt(pass, name, async (context) => void (await work(context)), TIMEOUT_MS));
  if (result && "value" in result) {
    const effect: Effect = (tx) =>
      failures > 0
        ? report(kernel, tx, run, "exit-completed", { step: name }, (t: Words) =>
            t("The clean-up “{name}” has now succeeded.", { name }),
          )
        : record(kernel, tx, "exit-completed", subjectOfRun(run), undefined, { flow: run.flow, step: name });
    return void checkpoints.add({ event: { type: "result", name, result: {} }, effect });
  }

  const error = !result ? "Its code is gone." : "error" in result ? result.error : "It timed out.";
  const retryAt = kernel.now() + backoffAfter(failures + 1);
  kernel.log.error(
    { err: new Error(error), run: run.id, flow: run.flow, failures: failures + 1 },
    work ? "exit failed" : "exit is missing",
  );
  const notice = work
    ? (t: Words) =>
        t("The clean-up “{name}” of the “{flow}” flow has failed. I will keep trying.", { name, flow: run.flow })
    : (t: Words) =>
        t(
          "The clean-up “{name}” of the “{flow}” flow has NOT been done, and this version of the bot cannot reach its code. Someone must do it by hand, or bring that code back.",
          { name, flow: run.flow },
        );
  const effect: Effect = (tx) => report(kernel, tx, run, work ? "exit-failed" : "exit-missing", { step: name }, notice);
  checkpoints.add({
    event: { type: "failure", name, error, retryAt },
    effect: failures % TRIES_BETWEEN_NOTICES === 0 ? effect : undefined,
  });
  return retryAt;
}
