import { type Expression, type Kysely, type SqlBool, sql } from "kysely";
import { type Arg, change, command, query, queryOne } from "./query.ts";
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

/** Adds nothing unless the request is the first of its run. */
export const addIfFirst = change((db, arg: Arg<ListingRow & { run_id: string }>) =>
  db
    .insertInto("listings")
    .columns(COLUMNS)
    .expression(
      sql`select ${sql.join(COLUMNS.map((column) => arg(column)))} where not exists (
        select 1 from requests where run_id = ${arg("run_id")} and id < ${arg("request_id")})`,
    )
    .onConflict((conflict) => conflict.doNothing()),
);

/** Makes the listing of a run findable by more. Ordering by bare `id` could make PostgreSQL walk every request. */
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

function matching(db: Kysely<Tables>, arg: <Key extends keyof Selection>(key: Key) => Expression<Selection[Key]>) {
  const like = (column: string, key: keyof Filter) => sql`${sql.ref(column)} like ${arg(key)} escape '!'`;
  const tests = [
    sql`(${arg("kind")} = '' or kind = ${arg("kind")})`,
    sql`(${arg("person")} = '' or ${like("people", "person")})`,
    ...WORDS.map((word) => sql`(${arg(word)} = '' or ${like("words", word)})`),
    sql`(excluded = '' or not (${like("excluded", "self")} or ${like("excluded", "selfToo")}))`,
  ];
  return db
    .selectFrom("listings")
    .where("list", "=", arg("list"))
    .where("tenant", "=", arg("tenant"))
    .where("position", ">=", arg("from"))
    .where(sql<SqlBool>`${sql.join(tests, sql` and `)}`);
}

const total = sql<number>`count(*)`.as("total");

/** The rows are stored in this order, so it reads no further than it must. */
export const page = query((db, arg: Arg<Selection & Source & Cursor & { limit: number }>) =>
  matching(db, arg)
    .select(["position", "request_id", "conversation"])
    .where("party", "=", arg("party"))
    .where(sql<SqlBool>`(position, request_id) > (${arg("position")}, ${arg("request_id")})`)
    .orderBy("position")
    .orderBy("request_id")
    .limit(arg("limit")),
);

export const count = queryOne((db, arg: Arg<Selection & Source>) =>
  matching(db, arg).select(total).where("party", "=", arg("party")),
);

/** `sample` is one of the requests there. */
export const countByConversation = query((db, arg: Arg<Selection & Source>) =>
  matching(db, arg)
    .select(["conversation", total, sql<string>`min(request_id)`.as("sample")])
    .where("party", "=", arg("party"))
    .groupBy("conversation"),
);

/** `first` is the lowest position. */
export const countByParty = query((db, arg: Arg<Selection>) =>
  matching(db, arg)
    .select(["party", total, sql<number>`min(position)`.as("first")])
    .groupBy("party"),
);

export const kindsAndPeople = query((db, arg: Arg<Selection & Source>) =>
  matching(db, arg).select(["kind", "people"]).distinct().where("party", "=", arg("party")).limit(2000),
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
