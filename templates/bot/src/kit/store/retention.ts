import { command, query } from "./query.ts";

/** `after` and `until` bound the ids, which sort by time, so that a sweep reads only old rows, and each once. */
export type Range = { before: number; after: string; until: string };
const BATCH = 200;

export const finishedRuns = query((db, { before, after, until }: Range) =>
  db
    .selectFrom("runs")
    .select("id")
    .where("id", ">", after)
    .where("id", "<", until)
    .where("finished_at", "<", before)
    // A failed run may hold an approval that was never carried out. It stays until an operator resolves it.
    .where("status", "!=", "failed")
    .orderBy("id")
    .limit(BATCH),
);

export const RUN_PARTS = [
  command((db, { id }: { id: string }) => db.deleteFrom("journal").where("run_id", "=", id)),
  command((db, { id }: { id: string }) => db.deleteFrom("choices").where("run_id", "=", id)),
  command((db, { id }: { id: string }) => db.deleteFrom("runs").where("id", "=", id)),
];

/** Keeps what is unsent, what has working action buttons, and what a run may still edit. */
export const spentMessages = query((db, { before, after, until }: Range) =>
  db
    .selectFrom("messages")
    .select("id")
    .where("id", ">", after)
    .where("id", "<", until)
    .where("updated_at", "<", before)
    .where("due_at", "is", null)
    .where("controls", "is", null)
    .where((eb) => eb.not(eb.exists(eb.selectFrom("runs").select("id").whereRef("runs.id", "=", "messages.run_id"))))
    .orderBy("id")
    .limit(BATCH),
);

export const oldReceipts = query((db, { before, after }: Range) =>
  db.selectFrom("receipts").select("id").where("id", ">", after).where("at", "<", before).orderBy("id").limit(BATCH),
);

export const removeReceipt = command((db, { id }: { id: string }) => db.deleteFrom("receipts").where("id", "=", id));
