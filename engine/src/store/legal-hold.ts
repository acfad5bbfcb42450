import type { Transaction } from "./database.ts";
import * as state from "./state.ts";

/** While there is one, neither erasure nor retention removes a run or changes the audit trail. */
export type LegalHold = { reason: string; since: string };

const KEY = { holder: "engine", name: "legal-hold" };

/** Holds until the commit, so that nothing is removed once a new hold has been confirmed. */
export async function lock(tx: Transaction): Promise<LegalHold | undefined> {
  await tx.lock(KEY.name);
  return (await state.read(tx, KEY))?.stored.value as LegalHold | undefined;
}

export const place = (tx: Transaction, value: LegalHold) => state.write(tx, { ...KEY, stored: { value } });

export const release = (tx: Transaction) => state.remove(tx, KEY);
