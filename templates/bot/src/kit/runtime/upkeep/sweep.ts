import { firstIdAt } from "../../store/ids.ts";
import type { Transaction } from "../../store/index.ts";
import * as messages from "../../store/messages.ts";
import * as parked from "../../store/parked.ts";
import * as retention from "../../store/retention.ts";
import { removeRun } from "../flows/remove.ts";
import type { WorkingKernel } from "../kernel.ts";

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
  await kernel.db.transaction((tx) => parked.removeExpired(tx, { now: kernel.now() }));
  await inBatches(retentionDays, retention.finishedRuns, removeRun);
  await inBatches(retentionDays, retention.spentMessages, (tx, id) => messages.remove(tx, { id }));
  await inBatches(RECEIPT_DAYS, retention.oldReceipts, (tx, id) => retention.removeReceipt(tx, { id }));
}
