import { command, queryOne } from "./query.ts";

type Key = { holder: string; name: string };

export const read = queryOne((db, { holder, name }: Key) =>
  db.selectFrom("state").select("stored").where("holder", "=", holder).where("name", "=", name),
);

export const write = command((db, row: Key & { stored: { value: unknown } }) =>
  db
    .insertInto("state")
    .values(row)
    .onConflict((conflict) =>
      conflict.columns(["holder", "name"]).doUpdateSet((eb) => ({ stored: eb.ref("excluded.stored") })),
    ),
);

export const remove = command((db, { holder, name }: Key) =>
  db.deleteFrom("state").where("holder", "=", holder).where("name", "=", name),
);
