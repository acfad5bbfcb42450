import type { Transaction } from "./database.ts";
import { command, query, queryOne } from "./query.ts";
import type { ChoiceRow } from "./tables.ts";

export const add = command((db, choice: ChoiceRow) => db.insertInto("choices").values(choice));

export const find = queryOne((db, { id }: { id: string }) => db.selectFrom("choices").selectAll().where("id", "=", id));

/** Every change to a choice starts here, which is what puts racing answers in order. */
export async function lock(tx: Transaction, id: string): Promise<ChoiceRow | undefined> {
  await tx.lock(id);
  return find(tx, { id });
}

export const save = command((db, { id, votes, answer, due_at, settled_at }: ChoiceRow) =>
  db.updateTable("choices").set({ votes, answer, due_at, settled_at }).where("id", "=", id),
);

export const ofRun = query((db, { id }: { id: string }) =>
  db.selectFrom("choices").selectAll().where("run_id", "=", id),
);

export const answersOfRun = query((db, { id }: { id: string }) =>
  db
    .selectFrom("choices")
    .select(["id", "answer"])
    .where("run_id", "=", id)
    .where("answer", "is not", null)
    .orderBy("settled_at"),
);

export const openOfRun = query((db, { id }: { id: string }) =>
  db.selectFrom("choices").select("id").where("run_id", "=", id).where("answer", "is", null).orderBy("id"),
);

export const due = query((db, { now, limit }: { now: number; limit: number }) =>
  db.selectFrom("choices").select("id").where("due_at", "<=", now).orderBy("due_at").limit(limit),
);

export const withCode = query((db, { code }: { code: string }) =>
  db.selectFrom("choices").select("id").where("code", "=", code).orderBy("id", "desc"),
);

/** Those asked in, or from, a conversation of this installation. */
export const openIn = query((db, { installation, tenant }: { installation: string; tenant: string }) => {
  const installed = db
    .selectFrom("conversations")
    .select("id")
    .where("installation", "=", installation)
    .where("tenant", "=", tenant);
  return db
    .selectFrom("choices")
    .select("id")
    .where("due_at", "is not", null)
    .where((eb) => eb.or([eb("conversation", "in", installed), eb("origin", "in", installed)]));
});
