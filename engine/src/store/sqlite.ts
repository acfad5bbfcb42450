import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "libsql";
import {
  type CallbackErrorHandler,
  type Database,
  DatabaseUnavailableError,
  type Row,
  readOnly,
  type SqlValue,
  type Statement,
  type Statements,
} from "./database.ts";
import { closed, groupCommit, isPassing } from "./group-commit.ts";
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
  const connection = new Sqlite(path);
  await configure(connection);
  const main = statementsOn(connection);
  const spare = statementsOn(new Sqlite(path));
  await spare.script(`pragma busy_timeout = ${BUSY_MS}; pragma query_only = on`);
  const commits = groupCommit(connection, main, onCallbackError);

  // A connection sees its own uncommitted writes, so reads use the spare while a transaction is open. Otherwise they
  // use the main one, because every commit empties the spare's page cache.
  function committed(): Statements {
    if (commits.isFinished()) throw closed();
    return connection.inTransaction ? spare : main;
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

function statementsOn(connection: Sqlite.Database): Statements & { close(): void } {
  const prepared = new Map<Statement, { compiled: Sqlite.Statement; read(cells: unknown[]): Row }>();

  function prepare(statement: Statement) {
    let entry = prepared.get(statement);
    if (!entry) {
      const compiled = connection.prepare(statement.sql);
      const columns = compiled.columns();
      entry = { compiled: columns.length > 0 ? compiled.raw() : compiled, read: rowReader(columns, statement.json) };
      prepared.set(statement, entry);
    }
    return entry;
  }

  // `get` costs the driver a quarter less than `run`, which also counts the changes.
  async function row(statement: Statement, values: SqlValue[]) {
    const { compiled, read } = prepare(statement);
    try {
      const cells = compiled.get(values) as unknown[] | undefined;
      return cells && read(cells);
    } catch (error) {
      // libsql does not reset after a failed `get`, and would run the statement with these same values next time.
      prepared.delete(statement);
      throw error;
    }
  }

  return {
    row,
    run: row as unknown as Statements["run"],
    async rows(statement, values) {
      const { compiled, read } = prepare(statement);
      return (compiled.all(values) as unknown[][]).map(read);
    },
    change: async (statement, values) => prepare(statement).compiled.run(values).changes,
    script: async (sql) => void connection.exec(sql),
    // SQLite has one writer at a time, so every key is locked already.
    lock: async () => {},
    close() {
      prepared.clear();
      connection.close();
    },
  };
}

/** SQLite does not wait for its turn to switch a new file to WAL, so processes that start together must try again. */
async function configure(connection: Sqlite.Database): Promise<void> {
  for (const until = Date.now() + BUSY_MS; ; await sleep(20)) {
    try {
      connection.exec(SETTINGS);
      return;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "SQLITE_BUSY" || Date.now() > until) throw error;
    }
  }
}
