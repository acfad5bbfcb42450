import { change } from "./query.ts";
import type { Tables } from "./tables.ts";

/** Changes nothing for a redelivery. */
export const add = change((db, receipt: Tables["receipts"]) =>
  db
    .insertInto("receipts")
    .values(receipt)
    .onConflict((conflict) => conflict.doNothing()),
);
