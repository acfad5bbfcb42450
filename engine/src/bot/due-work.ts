import { meetDeadline } from "../approvals/endings.ts";
import { claimFor } from "../flows/lifecycle.ts";
import type { WorkingKernel } from "../kernel/kernel.ts";
import * as requests from "../store/requests.ts";
import * as runs from "../store/runs.ts";
import * as sendQueues from "../store/send-queues.ts";

const BATCH = 100;
/** Few enough to leave PostgreSQL's pool to the clicks. */
const AT_ONCE = 4;

/**
 * Takes a batch of the work whose time has come, and returns whether more may be waiting. This one look at a few
 * indexes is all that waiting flows cost, however many there are.
 */
export async function takeDueWork(kernel: WorkingKernel): Promise<boolean> {
  const { db, worker, log } = kernel;
  const args = { now: kernel.now(), limit: BATCH };

  // First, so that a run whose timer has come finds a request that expired before it.
  const deadlines = await db.read((tx) => requests.due(tx, args));
  const isFull = deadlines.length === BATCH;
  let hasFailed = false;
  const workThrough = async () => {
    for (let request = deadlines.shift(); request; request = deadlines.shift()) {
      const { id } = request;
      await db
        .transaction((tx) => meetDeadline(kernel, tx, id))
        .catch((err) => {
          hasFailed = true;
          log.error({ err }, "due work failed");
        });
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, workThrough));

  const [ready, queues, busy] = await db.transaction((tx) =>
    Promise.all([
      runs.claimDue(tx, { ...args, ...claimFor(kernel) }),
      sendQueues.claimDue(tx, { ...args, owner: worker.id }),
      runs.withNews(tx, { owner: worker.id }),
    ]),
  );
  for (const run of ready) worker.execute(run, { isNew: false });
  for (const { id } of queues) worker.deliver(id);
  for (const { id } of busy) worker.nudge(id);
  return !hasFailed && (isFull || ready.length === BATCH || queues.length === BATCH);
}
