import {
  type Compilable,
  DummyDriver,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
} from "kysely";
import type { SqlValue, Statement, Transaction } from "./database.ts";
import type { Tables } from "./tables.ts";

class Placeholder {
  constructor(readonly key: string) {}
}

/** Binds each argument once, and writes constants into the SQL, where a partial index can match them. */
class Compiler extends PostgresQueryCompiler {
  #bound: Placeholder[] = [];

  protected override appendValue(value: unknown): void {
    if (!(value instanceof Placeholder)) this.appendImmediateValue(value);
    else if (this.#bound.includes(value)) this.append(`$${this.#bound.indexOf(value) + 1}`);
    else {
      this.#bound[this.numParameters] = value;
      super.appendValue(value);
    }
  }
}

// Kysely only writes the SQL. SQLite reads PostgreSQL's quoting and `$1`, so one text serves both.
const builder = new Kysely<Tables>({
  dialect: {
    createAdapter: () => new PostgresAdapter(),
    createDriver: () => new DummyDriver(),
    createIntrospector: (db) => new PostgresIntrospector(db),
    createQueryCompiler: () => new Compiler(),
  },
});

type Build<Args, Result> = (db: Kysely<Tables>, args: Args) => Compilable<Result>;
type Query<Args, Result> = (tx: Transaction, args: Args) => Promise<Result>;
let statementCount = 0;

/**
 * A typed query that is compiled once. `build` sees placeholders in place of the arguments, so it must not branch
 * on them, and every call must pass the same keys.
 */
export const query = <Args extends object, Result>(build: Build<Args, Result>) =>
  compileOnce(build, "rows") as Query<Args, Result[]>;

/** A `query` for at most one row. */
export const queryOne = <Args extends object, Result>(build: Build<Args, Result>) =>
  compileOnce(build, "row") as Query<Args, Result | undefined>;

/** A `query` that only writes. */
export const command = <Args extends object>(build: Build<Args, unknown>) =>
  compileOnce(build, "row") as Query<Args, void>;

/** A `command` that resolves with how many rows it changed, which costs SQLite's driver a third more. */
export const change = <Args extends object>(build: Build<Args, unknown>) =>
  compileOnce(build, "change") as Query<Args, number>;

function compileOnce<Args extends object>(build: Build<Args, unknown>, method: "rows" | "row" | "change") {
  let statement: Statement | undefined;
  let keys: (keyof Args)[];
  return (tx: Transaction, args: Args): Promise<unknown> => {
    if (!statement) {
      const placeholders = Object.fromEntries(Object.keys(args).map((key) => [key, new Placeholder(key)]));
      const { sql, parameters } = build(builder, placeholders as Args).compile();
      keys = parameters.map((placeholder) => (placeholder as Placeholder).key as keyof Args);
      statement = { name: `q${++statementCount}`, sql };
    }
    return tx[method](
      statement,
      keys.map((key) => encode(args[key])),
    );
  };
}

function encode(value: unknown): SqlValue {
  if (value === undefined || value === null) return null;
  return typeof value === "string" || typeof value === "number" ? value : JSON.stringify(value);
}
