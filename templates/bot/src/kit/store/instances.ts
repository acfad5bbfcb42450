import { command, query } from "./query.ts";

export const beat = command((db, instance: { id: string; pid: number }) =>
  db
    .insertInto("instances")
    .values({ ...instance, beats: 0 })
    .onConflict((conflict) => conflict.column("id").doUpdateSet((eb) => ({ beats: eb("instances.beats", "+", 1) }))),
);

export const all = query((db, _: object) => db.selectFrom("instances").selectAll());

export const remove = command((db, { id }: { id: string }) => db.deleteFrom("instances").where("id", "=", id));
