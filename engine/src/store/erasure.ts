import { type Arg, command, query } from "./query.ts";
import type { AuditRow, MessageRow } from "./tables.ts";

/** The one change that the audit table's triggers allow. */
export const rewriteAudit = command(
  (db, arg: Arg<Pick<AuditRow, "actor" | "detail" | "conversation"> & { seq: number; erased_at: number }>) =>
    db
      .updateTable("audit")
      .set({
        actor: arg("actor"),
        detail: arg("detail"),
        conversation: arg("conversation"),
        erased_at: arg("erased_at"),
      })
      .where("seq", "=", arg("seq")),
);

export const requestsPage = query((db, arg: Arg<{ after: string }>) =>
  db.selectFrom("requests").selectAll().where("id", ">", arg("after")).orderBy("id").limit(200),
);

export const statePage = query((db, arg: Arg<{ holder: string; name: string }>) =>
  db
    .selectFrom("state")
    .selectAll()
    .where((eb) => eb(eb.refTuple("holder", "name"), ">", eb.tuple(arg("holder"), arg("name"))))
    .orderBy("holder")
    .orderBy("name")
    .limit(200),
);

export const removeMessagesIn = command((db, arg: Arg<{ id: string }>) =>
  db.deleteFrom("messages").where("conversation", "=", arg("id")),
);

export const removeConversation = command((db, arg: Arg<{ id: string }>) =>
  db.deleteFrom("conversations").where("id", "=", arg("id")),
);

/** A row may hold a whole file. */
export const pendingPage = query((db, arg: Arg<{ after: string }>) =>
  db.selectFrom("pending").selectAll().where("id", ">", arg("after")).orderBy("id").limit(5),
);

export const controlsPage = query((db, arg: Arg<{ after: string }>) =>
  db
    .selectFrom("messages")
    .select(["id", "controls"])
    .where("id", ">", arg("after"))
    .where("controls", "is not", null)
    .orderBy("id")
    .limit(200),
);

export const rewriteControls = command((db, arg: Arg<Pick<MessageRow, "id" | "controls">>) =>
  db
    .updateTable("messages")
    .set({ controls: arg("controls") })
    .where("id", "=", arg("id")),
);
