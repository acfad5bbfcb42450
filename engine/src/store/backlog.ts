// How much is waiting, over all instances.
import { sql } from "kysely";
import { query, queryOne } from "./query.ts";

/** Reads only the index of open requests, and none of their rows. */
export const openRequests = queryOne((db) =>
  db.selectFrom("requests").select(sql<number>`count(*)`.as("count")).where("due_at", "is not", null),
);

export const stoppedRuns = query((db) =>
  db
    .selectFrom("runs")
    .select(["status", sql<number>`count(*)`.as("count")])
    .where("status", "in", ["failed", "held"])
    .groupBy("status"),
);

/** An edit renews `updated_at`, and must not make a message that keeps failing look new. */
const WAITING_SINCE = sql`case when failing_since < updated_at then failing_since else updated_at end`;

/** Replies that wait to travel in an HTTP response have no send queue, and are not the outbox's to send. */
export const unsentMessages = queryOne((db) =>
  db
    .selectFrom("messages")
    .select([sql<number>`count(*)`.as("count"), sql<number | null>`min(${WAITING_SINCE})`.as("since")])
    .where("messages.due_at", "is not", null)
    .where("conversation", "in", db.selectFrom("send_queues").select("id")),
);
