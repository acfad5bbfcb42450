import type { Transaction } from "./database.ts";
import { change, command, query } from "./query.ts";
import type { LineRow } from "./tables.ts";

type Owned = { id: string; owner: string };

/** Whoever changes a conversation's unsent messages takes this first. */
export const lock = (tx: Transaction, id: string): Promise<void> => tx.lock(`line:${id}`);

/** Makes `owner` the sender unless there is one. */
export const join = command((db, line: Pick<LineRow, "id" | "owner">) =>
  db
    .insertInto("lines")
    .values({ ...line, due_at: 0, paused_until: 0 })
    .onConflict((conflict) =>
      conflict
        .column("id")
        .doUpdateSet((eb) => ({ owner: eb.fn.coalesce("lines.owner", "excluded.owner"), due_at: 0 })),
    ),
);

// These two change nothing if the line is no longer this owner's.

export const leave = change((db, { id, owner, ...times }: LineRow & Owned) =>
  db
    .updateTable("lines")
    .set({ ...times, owner: null })
    .where("id", "=", id)
    .where("owner", "=", owner),
);

export const close = change((db, { id, owner }: Owned) =>
  db.deleteFrom("lines").where("id", "=", id).where("owner", "=", owner),
);

export const claimDue = query((db, { owner, now, limit }: { owner: string; now: number; limit: number }) => {
  const due = db.selectFrom("lines").select("id").where("owner", "is", null).where("due_at", "<=", now);
  return db
    .updateTable("lines")
    .set({ owner })
    .where("id", "in", due.orderBy("due_at").limit(limit))
    .where("owner", "is", null)
    .returning("id");
});

export const inHand = query((db, _: object) =>
  db.selectFrom("lines").select(["id", "owner"]).where("owner", "is not", null),
);

export const release = change((db, { id, owner }: Owned) =>
  db.updateTable("lines").set({ owner: null }).where("id", "=", id).where("owner", "=", owner),
);
