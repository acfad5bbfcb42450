import { type Compilable, type Expression, type Kysely, type SqlBool, sql } from "kysely";
import type { Transaction } from "./database.ts";
import { type Arg, command, query } from "./query.ts";
import type { ListingRow, Tables } from "./tables.ts";

export type Source = Pick<ListingRow, "list" | "tenant" | "party">;
/** A point in a list. */
export type Cursor = Pick<ListingRow, "position" | "request_id">;

/** `kind` is exact, and the rest are patterns for `like`. An empty one lets everything through. */
export type Filter = Record<"kind" | "person" | "self" | "selfToo" | (typeof WORDS)[number], string>;
export const WORDS = ["word1", "word2", "word3", "word4"] as const;

const COLUMNS = [
  "list",
  "tenant",
  "party",
  "position",
  "request_id",
  "conversation",
  "kind",
  "people",
  "words",
  "excluded",
] as const;

export const add = command((db, arg: Arg<ListingRow>) =>
  db
    .insertInto("listings")
    .values(arg.all([...COLUMNS]))
    .onConflict((conflict) => conflict.doNothing()),
);

// In the next two, a bare `id` could make PostgreSQL walk every request.

/** Adds nothing unless the request is the first of its run. */
export const addIfFirst = command((db, arg: Arg<ListingRow & { run_id: string }>) =>
  db
    .insertInto("listings")
    .columns(COLUMNS)
    .expression(
      sql`select ${sql.join(COLUMNS.map((column) => arg(column)))} where not exists (
        select 1 from requests where run_id = ${arg("run_id")} and id || '' < ${arg("request_id")})`,
    )
    .onConflict((conflict) => conflict.doNothing()),
);

/** Makes the listing of a run findable by more. */
export const extendFirst = command((db, arg: Arg<Source & Pick<ListingRow, "words" | "people"> & { run_id: string }>) =>
  db
    .updateTable("listings")
    .set({
      words: sql`substr(words || ${arg("words")}, 1, 4000)`,
      people: sql`substr(people || ${arg("people")}, 1, 4000)`,
    })
    .where("list", "=", arg("list"))
    .where("tenant", "=", arg("tenant"))
    .where("party", "=", arg("party"))
    .where(
      sql<SqlBool>`(position, request_id) =
        (select -created_at, id from requests where run_id = ${arg("run_id")} order by id || '' limit 1)`,
    ),
);

export const remove = command((db, arg: Arg<Source & Cursor>) =>
  db
    .deleteFrom("listings")
    .where("list", "=", arg("list"))
    .where("tenant", "=", arg("tenant"))
    .where("party", "=", arg("party"))
    .where("position", "=", arg("position"))
    .where("request_id", "=", arg("request_id")),
);

type Selection = Omit<Source, "party"> & Filter & { from: number };

type Key = keyof Selection;
const OPTIONAL = ["kind", "person", ...WORDS] as const;

/**
 * Defines a query over the listings that match. It is prepared once for each set of filters in use, because testing
 * each row for filters that are not costs more than reading it.
 */
function overMatching<Args extends Selection, Result>(
  build: (rows: ReturnType<typeof matching>, arg: Arg<Args>) => Compilable<Result>,
) {
  const prepared = new Map<string, (tx: Transaction, args: Args) => Promise<Result[]>>();
  return (tx: Transaction, args: Args) => {
    const used: Key[] = OPTIONAL.filter((key) => args[key]);
    if (args.list === "open-to-all") used.push("self");
    const run = prepared.get(used.join()) ?? query((db, arg: Arg<Args>) => build(matching(db, arg, used), arg));
    prepared.set(used.join(), run);
    return run(tx, args);
  };
}

function matching(db: Kysely<Tables>, arg: (key: Key) => Expression<unknown>, used: Key[]) {
  const like = (column: string, key: Key) => sql`${sql.ref(column)} like ${arg(key)} escape '!'`;
  const tests = used.map((key) => {
    if (key === "kind") return sql`kind = ${arg(key)}`;
    if (key === "self") return sql`(excluded = '' or not (${like("excluded", key)} or ${like("excluded", "selfToo")}))`;
    return like(key === "person" ? "people" : "words", key);
  });
  const range = sql`list = ${arg("list")} and tenant = ${arg("tenant")} and position >= ${arg("from")}`;
  return db.selectFrom("listings").where(sql<SqlBool>`${sql.join([range, ...tests], sql` and `)}`);
}

const total = sql<number>`count(*)`.as("total");

/** The rows are stored in this order, so it reads no further than it must. */
export const page = overMatching((rows, arg: Arg<Selection & Source & Cursor & { limit: number }>) =>
  rows
    .select(["position", "request_id", "conversation"])
    .where("party", "=", arg("party"))
    .where(sql<SqlBool>`(position, request_id) > (${arg("position")}, ${arg("request_id")})`)
    .orderBy("position")
    .orderBy("request_id")
    .limit(arg("limit")),
);

export const count = overMatching((rows, arg: Arg<Selection & Source>) =>
  rows.select(total).where("party", "=", arg("party")),
);

/** `sample` is one of the requests there. */
export const countByConversation = overMatching((rows, arg: Arg<Selection & Source>) =>
  rows
    .select(["conversation", total, sql<string>`min(request_id)`.as("sample")])
    .where("party", "=", arg("party"))
    .groupBy("conversation"),
);

/** `first` is the lowest position. */
export const countByParty = overMatching((rows, _: Arg<Selection>) =>
  rows.select(["party", total, sql<number>`min(position)`.as("first")]).groupBy("party"),
);

export const kindsAndPeople = overMatching((rows, arg: Arg<Selection & Source>) =>
  rows.select(["kind", "people"]).distinct().where("party", "=", arg("party")).limit(2000),
);

/** The requests that were stored before listings had today's columns. */
export const unlisted = query((db) =>
  db
    .selectFrom("listings")
    .selectAll()
    .where("list", "=", "unlisted")
    .orderBy("tenant")
    .orderBy("party")
    .orderBy("position")
    .orderBy("request_id")
    .limit(200),
);
