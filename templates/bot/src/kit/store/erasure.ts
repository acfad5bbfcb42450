import { command, query } from "./query.ts";
import type { AuditRow, MessageRow } from "./tables.ts";

/** The one change that the audit table's triggers allow. */
export const rewriteAudit = command(
  (db, { seq, ...row }: Pick<AuditRow, "actor" | "detail" | "conversation"> & { seq: number; erased_at: number }) =>
    db.updateTable("audit").set(row).where("seq", "=", seq),
);

export const choicesPage = query((db, { after }: { after: string }) =>
  db.selectFrom("choices").selectAll().where("id", ">", after).orderBy("id").limit(200),
);

export const statePage = query((db, { holder, name }: { holder: string; name: string }) =>
  db
    .selectFrom("state")
    .selectAll()
    .where((eb) => eb(eb.refTuple("holder", "name"), ">", eb.tuple(holder, name)))
    .orderBy("holder")
    .orderBy("name")
    .limit(200),
);

export const removeMessagesIn = command((db, { id }: { id: string }) =>
  db.deleteFrom("messages").where("conversation", "=", id),
);

export const removeConversation = command((db, { id }: { id: string }) =>
  db.deleteFrom("conversations").where("id", "=", id),
);

/** A row may hold a whole file. */
export const parkedPage = query((db, { after }: { after: string }) =>
  db.selectFrom("parked").selectAll().where("id", ">", after).orderBy("id").limit(5),
);

export const controlsPage = query((db, { after }: { after: string }) =>
  db
    .selectFrom("messages")
    .select(["id", "controls"])
    .where("id", ">", after)
    .where("controls", "is not", null)
    .orderBy("id")
    .limit(200),
);

export const rewriteControls = command((db, { id, controls }: Pick<MessageRow, "id" | "controls">) =>
  db.updateTable("messages").set({ controls }).where("id", "=", id),
);
