import { type Expression, type Kysely, sql } from "kysely";
import type { Transaction } from "./database.ts";
import type { JournalEvent } from "./documents.ts";
import { type Arg, change, command, query, queryOne } from "./query.ts";
import type { RunRow, Tables } from "./tables.ts";

type Claim = Pick<RunRow, "owner" | "fence">;
type Lease = Pick<RunRow, "id" | "fence">;
type Standing = Pick<RunRow, "status" | "outcome" | "finished_at">;

const CLAIMED = ["id", "flow", "status", "launch", "queue", "parent", "outcome", "fence"] as const;
const RESUMED = sql<RunRow["status"]>`case when status = 'waiting' then 'running' else status end`;
const RELEASED = { owner: null, fence: null };

/** Changes nothing if the id is taken. */
export const add = change(
  (db, arg: Arg<Omit<RunRow, "outcome" | "published" | "finished_at" | "declined_by">>) =>
    db
      .insertInto("runs")
      .values(arg.all(["id", "flow", "status", "launch", "queue", "parent", "owner", "fence", "wake_at", "created_at"]))
      .onConflict((conflict) => conflict.doNothing()),
  { usualCount: 1 },
);

export const find = queryOne((db, arg: Arg<{ id: string }>) =>
  db.selectFrom("runs").selectAll().where("id", "=", arg("id")),
);

/** Reads every id, so it is for an operator's command only. */
export const withIdLike = query((db, arg: Arg<{ pattern: string }>) =>
  db.selectFrom("runs").select("id").where("id", "like", arg("pattern")).orderBy("id"),
);

/** Finds a run, and keeps everyone else from changing it until the commit. */
export const lock = queryOne((db, arg: Arg<{ id: string }>) =>
  db
    .updateTable("runs")
    .set((eb) => ({ flow: eb.ref("flow") }))
    .where("id", "=", arg("id"))
    .returningAll(),
);

/** For a run that the caller has locked. */
export const amend = command((db, arg: Arg<{ id: string } & Standing>) =>
  db
    .updateTable("runs")
    .set({ status: arg("status"), outcome: arg("outcome"), finished_at: arg("finished_at"), declined_by: null })
    .where("id", "=", arg("id")),
);

export const page = query((db, arg: Arg<{ after: string }>) =>
  db.selectFrom("runs").selectAll().where("id", ">", arg("after")).orderBy("id").limit(500),
);

export const childrenOf = query((db, arg: Arg<{ id: string }>) =>
  db.selectFrom("runs").select("id").where("parent", "=", arg("id")).where("finished_at", "is", null),
);

/** Claims an unfinished run. If someone is running it, or there is no claimant, it is marked as due instead. */
export const wake = queryOne((db, arg: Arg<{ id: string } & Claim>) =>
  db
    .updateTable("runs")
    .set((eb) => ({
      status: RESUMED,
      owner: eb.fn.coalesce("owner", arg("owner")),
      fence: eb.fn.coalesce("fence", arg("fence")),
      wake_at: sql<
        number | null
      >`case when owner is null and cast(${arg("owner")} as text) is not null then null else 0 end`,
    }))
    .where("id", "=", arg("id"))
    .where("finished_at", "is", null)
    .where("status", "!=", "queued")
    .returning([...CLAIMED, "owner"]),
);

/** Claims runs whose time has come, apart from those that this instance has declined. */
export const claimDue = query((db, arg: Arg<Claim & { now: number; limit: number }>) => {
  const due = db
    .selectFrom("runs")
    .select("id")
    .where("wake_at", "<=", arg("now"))
    .where("owner", "is", null)
    .where(sql<boolean>`coalesce(declined_by, '') not like '%' || ${arg("owner")} || '%'`);
  return db
    .updateTable("runs")
    .set({ status: RESUMED, owner: arg("owner"), fence: arg("fence"), wake_at: null })
    .where("id", "in", due.orderBy("wake_at").limit(arg("limit")))
    .where("owner", "is", null)
    .where("wake_at", "is not", null)
    .returning(CLAIMED);
});

/** The runs of this instance for which something has come since their last checkpoint. */
export const withNews = query((db, arg: Arg<{ owner: string }>) =>
  db.selectFrom("runs").select("id").where("owner", "=", arg("owner")).where("wake_at", "is not", null),
);

export const nextWake = queryOne((db, arg: Arg<{ after: number }>) =>
  db.selectFrom("runs").select("wake_at as at").where("wake_at", ">", arg("after")).orderBy("wake_at").limit(1),
);

const whileLeased = (db: Kysely<Tables>, id: Expression<string>, fence: Expression<number | null>) =>
  db.updateTable("runs").where("id", "=", id).where("fence", "=", fence);

// The next six lock the run, and change nothing unless this lease on it still stands.

export const keep = queryOne((db, arg: Arg<Lease>) =>
  whileLeased(db, arg("id"), arg("fence"))
    .set({ fence: arg("fence") })
    .returning(["status", "outcome", "wake_at", "declined_by"]),
);

/** Also changes nothing if the run has news, or another status. */
export const keepIfQuiet = change(
  (db, arg: Arg<Lease & Pick<RunRow, "status">>) =>
    whileLeased(db, arg("id"), arg("fence"))
      .set({ fence: arg("fence") })
      .where("status", "=", arg("status"))
      .where("wake_at", "is", null),
  { usualCount: 1 },
);

export const clearNews = command((db, arg: Arg<Lease>) =>
  whileLeased(db, arg("id"), arg("fence")).set({ wake_at: null }),
);

/** Also changes nothing if the run has news, or has been stopped. */
export const suspend = change(
  (db, arg: Arg<Lease & Pick<RunRow, "wake_at">>) =>
    whileLeased(db, arg("id"), arg("fence"))
      .set({ ...RELEASED, status: "waiting", wake_at: arg("wake_at"), outcome: null, declined_by: null })
      .where("status", "=", "running")
      .where("wake_at", "is", null),
  { usualCount: 1 },
);

export const leave = command((db, arg: Arg<Lease & Pick<RunRow, "wake_at" | "declined_by">>) =>
  whileLeased(db, arg("id"), arg("fence")).set({
    ...RELEASED,
    wake_at: arg("wake_at"),
    declined_by: arg("declined_by"),
  }),
);

/** Also changes nothing if the run's status is not `from`. */
export const end = change(
  (db, arg: Arg<Lease & Standing & { from: RunRow["status"] }>) =>
    whileLeased(db, arg("id"), arg("fence"))
      .set({
        ...RELEASED,
        status: arg("status"),
        outcome: arg("outcome"),
        finished_at: arg("finished_at"),
        wake_at: null,
        declined_by: null,
      })
      .where("status", "=", arg("from")),
  { usualCount: 1 },
);

/** For a run that has ended, and that nobody is running. */
export const finish = command((db, arg: Arg<Pick<RunRow, "id" | "finished_at">>) =>
  db
    .updateTable("runs")
    .set({ finished_at: arg("finished_at"), wake_at: null })
    .where("id", "=", arg("id")),
);

/** Lets every instance look again at what it declined. */
export const forgetDeclines = command((db) =>
  db.updateTable("runs").set({ declined_by: null }).where("wake_at", "<=", 0).where("declined_by", "is not", null),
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

/** Changes nothing if the run has been stopped meanwhile. */
export const dequeue = change((db, arg: Arg<{ id: string }>) =>
  db.updateTable("runs").set({ status: "waiting" }).where("id", "=", arg("id")).where("status", "=", "queued"),
);

export const inQueue = query((db, arg: Arg<{ queue: string }>) =>
  db
    .selectFrom("runs")
    .select(["id", "status", "flow", "launch"])
    .where("queue", "=", arg("queue"))
    .where("finished_at", "is", null),
);

export const leased = query((db) => db.selectFrom("runs").select(["id", "owner"]).where("owner", "is not", null));

export const release = command((db, arg: Arg<{ id: string; owner: string }>) =>
  db
    .updateTable("runs")
    .set({ ...RELEASED, wake_at: 0 })
    .where("id", "=", arg("id"))
    .where("owner", "=", arg("owner")),
);

/** Changes nothing if this page was written before. */
export const appendJournal = change(
  (db, arg: Arg<{ run_id: string; position: number; events: JournalEvent[] }>) =>
    db
      .insertInto("journal")
      .values(arg.all(["run_id", "position", "events"]))
      .onConflict((conflict) => conflict.doNothing()),
  { usualCount: 1 },
);

export const readJournal = query((db, arg: Arg<{ id: string }>) =>
  db.selectFrom("journal").select("events").where("run_id", "=", arg("id")).orderBy("position"),
);

/** Changes nothing if the run has published before. */
export const publish = change((db, arg: Arg<Pick<RunRow, "id" | "published">>) =>
  db
    .updateTable("runs")
    .set({ published: arg("published") })
    .where("id", "=", arg("id"))
    .where("published", "is", null),
);

export type Progress = Pick<RunRow, "id" | "status" | "outcome" | "published">;

/** A prepared statement has a fixed number of parameters. */
const SLOTS = Array.from({ length: 50 }, (_, index) => `id${index}`);
const progressOfSome = query((db, arg: Arg<Record<string, string>>) =>
  db.selectFrom("runs").select(["id", "status", "outcome", "published"]).where("id", "in", SLOTS.map(arg)),
);

export async function progressOf(tx: Transaction, ids: string[]): Promise<Progress[]> {
  const rows: Progress[] = [];
  for (let from = 0; from < ids.length; from += SLOTS.length) {
    const args = Object.fromEntries(SLOTS.map((slot, index) => [slot, ids[from + index] ?? ""]));
    rows.push(...(await progressOfSome(tx, args)));
  }
  return rows;
}
