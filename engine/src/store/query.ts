import {
  type Compilable,
  DummyDriver,
  type Expression,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  sql,
} from "kysely";
import type { SqlValue, Statement, Transaction } from "./database.ts";
import { jsonColumnsOf } from "./json-columns.ts";
import type { Tables } from "./tables.ts";

/** Writes a query's parameters into its SQL. The values come later, with each call. */
export interface Arg<Args> {
  /** The parameter that takes this argument. */
  <Key extends keyof Args>(key: Key): Expression<Args[Key]>;
  /** A parameter for every argument, as `values` and `set` take them. Leaving a key out is a type error. */
  all<Key extends keyof Args>(keys: Key[] & NoneMissing<Exclude<keyof Args, Key>>): Expressions<Args>;
}

type NoneMissing<Missing> = [Missing] extends [never] ? unknown : { missing: Missing };
type Expressions<Args> = { [Key in keyof Args]: Expression<Args[Key]> };
type Build<Args, Result> = (db: Kysely<Tables>, arg: Arg<Args>) => Compilable<Result>;
type Query<Args, Result> = (tx: Transaction, args: Args) => Promise<Result>;

/**
 * Defines a typed query as one prepared statement. `build` runs once, at the first call, and never sees a call's values, so the SQL
 * cannot depend on them: where it should, define two queries. (Building it for each call would add 8 µs to a
 * statement, and an approval makes some 40.)
 *
 * Arguments that are objects are stored as JSON, and the columns in `JSON_COLUMNS` come back parsed, under any alias.
 * What raw `sql` selects is never parsed. A call that leaves out an argument is refused: pass null for none.
 *
 * @example
 * const ofFlow = query((db, arg: Arg<{ flow: string }>) =>
 *   db.selectFrom("runs").select(["id", "launch"]).where("flow", "=", arg("flow")),
 * );
 * const add = command((db, arg: Arg<Tables["receipts"]>) => db.insertInto("receipts").values(arg.all(["id", "at"])));
 *
 * const runs = await db.read((tx) => ofFlow(tx, { flow: "deploy" }));
 */
export const query = <Args extends object, Result>(build: Build<Args, Result>) =>
  define(build, "rows") as Query<Args, Result[]>;

/**
 * A result that is nearly certain, such as that of a check that a lease still stands. On PostgreSQL a transaction goes
 * on as if it had come, which saves a round trip. If another comes, the transaction is rolled back and runs again. So
 * this changes no outcome, but a wrong guess is dear.
 */
type Usually<Count> = { usualCount?: Count };

/** A `query` for at most one row. */
export const queryOne = <Args extends object, Result>(build: Build<Args, Result>, usually?: Usually<0>) =>
  define(build, "row", usually) as Query<Args, Result | undefined>;

/** A `query` that only writes. */
export const command = <Args extends object>(build: Build<Args, unknown>) => define(build, "run") as Query<Args, void>;

/** A `command` that resolves with how many rows it changed. Where that is of no use, a `command` is cheaper. */
export const change = <Args extends object>(build: Build<Args, unknown>, usually?: Usually<0 | 1>) =>
  define(build, "change", usually) as Query<Args, number>;

class Parameter {
  constructor(readonly key: string) {}
}

/** Writes constants into the SQL, where a partial index can match them. */
class Compiler extends PostgresQueryCompiler {
  protected override appendValue(value: unknown): void {
    if (value instanceof Parameter) super.appendValue(value);
    else this.appendImmediateValue(value);
  }
}

// Kysely only writes the SQL. SQLite reads PostgreSQL's quoting, so one text serves both.
const builder = new Kysely<Tables>({
  dialect: {
    createAdapter: () => new PostgresAdapter(),
    createDriver: () => new DummyDriver(),
    createIntrospector: (db) => new PostgresIntrospector(db),
    createQueryCompiler: () => new Compiler(),
  },
});

const arg = (key: string) => sql.val(new Parameter(key));
arg.all = (keys: string[]) => Object.fromEntries(keys.map((key) => [key, arg(key)]));

type Method = "rows" | "row" | "run" | "change";

function define<Args extends object>(build: Build<Args, unknown>, method: Method, usually?: Usually<0 | 1>) {
  let built: { statement: Statement; keys: string[] } | undefined;

  function compile() {
    const { sql, query, parameters } = build(builder, arg as unknown as Arg<Args>).compile();
    const statement = { sql, json: jsonColumnsOf(query), usualCount: usually?.usualCount };
    return { statement, keys: (parameters as Parameter[]).map(({ key }) => key) };
  }

  function encode(key: string, value: unknown): SqlValue {
    if (value === undefined) throw new TypeError(`The argument "${key}" is missing for: ${built?.statement.sql}`);
    return value === null || typeof value === "string" || typeof value === "number" ? value : JSON.stringify(value);
  }

  return (tx: Transaction, args: Args): Promise<unknown> => {
    built ??= compile();
    return tx[method](
      built.statement,
      built.keys.map((key) => encode(key, args[key as keyof Args])),
    );
  };
}
