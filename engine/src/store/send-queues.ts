import { sql } from "kysely";
import type { Transaction } from "./database.ts";
import { type Arg, change, command, query } from "./query.ts";
import type { SendQueueRow } from "./tables.ts";

type Owned = { id: string; owner: string };

/** Whoever changes a conversation's unsent messages takes this first. */
export const lock = (tx: Transaction, id: string): Promise<void> => tx.lock(`send-queue:${id}`);

/** Makes `owner` the sender unless there is one. */
export const join = command((db, arg: Arg<Pick<SendQueueRow, "id" | "owner">>) =>
  db
    .insertInto("send_queues")
    .values({ ...arg.all(["id", "owner"]), due_at: 0, paused_until: 0 })
    .onConflict((conflict) =>
      conflict
        .column("id")
        .doUpdateSet((eb) => ({ owner: eb.fn.coalesce("send_queues.owner", "excluded.owner"), due_at: 0 })),
    ),
);

// These three change nothing if the queue is no longer this owner's.

export const leave = change((db, arg: Arg<SendQueueRow & Owned>) =>
  db
    .updateTable("send_queues")
    .set({
      due_at: arg("due_at"),
      paused_until: arg("paused_until"),
      throttled_in: arg("throttled_in"),
      priority: arg("priority"),
      owner: null,
    })
    .where("id", "=", arg("id"))
    .where("owner", "=", arg("owner")),
);

export const close = change((db, arg: Arg<Owned>) =>
  db.deleteFrom("send_queues").where("id", "=", arg("id")).where("owner", "=", arg("owner")),
);

export const closeIfEmpty = change((db, arg: Arg<Owned>) => {
  const unsent = db
    .selectFrom("messages")
    .select("id")
    .where("conversation", "=", arg("id"))
    .where("due_at", "is not", null);
  return db
    .deleteFrom("send_queues")
    .where("id", "=", arg("id"))
    .where("owner", "=", arg("owner"))
    .where((eb) => eb.not(eb.exists(unsent)));
});

/** With no round for this long, whoever paced a tenant is gone. */
const ABANDONED_MS = 3000;

/** Leaves out those that wait for a turn, for as long as turns are being handed out. */
export const claimDue = query((db, arg: Arg<{ owner: string; now: number; limit: number }>) => {
  const paced = db
    .selectFrom("throttles")
    .select("tenant")
    .where(sql<number>`spent_until + ${ABANDONED_MS}`, ">", arg("now"));
  const due = db
    .selectFrom("send_queues")
    .select("id")
    .where("owner", "is", null)
    .where("due_at", "<=", arg("now"))
    .where((eb) => eb.or([eb("throttled_in", "is", null), eb("throttled_in", "not in", paced)]));
  return db
    .updateTable("send_queues")
    .set({ owner: arg("owner") })
    .where("id", "in", due.orderBy("due_at").limit(arg("limit")))
    .where("owner", "is", null)
    .returning("id");
});

export const claimTurns = query((db, arg: Arg<{ tenant: string; owner: string; now: number; limit: number }>) => {
  const waiting = db
    .selectFrom("send_queues")
    .select("id")
    .where("throttled_in", "=", arg("tenant"))
    .where("owner", "is", null)
    .where("due_at", "<=", arg("now"));
  return db
    .updateTable("send_queues")
    .set({ owner: arg("owner") })
    .where("id", "in", waiting.orderBy("priority").orderBy("due_at").limit(arg("limit")))
    .where("owner", "is", null)
    .returning("id");
});

export const leased = query((db) =>
  db.selectFrom("send_queues").select(["id", "owner"]).where("owner", "is not", null),
);

export const release = change((db, arg: Arg<Owned>) =>
  db.updateTable("send_queues").set({ owner: null }).where("id", "=", arg("id")).where("owner", "=", arg("owner")),
);
