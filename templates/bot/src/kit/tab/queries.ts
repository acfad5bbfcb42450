import { sql } from "kysely";
import * as choices from "../store/choices.ts";
import type { Transaction } from "../store/index.ts";
import { query } from "../store/query.ts";
import type { ChoiceRow, ListingRow } from "../store/tables.ts";

export type Source = Pick<ListingRow, "list" | "party">;
type Cursor = { tenant: string; before: string };

// With `party = …`, PostgreSQL may walk every choice in id order. A range leaves it only the index to use.
const newestOf = (party: unknown, before: string) =>
  sql`party >= ${party} and (party, choice_id) < (${party}, ${before}) order by party desc, choice_id desc`;

/** Ids sort by time, so this reads `limit` entries of one index however many choices there are. */
export const choicesOf = query((db, { tenant, list, party, before, limit }: Source & Cursor & { limit: number }) =>
  db
    .selectFrom(
      sql<{ id: string }>`(
        select choice_id as id from listings
        where list = ${list} and tenant = ${tenant} and ${newestOf(party, before)}
        limit ${limit})`.as("page"),
    )
    .selectAll(),
);

/** Each conversation with a choice that is open to all of it, and the newest such. It skips from one to the next. */
export const openConversations = query((db, { tenant, before }: Cursor) => {
  const open = sql`from listings where list = 'open-to-all' and tenant = ${tenant}`;
  return db
    .selectFrom(
      sql<{ id: string; newest: string | null }>`(
        with recursive found (id) as (
          select (select party ${open} order by party limit 1)
          union all
          select (select party ${open} and party > found.id order by party limit 1) from found where id is not null)
        select id, (select choice_id ${open} and ${newestOf(sql`found.id`, before)} limit 1) as newest
        from found where id is not null)`.as("conversations"),
    )
    .selectAll();
});

export const latestChoices = query((db, _: object) =>
  db.selectFrom("choices").select(["request", "votes"]).orderBy("id", "desc").limit(100),
);

/** Some conversation in the tenant, for the way to reach Teams there. */
export const anyConversation = query((db, { tenant }: { tenant: string }) =>
  db.selectFrom("conversations").select("address").where("tenant", "=", tenant).limit(1),
);

/** In the order given, without any that have been swept meanwhile. */
export async function findChoices(tx: Transaction, ids: string[]): Promise<ChoiceRow[]> {
  const found = [];
  for (const id of ids) found.push(await choices.find(tx, { id }));
  return found.filter((choice) => choice !== undefined);
}
