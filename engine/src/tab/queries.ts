import { type Expression, sql } from "kysely";
import type { Transaction } from "../store/index.ts";
import { type Arg, query } from "../store/query.ts";
import * as requests from "../store/requests.ts";
import type { ListingRow, RequestRow } from "../store/tables.ts";

export type Source = Pick<ListingRow, "list" | "party">;
type Cursor = { tenant: string; before: string };

// With `party = …`, PostgreSQL may walk every request in id order. A range leaves it only the index to use.
const newestOf = (party: Expression<unknown>, before: Expression<string>) =>
  sql`party >= ${party} and (party, request_id) < (${party}, ${before}) order by party desc, request_id desc`;

/** Ids sort by time, so this reads `limit` entries of one index however many requests there are. */
export const requestsOf = query((db, arg: Arg<Source & Cursor & { limit: number }>) =>
  db
    .selectFrom(
      sql<{ id: string }>`(
        select request_id as id from listings
        where list = ${arg("list")} and tenant = ${arg("tenant")} and ${newestOf(arg("party"), arg("before"))}
        limit ${arg("limit")})`.as("page"),
    )
    .selectAll(),
);

/** Each conversation with a request that is open to all of it, and the newest such. It skips from one to the next. */
export const openConversations = query((db, arg: Arg<Cursor>) => {
  const open = sql`from listings where list = 'open-to-all' and tenant = ${arg("tenant")}`;
  return db
    .selectFrom(
      sql<{ id: string; newest: string | null }>`(
        with recursive found (id) as (
          select (select party ${open} order by party limit 1)
          union all
          select (select party ${open} and party > found.id order by party limit 1) from found where id is not null)
        select id, (select request_id ${open} and ${newestOf(sql`found.id`, arg("before"))} limit 1) as newest
        from found where id is not null)`.as("conversations"),
    )
    .selectAll();
});

export const latestRequests = query((db) =>
  db.selectFrom("requests").select(["spec", "votes"]).orderBy("id", "desc").limit(100),
);

/** Some conversation in the tenant, for the way to reach Teams there. */
export const anyConversation = query((db, arg: Arg<{ tenant: string }>) =>
  db.selectFrom("conversations").select("address").where("tenant", "=", arg("tenant")).limit(1),
);

/** In the order given, without any that have been swept meanwhile. */
export async function findRequests(tx: Transaction, ids: string[]): Promise<RequestRow[]> {
  const found = [];
  for (const id of ids) found.push(await requests.find(tx, { id }));
  return found.filter((request) => request !== undefined);
}
