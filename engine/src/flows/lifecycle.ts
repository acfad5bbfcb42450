import { randomInt } from "node:crypto";
import { type AuditEvent, record } from "../kernel/audit.ts";
import type { Cancellation, Kernel } from "../kernel/kernel.ts";
import { because, type Words, wordsFor } from "../languages/index.ts";
import type { Launch, RunOutcome } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as runs from "../store/runs.ts";
import * as signals from "../store/signals.ts";
import type { AuditRow, ClaimedRun, RunRow } from "../store/tables.ts";
import { referenceOf } from "../support/ids.ts";
import { readJournal } from "./journal.ts";

type NewRun = { id: string; flow: string; launch: Launch; queue?: string; parent?: string };

/** Returns false if a run with this id exists already. */
export async function startRun(kernel: Kernel, tx: Transaction, given: NewRun): Promise<boolean> {
  const { id, flow, launch, queue = null, parent = null } = given;
  const mustQueue = queue !== null && Boolean(await lockedHeadOf(tx, queue));
  const { owner, fence } = mustQueue ? { owner: null, fence: null } : claimFor(kernel);
  const status = mustQueue ? "queued" : "running";
  const wake_at = mustQueue || owner ? null : 0;
  const run = {
    id,
    flow,
    launch,
    queue,
    parent,
    status,
    owner,
    fence,
    wake_at,
    outcome: null,
    created_at: kernel.now(),
  } as const;
  if (!(await runs.add(tx, run))) return false;
  if (!mustQueue)
    tx.afterCommit(() => (kernel.worker ? kernel.worker.execute(run, { isNew: true }) : kernel.db.notify()));
  return true;
}

export const claimFor = ({ worker }: Kernel) => ({
  owner: worker?.id ?? null,
  fence: worker ? randomInt(2 ** 47) : null,
});

/** Makes a run go on after the commit. One that is running already is told that it has news. */
export async function wakeRun(kernel: Kernel, tx: Transaction, id: string): Promise<void> {
  const claim = claimFor(kernel);
  const { worker, db } = kernel;
  await tx.afterCommitWith(runs.wake(tx, { id, ...claim }), (run) => {
    if (!run) return;
    if (!worker || run.owner !== worker.id) db.notify();
    else if (run.fence === claim.fence) worker.execute(run, { isNew: false });
    else worker.nudge(id);
  });
}

/** The one way that anything reaches a run from outside. It is kept until the run waits for that `key`. */
export async function signalRun(
  kernel: Kernel,
  tx: Transaction,
  id: string,
  { key, value, digest = "", at = kernel.now() }: { key: string; value: unknown; digest?: string; at?: number },
): Promise<void> {
  await signals.add(tx, { run_id: id, key, digest, sent: { value }, at });
  await wakeRun(kernel, tx, id);
}

export const isUnderWay = ({ status, outcome }: Pick<RunRow, "status" | "outcome">): boolean =>
  status === "queued" ||
  status === "running" ||
  status === "waiting" ||
  (status === "held" && Boolean(outcome?.isRestored));

/** Cancels a run where it stands. A step that is under way finishes, nothing after it begins, and its exits run. */
export async function stopRun(kernel: Kernel, tx: Transaction, id: string, why: Cancellation): Promise<boolean> {
  const run = await runs.lock(tx, { id });
  if (!run || !isUnderWay(run)) return false;
  await cancelLocked(kernel, tx, run, why);
  await record(kernel, tx, "run-cancelled", subjectOfRun(run), why.by, {
    flow: run.flow,
    reason: why.reason,
    byRun: why.byRun,
  });
  return true;
}

/** Its place in a queue is given up only once nothing of it is running any more. */
export async function cancelLocked(kernel: Kernel, tx: Transaction, run: RunRow, why: Cancellation): Promise<void> {
  const { id } = run;
  const outcome = isUnderWay(run) ? null : run.outcome;
  await runs.amend(tx, { id, status: "cancelled", outcome, finished_at: null });
  await kernel.hooks.runEnded(kernel, tx, { ...run, status: "cancelled" });
  if (run.owner || (await readJournal(tx, id)).owedExits.length > 0) {
    await wakeRun(kernel, tx, id);
  } else {
    await runs.finish(tx, { id, finished_at: kernel.now() });
    await afterFinish(kernel, tx, { ...run, status: "cancelled" });
  }
  await abandonWaits(kernel, tx, id, why);
}

/** Ends what a run was waiting for, now that it never will go on. */
export async function abandonWaits(kernel: Kernel, tx: Transaction, id: string, why: Cancellation): Promise<void> {
  await kernel.hooks.withdrawRequests(kernel, tx, id, why);
  for (const child of await runs.childrenOf(tx, { id })) await stopRun(kernel, tx, child.id, why);
}

/** Follows the end of a run and of its exits. A parent goes on waiting for a child that an operator may yet resolve. */
export async function afterFinish(kernel: Kernel, tx: Transaction, run: ClaimedRun): Promise<void> {
  const { id, parent, status, outcome } = run;
  if (parent && (status === "completed" || status === "cancelled")) {
    await signalRun(kernel, tx, parent, { key: id, value: { status, result: outcome?.result } });
  }
  await advanceQueue(kernel, tx, run);
  await kernel.hooks.runFinished(kernel, tx, run);
}

/** Gives the next run in the queue its turn, unless one has it. */
export async function advanceQueue(kernel: Kernel, tx: Transaction, run: Pick<RunRow, "queue">): Promise<void> {
  const next = run.queue === null ? undefined : await lockedHeadOf(tx, run.queue);
  if (next?.status !== "queued") return;
  await ((await runs.dequeue(tx, next)) ? wakeRun(kernel, tx, next.id) : advanceQueue(kernel, tx, run));
}

async function lockedHeadOf(tx: Transaction, queue: string) {
  await tx.lock(`queue:${queue}`);
  return runs.queueHead(tx, { queue });
}

/** An error's text may be anything, so it goes only to operators. */
export async function reportStop(
  kernel: Kernel,
  tx: Transaction,
  run: ClaimedRun,
  { step }: RunOutcome,
): Promise<void> {
  const isHeld = run.status === "held";
  await kernel.hooks.withdrawRequests(kernel, tx, run.id, { reason: because("its flow has stopped"), mayResume: true });
  const notice = (t: Words) =>
    isHeld
      ? t("The “{flow}” flow has stopped at “{step}”, and is held until an operator has looked at it.", {
          flow: run.flow,
          step: String(step),
        })
      : t("The “{flow}” flow has stopped and cannot go on by itself.", { flow: run.flow });
  await report(kernel, tx, run, isHeld ? "run-held" : "run-failed", { step }, notice);
}

/** Tells the audit trail and the run's conversation. */
export async function report(
  kernel: Kernel,
  tx: Transaction,
  run: ClaimedRun,
  event: AuditEvent,
  detail: AuditRow["detail"],
  notice: (t: Words) => string,
): Promise<void> {
  await record(kernel, tx, event, subjectOfRun(run), undefined, { flow: run.flow, ...detail });
  const t = wordsFor(run.launch.conversation);
  await kernel.hooks.tell(
    kernel,
    tx,
    run.launch.conversation,
    `${notice(t)} ${t("Reference: {reference}", { reference: referenceOf(run.id) })}`,
  );
}

export const subjectOfRun = (run: ClaimedRun) => ({ conversation: run.launch.conversation.id, run: run.id });
