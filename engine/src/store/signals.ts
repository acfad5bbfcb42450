import { type Arg, command, query, queryOne } from "./query.ts";
import type { SignalRow } from "./tables.ts";

/** Changes nothing for a second delivery. */
export const add = command((db, arg: Arg<SignalRow>) =>
  db
    .insertInto("signals")
    .values(arg.all(["run_id", "key", "digest", "sent", "at"]))
    .onConflict((conflict) => conflict.doNothing()),
);

export const ofRun = query((db, arg: Arg<{ id: string }>) =>
  db.selectFrom("signals").select(["key", "digest", "sent", "at"]).where("run_id", "=", arg("id")),
);

/** Finds a row only if the run has more than `limit`. */
export const beyond = queryOne((db, arg: Arg<{ id: string; limit: number }>) =>
  db.selectFrom("signals").select("key").where("run_id", "=", arg("id")).limit(1).offset(arg("limit")),
);

export const remove = command((db, arg: Arg<Pick<SignalRow, "run_id" | "key" | "digest">>) =>
  db
    .deleteFrom("signals")
    .where("run_id", "=", arg("run_id"))
    .where("key", "=", arg("key"))
    .where("digest", "=", arg("digest")),
);
