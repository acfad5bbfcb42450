import type { Kysely } from "kysely";
import type { JournalEvent } from "./documents.ts";
import { change, command, query, queryOne } from "./query.ts";
import type { RunRow, Tables } from "./tables.ts";

type Claim = Pick<RunRow, "id" | "owner" | "fence">;
type Held = Pick<RunRow, "id" | "fence">;
type Ending = Pick<RunRow, "status" | "outcome" | "finished_at">;

/** Changes nothing if the id is taken. */
export const add = change((db, run: RunRow) =>
  db
    .insertInto("runs")
    .values(run)
    .onConflict((conflict) => conflict.doNothing()),
);

export const find = queryOne((db, { id }: { id: string }) => db.selectFrom("runs").selectAll().where("id", "=", id));

export const page = query((db, { after }: { after: string }) =>
  db.selectFrom("runs").selectAll().where("id", ">", after).orderBy("id").limit(500),
);

/** Locks an unfinished run, and claims it unless someone is running it. */
export const wake = queryOne((db, { id, owner, fence }: Claim) =>
  db
    .updateTable("runs")
    .set((eb) => ({
      status: "running",
      owner: eb.fn.coalesce("owner", eb.val(owner)),
      fence: eb.fn.coalesce("fence", eb.val(fence)),
    }))
    .where("id", "=", id)
    .where("finished_at", "is", null)
    .returning(["id", "flow", "launch", "queue", "fence"]),
);

const whileHeld = (db: Kysely<Tables>, { id, fence }: Held) =>
  db.updateTable("runs").where("id", "=", id).where("fence", "=", fence);

// These three lock the run, and change nothing unless this claim on it still stands.

export const hold = change((db, held: Held) => whileHeld(db, held).set({ fence: held.fence }));

export const suspend = change((db, held: Held) =>
  whileHeld(db, held).set({ status: "waiting", owner: null, fence: null }),
);

export const finish = change((db, { id, fence, ...ending }: Held & Ending) =>
  whileHeld(db, { id, fence }).set({ ...ending, owner: null, fence: null }),
);

/** Takes an unfinished run from whoever holds it. */
export const cancel = change((db, { id, finished_at }: Pick<RunRow, "id" | "finished_at">) =>
  db
    .updateTable("runs")
    .set({ status: "cancelled", finished_at, owner: null, fence: null })
    .where("id", "=", id)
    .where("finished_at", "is", null),
);

/** Changes a failed run, and no other. */
export const amendFailed = change((db, { id, ...change }: { id: string } & Ending) =>
  db.updateTable("runs").set(change).where("id", "=", id).where("status", "=", "failed"),
);

/** The run whose turn it is, or else the one that has queued longest. */
export const queueHead = queryOne((db, { queue }: { queue: string }) =>
  db
    .selectFrom("runs")
    .select(["id", "status"])
    .where("queue", "=", queue)
    .where("finished_at", "is", null)
    .orderBy((eb) => eb("status", "=", "queued"))
    .orderBy("created_at")
    .orderBy("id")
    .limit(1),
);

export const inQueue = query((db, { queue }: { queue: string }) =>
  db.selectFrom("runs").select(["id", "status"]).where("queue", "=", queue).where("finished_at", "is", null),
);

export const unclaimed = query((db, { limit }: { limit: number }) =>
  db.selectFrom("runs").select("id").where("status", "=", "running").where("owner", "is", null).limit(limit),
);

export const inHand = query((db, _: object) =>
  db.selectFrom("runs").select(["id", "owner"]).where("status", "=", "running").where("owner", "is not", null),
);

export const release = command((db, { id, owner }: { id: string; owner: string }) =>
  db.updateTable("runs").set({ owner: null, fence: null }).where("id", "=", id).where("owner", "=", owner),
);

/** Changes nothing if this page was written before. */
export const appendJournal = change((db, page: { run_id: string; position: number; events: JournalEvent[] }) =>
  db
    .insertInto("journal")
    .values(page)
    .onConflict((conflict) => conflict.doNothing()),
);

export const readJournal = query((db, { id }: { id: string }) =>
  db.selectFrom("journal").select("events").where("run_id", "=", id).orderBy("position"),
);
