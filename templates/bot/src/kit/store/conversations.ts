import { change, command, query, queryOne } from "./query.ts";
import type { ConversationRow } from "./tables.ts";

/** Changes nothing if another tenant has a conversation of this id. */
export const remember = change((db, row: ConversationRow) =>
  db
    .insertInto("conversations")
    .values(row)
    .onConflict((conflict) =>
      conflict
        .column("id")
        .doUpdateSet((eb) => ({ address: eb.ref("excluded.address"), installation: eb.ref("excluded.installation") }))
        .whereRef("conversations.tenant", "=", "excluded.tenant"),
    ),
);

export const addIfUnknown = command((db, row: ConversationRow) =>
  db
    .insertInto("conversations")
    .values(row)
    .onConflict((conflict) => conflict.doNothing()),
);

export const find = queryOne((db, { id }: { id: string }) =>
  db.selectFrom("conversations").select("address").where("id", "=", id),
);

export const page = query((db, { after }: { after: string }) =>
  db.selectFrom("conversations").select(["id", "address"]).where("id", ">", after).orderBy("id").limit(500),
);
