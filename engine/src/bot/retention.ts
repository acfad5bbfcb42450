import { relist } from "../approvals/listings.ts";
import type { WorkingKernel } from "../kernel/kernel.ts";
import type { Transaction } from "../store/index.ts";
import * as legalHold from "../store/legal-hold.ts";
import * as messages from "../store/messages.ts";
import * as pending from "../store/pending.ts";
import * as requests from "../store/requests.ts";
import * as retention from "../store/retention.ts";
import { RUN_PARTS } from "../store/retention.ts";
import { firstIdAt } from "../support/ids.ts";

const DAY_MS = 86_400_000;
/** Teams redelivers within a minute. A day leaves room for anything that queues in between. */
const RECEIPT_DAYS = 1;

/** Removes finished runs, their messages, old duplicate keys and what has lapsed. The audit trail stays. */
export async function sweep(kernel: WorkingKernel, retentionDays: number): Promise<void> {
  const inBatches = async (
    days: number,
    find: typeof retention.finishedRuns,
    remove: (tx: Transaction, id: string) => Promise<unknown>,
  ) => {
    const before = kernel.now() - days * DAY_MS;
    let after: string | undefined = "";
    while (after !== undefined && !kernel.worker.stopped.aborted) {
      const range: retention.Range = { before, after, until: firstIdAt(before) };
      after = await kernel.db.transaction(async (tx) => {
        const batch = await find(tx, range);
        for (const { id } of batch) await remove(tx, id);
        return batch.at(-1)?.id;
      });
    }
  };
  await kernel.db.transaction((tx) => pending.removeExpired(tx, { now: kernel.now() }));
  const runsNotHeld: typeof retention.finishedRuns = async (tx, range) => {
    if (!(await legalHold.lock(tx))) return retention.finishedRuns(tx, range);
    kernel.log.info("finished runs are kept past RETENTION_DAYS, because of a legal hold");
    return [];
  };
  await inBatches(retentionDays, runsNotHeld, removeRun);
  await inBatches(retentionDays, retention.spentMessages, (tx, id) => messages.remove(tx, { id }));
  await inBatches(RECEIPT_DAYS, retention.oldReceipts, (tx, id) => retention.removeReceipt(tx, { id }));
}

/** Removes a finished run with its journal and its requests. The audit trail stays. */
export async function removeRun(tx: Transaction, id: string): Promise<void> {
  for (const request of await requests.ofRun(tx, { id })) await relist(tx, request, undefined);
  for (const remove of RUN_PARTS) await remove(tx, { id });
}
