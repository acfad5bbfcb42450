import type { Transaction } from "./database.ts";
import { type Arg, change, command, query, queryOne } from "./query.ts";
import type { ConversationRow } from "./tables.ts";

/** Changes nothing if another tenant has a conversation of this id. */
export async function remember(tx: Transaction, row: ConversationRow): Promise<number> {
  // The row's own lock would do, but a shared commit cannot take those in order.
  await tx.lock(`conversation:${row.id}`);
  return upsert(tx, row);
}

const upsert = change(
  (db, arg: Arg<ConversationRow>) =>
    db
      .insertInto("conversations")
      .values(arg.all(["id", "tenant", "installation", "address"]))
      .onConflict((conflict) =>
        conflict
          .column("id")
          .doUpdateSet((eb) => ({ address: eb.ref("excluded.address"), installation: eb.ref("excluded.installation") }))
          .whereRef("conversations.tenant", "=", "excluded.tenant"),
      ),
  { usualCount: 1 },
);

export const addIfUnknown = command((db, arg: Arg<ConversationRow>) =>
  db
    .insertInto("conversations")
    .values(arg.all(["id", "tenant", "installation", "address"]))
    .onConflict((conflict) => conflict.doNothing()),
);

export const find = queryOne((db, arg: Arg<{ id: string }>) =>
  db.selectFrom("conversations").select("address").where("id", "=", arg("id")),
);

export const page = query((db, arg: Arg<{ after: string }>) =>
  db.selectFrom("conversations").select(["id", "address"]).where("id", ">", arg("after")).orderBy("id").limit(500),
);

export const someIn = query((db, arg: Arg<{ tenant: string }>) =>
  db.selectFrom("conversations").select(["id", "address"]).where("tenant", "=", arg("tenant")).limit(50),
);

export const onePerInstallation = query((db, arg: Arg<{ tenant: string }>) =>
  db
    .selectFrom("conversations")
    .select("address")
    .where(
      "id",
      "in",
      db
        .selectFrom("conversations")
        .select((eb) => eb.fn.min("id").as("id"))
        .where("tenant", "=", arg("tenant"))
        .groupBy("installation"),
    )
    .orderBy("id"),
);
