import { type Arg, command } from "./query.ts";
import type { ListingRow } from "./tables.ts";

export const add = command((db, arg: Arg<ListingRow>) =>
  db.insertInto("listings").values(arg.all(["list", "tenant", "party", "request_id"])),
);

export const remove = command((db, arg: Arg<ListingRow>) =>
  db
    .deleteFrom("listings")
    .where("list", "=", arg("list"))
    .where("tenant", "=", arg("tenant"))
    .where("party", "=", arg("party"))
    .where("request_id", "=", arg("request_id")),
);
