import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { DatabaseSync, type StatementSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type CallbackErrorHandler,
  type Database,
  DatabaseUnavailableError,
  type Row,
  readOnly,
  type Statement,
  type Statements,
} from "./database.ts";
import { BUSY, closed, codeOf, groupCommit, isPassing } from "./group-commit.ts";
import { rowReader } from "./rows.ts";

const BUSY_MS = 3000;
const SETTINGS = `
  pragma busy_timeout = ${BUSY_MS};
  pragma page_size = 8192;
  pragma journal_mode = wal;
  pragma synchronous = full;
  pragma temp_store = memory;
  pragma cache_size = -8000;
  pragma wal_autocheckpoint = 2000`;

export async function openSqlite(path: string, onCallbackError?: CallbackErrorHandler): Promise<Database> {
  mkdirSync(dirname(path), { recursive: true });
  const connection = new DatabaseSync(path);
  await configure(connection);
  const main = statementsOn(connection);
  const spare = statementsOn(new DatabaseSync(path));
  await spare.script(`pragma busy_timeout = ${BUSY_MS}; pragma query_only = on`);
  const commits = groupCommit(connection, main, onCallbackError);

  // A connection sees its own uncommitted writes, so reads use the spare while a transaction is open. Otherwise they
  // use the main one, because every commit empties the spare's page cache.
  function committed(): Statements {
    if (commits.isFinished()) throw closed();
    return connection.isTransaction ? spare : main;
  }
  const reading = readOnly({
    rows: (statement, values) => committed().rows(statement, values),
    row: (statement, values) => committed().row(statement, values),
  });

  return {
    dialect: "sqlite",
    transaction: commits.transaction,
    async read(work) {
      try {
        return await work(reading);
      } catch (error) {
        throw isPassing(error) ? new DatabaseUnavailableError(error) : error;
      }
    },
    // SQLite has no way to tell another process. Only the operator command would have a use for one.
    notify() {},
    listen() {},
    async close() {
      await commits.finish();
      spare.close();
      main.close();
    },
  };
}

function statementsOn(connection: DatabaseSync): Statements & { close(): void } {
  const prepared = new WeakMap<Statement, { compiled: StatementSync; read(cells: unknown): Row }>();

  function compile({ sql, json }: Statement) {
    // `$1` is a name to SQLite, and `?1` a position.
    const compiled = connection.prepare(sql.replace(/\$(?=\d)/g, "?"), { returnArrays: true });
    return { compiled, read: rowReader(compiled.columns(), json) as (cells: unknown) => Row };
  }
  const prepare = (statement: Statement) => prepared.getOrInsertComputed(statement, compile);

  return {
    async rows(statement, values) {
      const { compiled, read } = prepare(statement);
      return compiled.all(...values).map(read);
    },
    async row(statement, values) {
      const { compiled, read } = prepare(statement);
      const cells = compiled.get(...values);
      return cells && read(cells);
    },
    change: async (statement, values) => Number(prepare(statement).compiled.run(...values).changes),
    run: async (statement, values) => void prepare(statement).compiled.get(...values),
    script: async (sql) => connection.exec(sql),
    // SQLite has one writer at a time, so every key is locked already.
    lock: async () => {},
    // Unlike `close`, this may be called twice.
    close: () => connection[Symbol.dispose](),
  };
}

/** SQLite does not wait for its turn to switch a new file to WAL, so processes that start together must try again. */
async function configure(connection: DatabaseSync): Promise<void> {
  for (const until = Date.now() + BUSY_MS; ; await sleep(20)) {
    try {
      connection.exec(SETTINGS);
      return;
    } catch (error) {
      if (codeOf(error) !== BUSY || Date.now() > until) throw error;
    }
  }
}
