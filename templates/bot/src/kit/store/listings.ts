import { change } from "./query.ts";
import type { ListingRow } from "./tables.ts";

export const add = change((db, listing: ListingRow) => db.insertInto("listings").values(listing));

export const remove = change((db, { list, tenant, party, choice_id }: ListingRow) =>
  db
    .deleteFrom("listings")
    .where("list", "=", list)
    .where("tenant", "=", tenant)
    .where("party", "=", party)
    .where("choice_id", "=", choice_id),
);
