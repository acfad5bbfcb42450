import { meetDeadline } from "../approvals/endings.ts";
import { wakeRun } from "../flows/lifecycle.ts";
import type { Effect, WorkingKernel } from "../kernel/kernel.ts";
import * as requests from "../store/requests.ts";
import * as runs from "../store/runs.ts";
import * as sendQueues from "../store/send-queues.ts";

const BATCH = 100;
/** Few enough to leave PostgreSQL's pool to the clicks. */
const AT_ONCE = 4;

/**
 * Takes up to `room` pieces of work whose time has come, and returns whether more may be waiting. This one look at
 * three indexes is all that waiting flows cost, however many there are.
 */
export async function takeDueWork(kernel: WorkingKernel, room: number): Promise<boolean> {
  const { db, worker, log } = kernel;
  const args = { now: kernel.now(), limit: Math.min(room, BATCH) };
  if (args.limit <= 0) return false;
  const { claimed, ready, deadlines } = await db.transaction(async (tx) => ({
    ready: await runs.unclaimed(tx, { limit: args.limit }),
    deadlines: await requests.due(tx, args),
    claimed: await sendQueues.claimDue(tx, { ...args, owner: worker.id }),
  }));
  for (const { id } of claimed) worker.deliver(id);

  const jobs: Effect[] = [];
  for (const { id } of ready) jobs.push((tx) => wakeRun(kernel, tx, id));
  for (const { id } of deadlines) jobs.push((tx) => meetDeadline(kernel, tx, id));
  let hasFailed = false;
  const workThrough = async () => {
    for (let job = jobs.shift(); job; job = jobs.shift()) {
      await db.transaction(job).catch((err) => {
        hasFailed = true;
        log.error({ err }, "due work failed");
      });
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, workThrough));
  return !hasFailed && [claimed, ready, deadlines].some((batch) => batch.length === args.limit);
}
