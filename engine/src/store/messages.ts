import { type Expression, type Kysely, sql } from "kysely";
import { type Arg, change, command, queryOne } from "./query.ts";
import { type MessageRow, PRIORITY, type Tables } from "./tables.ts";

type Content = Pick<MessageRow, "id" | "conversation" | "body" | "controls" | "updated_at">;

const unsentIn = (db: Kysely<Tables>, conversation: Expression<string>) =>
  db.selectFrom("messages").where("conversation", "=", conversation).where("messages.due_at", "is not", null);

const endOfQueue = (db: Kysely<Tables>, conversation: Expression<string>) =>
  unsentIn(db, conversation).where("due_at", "=", 0).select(sql<number>`coalesce(max(position), 0) + 1`.as("next"));

export const add = command(
  (db, arg: Arg<Content & Pick<MessageRow, "run_id" | "activity_id" | "priority" | "reminds_of">>) =>
    db
      .insertInto("messages")
      .values({
        ...arg.all([
          "id",
          "conversation",
          "run_id",
          "body",
          "controls",
          "activity_id",
          "priority",
          "reminds_of",
          "updated_at",
        ]),
        position: endOfQueue(db, arg("conversation")),
        due_at: 0,
        revision: 0,
        failures: 0,
        server_errors: 0,
        retry_at: 0,
        uncertain: 0,
      })
      .onConflict((conflict) => conflict.doNothing()),
);

/** A message that has not been posted yet keeps its place in the queue. */
export const revise = command((db, arg: Arg<Content>) =>
  db
    .updateTable("messages")
    .set((eb) => ({
      body: arg("body"),
      controls: arg("controls"),
      updated_at: arg("updated_at"),
      due_at: 0,
      revision: eb("revision", "+", 1),
      position: eb
        .case()
        .when("activity_id", "is", null)
        .then(eb.ref("position"))
        .else(endOfQueue(db, arg("conversation")))
        .end()
        .$castTo<number>(),
    }))
    .where("id", "=", arg("id"))
    .where("conversation", "=", arg("conversation")),
);

/** Finds a row only if more than `limit` are unsent. */
export const beyond = queryOne(
  (db, arg: Arg<{ conversation: string; limit: number }>) =>
    unsentIn(db, arg("conversation")).select("position").limit(1).offset(arg("limit")),
  { usualCount: 0 },
);

const withAddress = (db: Kysely<Tables>) =>
  db
    .selectFrom("messages")
    .innerJoin("conversations", "conversations.id", "messages.conversation")
    .select(["messages.id", "controls", "activity_id", "uncertain", "address"]);

export const find = queryOne((db, arg: Arg<{ id: string }>) => withAddress(db).where("messages.id", "=", arg("id")));

/** The copy of a card that the channel knows by `activityId`, or else the card itself. A copy's id adds a suffix. */
export const findCopy = queryOne((db, arg: Arg<{ id: string; activityId: string }>) =>
  withAddress(db)
    .where((eb) => eb.between("messages.id", arg("id"), sql<string>`cast(${arg("id")} as text) || 'z'`))
    .where((eb) => eb.or([eb("messages.id", "=", arg("id")), eb("activity_id", "=", arg("activityId"))]))
    .orderBy("messages.id", "desc")
    .limit(1),
);

/** Not indexed: needed only for a click on what may be a copy. */
export const findByActivity = queryOne((db, arg: Arg<{ conversation: string; activityId: string }>) =>
  db
    .selectFrom("messages")
    .select("id")
    .where("conversation", "=", arg("conversation"))
    .where("activity_id", "=", arg("activityId"))
    .limit(1),
);

const sendableIn = (db: Kysely<Tables>, conversation: Expression<string>) =>
  unsentIn(db, conversation)
    .innerJoin("conversations", "conversations.id", "conversation")
    .leftJoin("send_queues", "send_queues.id", "conversation")
    .leftJoin("throttles", "throttles.tenant", "conversations.tenant")
    .select(["messages.id", "run_id", "body", "activity_id", "messages.due_at", "messages.priority", "reminds_of"])
    .select(["revision", "failures", "server_errors", "failing_since", "retry_at"])
    .select([
      "address",
      "owner",
      "paused_until",
      "send_queues.priority as queue_priority",
      "ends_at as throttled_until",
    ])
    .orderBy("messages.due_at")
    .orderBy("position")
    .limit(1);

export const nextToSend = queryOne((db, arg: Arg<{ conversation: string }>) => sendableIn(db, arg("conversation")));

/** The first card of a request that has not failed itself. */
export const nextRequest = queryOne((db, arg: Arg<{ conversation: string }>) =>
  sendableIn(db, arg("conversation"))
    .where("messages.priority", "in", [PRIORITY.request, PRIORITY.broadcast])
    .where("messages.due_at", "=", 0)
    .where("retry_at", "=", 0),
);

export const mostUrgent = queryOne((db, arg: Arg<{ conversation: string }>) =>
  unsentIn(db, arg("conversation")).select("priority").orderBy("priority").limit(1),
);

/** Puts the edits behind every post, present and future, and leaves them due. */
export const deferEdits = command((db, arg: Arg<{ conversation: string }>) =>
  db
    .updateTable("messages")
    .set({ due_at: 1 })
    .where("conversation", "=", arg("conversation"))
    .where("due_at", "=", 0)
    .where("activity_id", "!=", ""),
);

export const removeUnsentReminders = command((db, arg: Arg<{ conversation: string; request: string }>) =>
  db
    .deleteFrom("messages")
    .where("conversation", "=", arg("conversation"))
    .where("due_at", "is not", null)
    .where("reminds_of", "=", arg("request")),
);

/** Changes nothing if the message has been revised since. */
export const replaceBody = command((db, arg: Arg<Pick<MessageRow, "id" | "revision" | "body">>) =>
  db
    .updateTable("messages")
    .set({ body: arg("body") })
    .where("id", "=", arg("id"))
    .where("revision", "=", arg("revision")),
);

/**
 * If the message was revised while it was on its way, it stays in the queue. Of two posts that both arrive, the first
 * to be recorded stays on record, since a click on it has not been taken for one on a copy.
 */
export const markDone = command((db, arg: Arg<Pick<MessageRow, "id" | "revision" | "activity_id">>) =>
  db
    .updateTable("messages")
    .set((eb) => ({
      activity_id: sql`case when uncertain = 1 and activity_id != '' then activity_id else ${arg("activity_id")} end`,
      failures: 0,
      server_errors: 0,
      failing_since: null,
      retry_at: 0,
      priority: PRIORITY.housekeeping,
      body: eb.case().when("revision", "!=", arg("revision")).then(eb.ref("body")).end(),
      due_at: eb.case().when("revision", "!=", arg("revision")).then(eb.ref("due_at")).end(),
    }))
    .where("id", "=", arg("id")),
);

/** Takes a click's word for the id of a card whose one post is still unconfirmed. Changes nothing for any other. */
export const adopt = change((db, arg: Arg<Pick<MessageRow, "id" | "activity_id">>) =>
  db
    .updateTable("messages")
    .set({ activity_id: arg("activity_id") })
    .where("id", "=", arg("id"))
    .where("activity_id", "is", null)
    .where("uncertain", "=", 0),
);

type Failure = Pick<MessageRow, "id" | "failures" | "server_errors" | "failing_since" | "retry_at" | "due_at">;

export const markFailed = command((db, arg: Arg<Failure>) =>
  db
    .updateTable("messages")
    .set({
      failures: arg("failures"),
      server_errors: arg("server_errors"),
      failing_since: arg("failing_since"),
      retry_at: arg("retry_at"),
      due_at: arg("due_at"),
    })
    .where("id", "=", arg("id"))
    .where("due_at", "is not", null),
);

export const markUncertain = command((db, arg: Arg<{ id: string }>) =>
  db.updateTable("messages").set({ uncertain: 1 }).where("id", "=", arg("id")).where("activity_id", "is", null),
);

export const remove = command((db, arg: Arg<{ id: string }>) => db.deleteFrom("messages").where("id", "=", arg("id")));
