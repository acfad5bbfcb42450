import * as choices from "../../store/choices.ts";
import type { Transaction } from "../../store/index.ts";
import { RUN_PARTS } from "../../store/retention.ts";
import { relist } from "../choices/listings.ts";

/** Removes a finished run with its journal and its questions. The audit trail stays. */
export async function removeRun(tx: Transaction, id: string): Promise<void> {
  for (const choice of await choices.ofRun(tx, { id })) await relist(tx, choice, undefined);
  for (const remove of RUN_PARTS) await remove(tx, { id });
}
