import { type Arg, change } from "./query.ts";
import type { Tables } from "./tables.ts";

/** Changes nothing for a redelivery. */
export const add = change(
  (db, arg: Arg<Tables["receipts"]>) =>
    db
      .insertInto("receipts")
      .values(arg.all(["id", "at"]))
      .onConflict((conflict) => conflict.doNothing()),
  { usualCount: 1 },
);
