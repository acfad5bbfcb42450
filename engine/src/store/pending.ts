import type { Transaction } from "./database.ts";
import { type Arg, command, queryOne } from "./query.ts";
import type { Tables } from "./tables.ts";

export const add = command((db, arg: Arg<Tables["pending"]>) =>
  db
    .insertInto("pending")
    .values(arg.all(["id", "conversation", "expires_at", "held"]))
    .onConflict((conflict) => conflict.doNothing()),
);

const find = queryOne((db, arg: Arg<{ id: string; conversation: string; now: number }>) =>
  db
    .selectFrom("pending")
    .select("held")
    .where("id", "=", arg("id"))
    .where("conversation", "=", arg("conversation"))
    .where("expires_at", ">", arg("now")),
);

/** What is held under this id for this conversation, unless it has expired or been taken. */
export async function lock(tx: Transaction, id: string, conversation: string, now: number) {
  await tx.lock(id);
  return (await find(tx, { id, conversation, now }))?.held;
}

export const remove = command((db, arg: Arg<{ id: string }>) => db.deleteFrom("pending").where("id", "=", arg("id")));

export const removeExpired = command((db, arg: Arg<{ now: number }>) =>
  db.deleteFrom("pending").where("expires_at", "<=", arg("now")),
);

export const findById = queryOne((db, arg: Arg<{ id: string; now: number }>) =>
  db.selectFrom("pending").select("held").where("id", "=", arg("id")).where("expires_at", ">", arg("now")),
);

export const keepUntil = command((db, arg: Arg<{ id: string; until: number }>) =>
  db
    .updateTable("pending")
    .set({ expires_at: arg("until") })
    .where("id", "=", arg("id"))
    .where("expires_at", "<", arg("until")),
);
