import { type Kysely, sql } from "kysely";
import { change, command, queryOne } from "./query.ts";
import type { MessageRow, Tables } from "./tables.ts";

type Content = Pick<MessageRow, "id" | "conversation" | "body" | "controls" | "updated_at">;

const unsentIn = (db: Kysely<Tables>, conversation: string) =>
  db.selectFrom("messages").where("conversation", "=", conversation).where("messages.due_at", "is not", null);

const endOfLine = (db: Kysely<Tables>, conversation: string) =>
  unsentIn(db, conversation).where("due_at", "=", 0).select(sql<number>`coalesce(max(position), 0) + 1`.as("next"));

export const add = command((db, message: Content & Pick<MessageRow, "run_id" | "activity_id">) =>
  db
    .insertInto("messages")
    .values({
      ...message,
      position: endOfLine(db, message.conversation),
      due_at: 0,
      revision: 0,
      failures: 0,
      server_errors: 0,
      uncertain: 0,
    })
    .onConflict((conflict) => conflict.doNothing()),
);

/** A message that has not been posted yet keeps its place in line. */
export const revise = command((db, { id, conversation, ...content }: Content) =>
  db
    .updateTable("messages")
    .set((eb) => ({
      ...content,
      due_at: 0,
      revision: eb("revision", "+", 1),
      position: eb
        .case()
        .when("activity_id", "is", null)
        .then(eb.ref("position"))
        .else(endOfLine(db, conversation))
        .end()
        .$castTo<number>(),
    }))
    .where("id", "=", id)
    .where("conversation", "=", conversation),
);

/** Finds a row only if more than `limit` are unsent. */
export const beyond = queryOne((db, { conversation, limit }: { conversation: string; limit: number }) =>
  unsentIn(db, conversation).select("position").limit(1).offset(limit),
);

export const find = queryOne((db, { id }: { id: string }) =>
  db
    .selectFrom("messages")
    .innerJoin("conversations", "conversations.id", "messages.conversation")
    .select(["messages.id", "controls", "activity_id", "uncertain", "address"])
    .where("messages.id", "=", id),
);

/** Not indexed: needed only for a click on what may be a copy. */
export const findByActivity = queryOne((db, args: { conversation: string; activityId: string }) =>
  db
    .selectFrom("messages")
    .select("id")
    .where("conversation", "=", args.conversation)
    .where("activity_id", "=", args.activityId)
    .limit(1),
);

export const nextToSend = queryOne((db, { conversation }: { conversation: string }) =>
  unsentIn(db, conversation)
    .innerJoin("conversations", "conversations.id", "conversation")
    .leftJoin("lines", "lines.id", "conversation")
    .select(["messages.id", "body", "activity_id", "messages.due_at", "revision", "failures", "server_errors"])
    .select(["address", "owner", "paused_until"])
    .orderBy("messages.due_at")
    .orderBy("position")
    .limit(1),
);

/** If the message was revised while it was on its way, it stays in line. */
export const markDone = command(
  (db, { id, revision, activity_id }: Pick<MessageRow, "id" | "revision" | "activity_id">) =>
    db
      .updateTable("messages")
      .set((eb) => ({
        activity_id,
        failures: 0,
        server_errors: 0,
        body: eb.case().when("revision", "!=", revision).then(eb.ref("body")).end(),
        due_at: eb.case().when("revision", "!=", revision).then(eb.ref("due_at")).end(),
      }))
      .where("id", "=", id),
);

/** Takes a click's word for the id of a card whose one post is still unconfirmed. Changes nothing for any other. */
export const adopt = change((db, { id, activity_id }: Pick<MessageRow, "id" | "activity_id">) =>
  db
    .updateTable("messages")
    .set({ activity_id })
    .where("id", "=", id)
    .where("activity_id", "is", null)
    .where("uncertain", "=", 0),
);

export const markFailed = command(
  (db, { id, ...failure }: Pick<MessageRow, "id" | "failures" | "server_errors" | "due_at">) =>
    db.updateTable("messages").set(failure).where("id", "=", id).where("due_at", "is not", null),
);

export const markUncertain = command((db, { id }: { id: string }) =>
  db.updateTable("messages").set({ uncertain: 1 }).where("id", "=", id).where("activity_id", "is", null),
);

export const remove = command((db, { id }: { id: string }) => db.deleteFrom("messages").where("id", "=", id));
