import type { Transaction } from "./database.ts";
import { command, queryOne } from "./query.ts";
import type { Tables } from "./tables.ts";

export const add = command((db, row: Tables["parked"]) =>
  db
    .insertInto("parked")
    .values(row)
    .onConflict((conflict) => conflict.doNothing()),
);

const find = queryOne((db, { id, conversation, now }: { id: string; conversation: string; now: number }) =>
  db
    .selectFrom("parked")
    .select("held")
    .where("id", "=", id)
    .where("conversation", "=", conversation)
    .where("expires_at", ">", now),
);

/** What is held under this id for this conversation, unless it has expired or been taken. */
export async function lock(tx: Transaction, id: string, conversation: string, now: number) {
  await tx.lock(id);
  return (await find(tx, { id, conversation, now }))?.held;
}

export const remove = command((db, { id }: { id: string }) => db.deleteFrom("parked").where("id", "=", id));

export const removeExpired = command((db, { now }: { now: number }) =>
  db.deleteFrom("parked").where("expires_at", "<=", now),
);
