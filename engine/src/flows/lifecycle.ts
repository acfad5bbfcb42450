import { randomInt } from "node:crypto";
import { type Cancellation, cancelRequest } from "../approvals/endings.ts";
import { record } from "../kernel/audit.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { queueNotice } from "../messaging/outbox.ts";
import type { Launch } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as requests from "../store/requests.ts";
import * as runs from "../store/runs.ts";
import type { ClaimedRun, RunRow } from "../store/tables.ts";

type NewRun = { id: string; flow: string; launch: Launch; queue?: string };

/** Returns false if a run with this id exists already. */
export async function startRun(kernel: Kernel, tx: Transaction, { id, flow, launch, queue }: NewRun): Promise<boolean> {
  const mustQueue = queue !== undefined && Boolean(await lockedHeadOf(tx, queue));
  const run: RunRow = {
    id,
    flow,
    launch,
    queue: queue ?? null,
    status: mustQueue ? "queued" : "running",
    outcome: null,
    created_at: kernel.now(),
    finished_at: null,
    ...(mustQueue ? { owner: null, fence: null } : claimFor(kernel)),
  };
  if (!(await runs.add(tx, run))) return false;
  if (run.owner) tx.afterCommit(() => kernel.worker?.execute(run, { isNew: true }));
  return true;
}

/** Gives the next run in the queue its turn, after one has ended. */
export async function advanceQueue(kernel: Kernel, tx: Transaction, { queue }: ClaimedRun): Promise<void> {
  const next = queue !== null && (await lockedHeadOf(tx, queue));
  if (next && next.status === "queued") await wakeRun(kernel, tx, next.id);
}

/** A failure is told to the chat and the audit trail. Its text may be anything, so it goes only to operators. */
export async function reportFailure(kernel: Kernel, tx: Transaction, run: ClaimedRun, step?: string): Promise<void> {
  await cancelRequests(kernel, tx, run.id, { reason: "its flow failed" });
  await record(kernel, tx, "run-failed", subjectOfRun(run), undefined, { flow: run.flow, step });
  const notice = `The “${run.flow}” flow has stopped and cannot go on by itself. Reference: ${run.id}`;
  await queueNotice(kernel, tx, run.launch.conversation, notice);
}

/** Ends a run where it stands. A step that is under way finishes, and nothing after it begins. */
export async function stopRun(kernel: Kernel, tx: Transaction, id: string, why: Cancellation): Promise<boolean> {
  const run = await runs.find(tx, { id });
  if (!run || !(await runs.cancel(tx, { id, finished_at: kernel.now() }))) return false;
  await cancelRequests(kernel, tx, id, why);
  await advanceQueue(kernel, tx, run);
  await record(kernel, tx, "run-cancelled", subjectOfRun(run), why.by, { flow: run.flow, reason: why.reason });
  return true;
}

/** Returns whether the run had an open question. */
export async function cancelRequests(kernel: Kernel, tx: Transaction, id: string, why: Cancellation): Promise<boolean> {
  const open = await requests.openOfRun(tx, { id });
  for (const choice of open) await cancelRequest(kernel, tx, choice.id, why);
  return open.length > 0;
}

export const subjectOfRun = (run: ClaimedRun) => ({ conversation: run.launch.conversation.id, run: run.id });

async function lockedHeadOf(tx: Transaction, queue: string) {
  await tx.lock(`queue:${queue}`);
  return runs.queueHead(tx, { queue });
}

export const claimFor = ({ worker }: Kernel) => ({
  owner: worker?.id ?? null,
  fence: worker ? randomInt(2 ** 47) : null,
});

/** Makes a run go on after the commit. One that is running already finds the news at its next checkpoint. */
export async function wakeRun(kernel: Kernel, tx: Transaction, id: string): Promise<void> {
  const claim = claimFor(kernel);
  const run = await runs.wake(tx, { id, ...claim });
  if (run?.fence === claim.fence) tx.afterCommit(() => kernel.worker?.execute(run, { isNew: false }));
}
