import { type Arg, command, queryOne } from "./query.ts";

type Key = { holder: string; name: string };

export const read = queryOne((db, arg: Arg<Key>) =>
  db.selectFrom("state").select("stored").where("holder", "=", arg("holder")).where("name", "=", arg("name")),
);

export const write = command((db, arg: Arg<Key & { stored: { value: unknown } }>) =>
  db
    .insertInto("state")
    .values(arg.all(["holder", "name", "stored"]))
    .onConflict((conflict) =>
      conflict.columns(["holder", "name"]).doUpdateSet((eb) => ({ stored: eb.ref("excluded.stored") })),
    ),
);

export const remove = command((db, arg: Arg<Key>) =>
  db.deleteFrom("state").where("holder", "=", arg("holder")).where("name", "=", arg("name")),
);
