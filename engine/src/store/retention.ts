import { type Arg, command, query } from "./query.ts";

/** `after` and `until` bound the ids, which sort by time, so that a sweep reads only old rows, and each once. */
export type Range = { before: number; after: string; until: string };
const BATCH = 200;

export const finishedRuns = query((db, arg: Arg<Range>) =>
  db
    .selectFrom("runs")
    .select("id")
    .where("id", ">", arg("after"))
    .where("id", "<", arg("until"))
    .where("finished_at", "<", arg("before"))
    // A failed or held run may hold an approval that was never carried out. It stays until an operator resolves it.
    .where("status", "not in", ["failed", "held"])
    .orderBy("id")
    .limit(BATCH),
);

export const RUN_PARTS = [
  command((db, arg: Arg<{ id: string }>) => db.deleteFrom("signals").where("run_id", "=", arg("id"))),
  command((db, arg: Arg<{ id: string }>) => db.deleteFrom("journal").where("run_id", "=", arg("id"))),
  command((db, arg: Arg<{ id: string }>) => db.deleteFrom("requests").where("run_id", "=", arg("id"))),
  command((db, arg: Arg<{ id: string }>) => db.deleteFrom("runs").where("id", "=", arg("id"))),
];

/** Keeps what is unsent, what has working action buttons, and what a run may still edit. */
export const spentMessages = query((db, arg: Arg<Range>) =>
  db
    .selectFrom("messages")
    .select("id")
    .where("id", ">", arg("after"))
    .where("id", "<", arg("until"))
    .where("updated_at", "<", arg("before"))
    .where("due_at", "is", null)
    .where("controls", "is", null)
    .where((eb) => eb.not(eb.exists(eb.selectFrom("runs").select("id").whereRef("runs.id", "=", "messages.run_id"))))
    .orderBy("id")
    .limit(BATCH),
);

export const oldReceipts = query((db, arg: Arg<Range>) =>
  db
    .selectFrom("receipts")
    .select("id")
    .where("id", ">", arg("after"))
    .where("at", "<", arg("before"))
    .orderBy("id")
    .limit(BATCH),
);

export const removeReceipt = command((db, arg: Arg<{ id: string }>) =>
  db.deleteFrom("receipts").where("id", "=", arg("id")),
);
