import { type Expression, type Kysely, sql } from "kysely";
import type { Transaction } from "./database.ts";
import { type Arg, command, query, queryOne } from "./query.ts";
import type { RequestRow, Tables } from "./tables.ts";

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
        "roster",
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

export const saveRoster = command((db, arg: Arg<RequestRow>) =>
  db
    .updateTable("requests")
    .set({ roster: arg("roster"), due_at: arg("due_at") })
    .where("id", "=", arg("id")),
);

/** The request whose card a message would be. A copy's id is the request's and a suffix. */
export const idOfCard = (messageId: string): string => messageId.split(".", 1)[0] ?? messageId;

/** The open requests with a roster that wait for this person. */
export const routedTo = query((db, arg: Arg<{ tenant: string; party: string }>) =>
  db
    .selectFrom("listings")
    .innerJoin("requests", "requests.id", "request_id")
    .select("id")
    .where("list", "=", "waiting")
    .where("tenant", "=", arg("tenant"))
    .where("party", "=", arg("party"))
    .where("roster", "is not", null)
    .orderBy("id"),
);

export const ofRun = query((db, arg: Arg<{ id: string }>) =>
  db.selectFrom("requests").selectAll().where("run_id", "=", arg("id")),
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

const openAmong = (db: Kysely<Tables>, places: ReturnType<typeof placesIn>) =>
  db
    .selectFrom("requests")
    .select("id")
    .where("due_at", "is not", null)
    .where((eb) => eb.or([eb("conversation", "in", places), eb("origin", "in", places)]));

const placesIn = (db: Kysely<Tables>, tenant: Expression<string>) =>
  db.selectFrom("conversations").select("id").where("tenant", "=", tenant);

/** Those asked in, or from, a conversation of this installation. */
export const openIn = query((db, arg: Arg<{ installation: string; tenant: string }>) =>
  openAmong(db, placesIn(db, arg("tenant")).where("installation", "=", arg("installation"))),
);

/** The same for one channel and its threads. */
export const openInChannel = query((db, arg: Arg<{ channel: string; tenant: string }>) => {
  const start = sql<string>`cast(${arg("channel")} as text) || ';'`;
  return openAmong(
    db,
    placesIn(db, arg("tenant")).where(sql<string>`substr(id || ';', 1, length(${start}))`, "=", start),
  );
});

export const openPage = query((db, arg: Arg<{ after: string }>) =>
  db
    .selectFrom("requests")
    .selectAll()
    .where("due_at", "is not", null)
    .where("id", ">", arg("after"))
    .orderBy("id")
    .limit(500),
);

export const nextExpiry = queryOne((db, arg: Arg<{ after: number }>) =>
  db
    .selectFrom("requests")
    .select("expires_at as at")
    .where("due_at", "is not", null)
    .where("expires_at", ">", arg("after"))
    .orderBy("expires_at")
    .limit(1),
);

export const latest = query((db) => db.selectFrom("requests").selectAll().orderBy("id", "desc").limit(100));

/** Ids sort by time, so this is the open requests of a period, oldest first. */
export const openBetween = query((db, arg: Arg<{ after: string; until: string }>) =>
  db
    .selectFrom("requests")
    .selectAll()
    .where("id", ">", arg("after"))
    .where("id", "<", arg("until"))
    .where("answer", "is", null)
    .orderBy("id")
    .limit(50),
);

/** Finds a row only if the run has more than `limit` open. */
export const openBeyond = queryOne((db, arg: Arg<{ id: string; limit: number }>) =>
  db
    .selectFrom("requests")
    .select("id")
    .where("run_id", "=", arg("id"))
    .where("answer", "is", null)
    .limit(1)
    .offset(arg("limit")),
);
