import type { Transaction } from "./database.ts";
import { type Arg, command, query, queryOne } from "./query.ts";

export const beat = command((db, arg: Arg<{ id: string; pid: number }>) =>
  db
    .insertInto("instances")
    .values({ ...arg.all(["id", "pid"]), beats: 0 })
    .onConflict((conflict) => conflict.column("id").doUpdateSet((eb) => ({ beats: eb("instances.beats", "+", 1) }))),
);

export const all = query((db) => db.selectFrom("instances").selectAll());

export const find = queryOne((db, arg: Arg<{ id: string }>) =>
  db.selectFrom("instances").select("id").where("id", "=", arg("id")),
);

/** Changes nothing if the instance has beaten more than `beats` times. */
export const remove = command((db, arg: Arg<{ id: string; beats: number }>) =>
  db.deleteFrom("instances").where("id", "=", arg("id")).where("beats", "<=", arg("beats")),
);

/** Keeps a run from being left to an instance just as that one goes. */
export const lock = (tx: Transaction): Promise<void> => tx.lock("instances");
