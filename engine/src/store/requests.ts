import type { Transaction } from "./database.ts";
import { type Arg, command, query, queryOne } from "./query.ts";
import type { RequestRow } from "./tables.ts";

export const add = command((db, arg: Arg<RequestRow>) =>
  db
    .insertInto("requests")
    .values(
      arg.all([
        "id",
        "run_id",
        "conversation",
        "origin",
        "code",
        "spec",
        "votes",
        "answer",
        "due_at",
        "created_at",
        "expires_at",
        "settled_at",
      ]),
    ),
);

export const find = queryOne((db, arg: Arg<{ id: string }>) =>
  db.selectFrom("requests").selectAll().where("id", "=", arg("id")),
);

/** Every change to a request starts here, which is what puts racing answers in order. */
export async function lock(tx: Transaction, id: string): Promise<RequestRow | undefined> {
  await tx.lock(id);
  return find(tx, { id });
}

export const save = command((db, arg: Arg<RequestRow>) =>
  db
    .updateTable("requests")
    .set({ votes: arg("votes"), answer: arg("answer"), due_at: arg("due_at"), settled_at: arg("settled_at") })
    .where("id", "=", arg("id")),
);

export const ofRun = query((db, arg: Arg<{ id: string }>) =>
  db.selectFrom("requests").selectAll().where("run_id", "=", arg("id")),
);

export const answersOfRun = query((db, arg: Arg<{ id: string }>) =>
  db
    .selectFrom("requests")
    .select(["id", "answer"])
    .where("run_id", "=", arg("id"))
    .where("answer", "is not", null)
    .orderBy("settled_at"),
);

export const openOfRun = query((db, arg: Arg<{ id: string }>) =>
  db.selectFrom("requests").select("id").where("run_id", "=", arg("id")).where("answer", "is", null).orderBy("id"),
);

export const due = query((db, arg: Arg<{ now: number; limit: number }>) =>
  db.selectFrom("requests").select("id").where("due_at", "<=", arg("now")).orderBy("due_at").limit(arg("limit")),
);

export const withCode = query((db, arg: Arg<{ code: string }>) =>
  db.selectFrom("requests").select("id").where("code", "=", arg("code")).orderBy("id", "desc"),
);

/** Those asked in, or from, a conversation of this installation. */
export const openIn = query((db, arg: Arg<{ installation: string; tenant: string }>) => {
  const installed = db
    .selectFrom("conversations")
    .select("id")
    .where("installation", "=", arg("installation"))
    .where("tenant", "=", arg("tenant"));
  return db
    .selectFrom("requests")
    .select("id")
    .where("due_at", "is not", null)
    .where((eb) => eb.or([eb("conversation", "in", installed), eb("origin", "in", installed)]));
});
