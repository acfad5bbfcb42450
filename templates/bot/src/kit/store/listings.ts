import { command } from "./query.ts";
import type { ListingRow } from "./tables.ts";

export const add = command((db, listing: ListingRow) => db.insertInto("listings").values(listing));

export const remove = command((db, { list, tenant, party, choice_id }: ListingRow) =>
  db
    .deleteFrom("listings")
    .where("list", "=", list)
    .where("tenant", "=", tenant)
    .where("party", "=", party)
    .where("choice_id", "=", choice_id),
);
