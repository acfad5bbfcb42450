import type { Expression, Kysely } from "kysely";
import type { Transaction } from "./database.ts";
import type { JournalEvent } from "./documents.ts";
import { type Arg, change, command, query, queryOne } from "./query.ts";
import type { RunRow, Tables } from "./tables.ts";

type Claim = Pick<RunRow, "id" | "owner" | "fence">;
type Held = Pick<RunRow, "id" | "fence">;
type Ending = Pick<RunRow, "status" | "outcome" | "finished_at">;

/** Changes nothing if the id is taken. */
export const add = change((db, arg: Arg<RunRow>) =>
  db
    .insertInto("runs")
    .values(
      arg.all(["id", "flow", "status", "launch", "queue", "owner", "fence", "outcome", "created_at", "finished_at"]),
    )
    .onConflict((conflict) => conflict.doNothing()),
);

export const find = queryOne((db, arg: Arg<{ id: string }>) =>
  db.selectFrom("runs").selectAll().where("id", "=", arg("id")),
);

export type Progress = Pick<RunRow, "id" | "status" | "outcome" | "finished_at">;

/** A prepared statement has a fixed number of parameters. */
const SLOTS = Array.from({ length: 50 }, (_, index) => `id${index}`);
const progressOfSome = query((db, arg: Arg<Record<string, string>>) =>
  db.selectFrom("runs").select(["id", "status", "outcome", "finished_at"]).where("id", "in", SLOTS.map(arg)),
);

export async function progressOf(tx: Transaction, ids: string[]): Promise<Progress[]> {
  const rows: Progress[] = [];
  for (let from = 0; from < ids.length; from += SLOTS.length) {
    const args = Object.fromEntries(SLOTS.map((slot, index) => [slot, ids[from + index] ?? ""]));
    rows.push(...(await progressOfSome(tx, args)));
  }
  return rows;
}

export const page = query((db, arg: Arg<{ after: string }>) =>
  db.selectFrom("runs").selectAll().where("id", ">", arg("after")).orderBy("id").limit(500),
);

/** Locks an unfinished run, and claims it unless someone is running it. */
export const wake = queryOne((db, arg: Arg<Claim>) =>
  db
    .updateTable("runs")
    .set((eb) => ({
      status: "running",
      owner: eb.fn.coalesce("owner", arg("owner")),
      fence: eb.fn.coalesce("fence", arg("fence")),
    }))
    .where("id", "=", arg("id"))
    .where("finished_at", "is", null)
    .returning(["id", "flow", "launch", "queue", "fence"]),
);

const whileHeld = (db: Kysely<Tables>, id: Expression<string>, fence: Expression<number | null>) =>
  db.updateTable("runs").where("id", "=", id).where("fence", "=", fence);

// These three lock the run, and change nothing unless this claim on it still stands.

export const hold = change((db, arg: Arg<Held>) => whileHeld(db, arg("id"), arg("fence")).set({ fence: arg("fence") }));

export const suspend = change((db, arg: Arg<Held>) =>
  whileHeld(db, arg("id"), arg("fence")).set({ status: "waiting", owner: null, fence: null }),
);

export const finish = change((db, arg: Arg<Held & Ending>) =>
  whileHeld(db, arg("id"), arg("fence")).set({
    status: arg("status"),
    outcome: arg("outcome"),
    finished_at: arg("finished_at"),
    owner: null,
    fence: null,
  }),
);

/** Takes an unfinished run from whoever holds it. */
export const cancel = change((db, arg: Arg<Pick<RunRow, "id" | "finished_at">>) =>
  db
    .updateTable("runs")
    .set({ status: "cancelled", finished_at: arg("finished_at"), owner: null, fence: null })
    .where("id", "=", arg("id"))
    .where("finished_at", "is", null),
);

/** Changes a failed run, and no other. */
export const amendFailed = change((db, arg: Arg<{ id: string } & Ending>) =>
  db
    .updateTable("runs")
    .set({ status: arg("status"), outcome: arg("outcome"), finished_at: arg("finished_at") })
    .where("id", "=", arg("id"))
    .where("status", "=", "failed"),
);

/** The run whose turn it is, or else the one that has queued longest. */
export const queueHead = queryOne((db, arg: Arg<{ queue: string }>) =>
  db
    .selectFrom("runs")
    .select(["id", "status"])
    .where("queue", "=", arg("queue"))
    .where("finished_at", "is", null)
    .orderBy((eb) => eb("status", "=", "queued"))
    .orderBy("created_at")
    .orderBy("id")
    .limit(1),
);

export const inQueue = query((db, arg: Arg<{ queue: string }>) =>
  db.selectFrom("runs").select(["id", "status", "flow", "launch"]).where("queue", "=", arg("queue")).where("finished_at", "is", null),
);

export const unclaimed = query((db, arg: Arg<{ limit: number }>) =>
  db.selectFrom("runs").select("id").where("status", "=", "running").where("owner", "is", null).limit(arg("limit")),
);

export const leased = query((db) =>
  db.selectFrom("runs").select(["id", "owner"]).where("status", "=", "running").where("owner", "is not", null),
);

export const release = command((db, arg: Arg<{ id: string; owner: string }>) =>
  db
    .updateTable("runs")
    .set({ owner: null, fence: null })
    .where("id", "=", arg("id"))
    .where("owner", "=", arg("owner")),
);

/** Changes nothing if this page was written before. */
export const appendJournal = change((db, arg: Arg<{ run_id: string; position: number; events: JournalEvent[] }>) =>
  db
    .insertInto("journal")
    .values(arg.all(["run_id", "position", "events"]))
    .onConflict((conflict) => conflict.doNothing()),
);

export const readJournal = query((db, arg: Arg<{ id: string }>) =>
  db.selectFrom("journal").select("events").where("run_id", "=", arg("id")).orderBy("position"),
);
