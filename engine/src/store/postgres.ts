import pg from "pg";
import { parseIntoClientConfig } from "pg-connection-string";
import {
  type CallbackErrorHandler,
  type Database,
  DatabaseUnavailableError,
  refuseCallback,
  runCallbacks,
  type Transaction,
} from "./database.ts";
import { rowReader } from "./rows.ts";

const DEADLOCK = "40P01";
const DEADLOCK_RETRIES = 5;
/** SQLSTATE classes that blame the statement or its data, so that trying again cannot help. */
const LASTING_FAULT = /^(22|23|42|54|P0)/;

export function openPostgres(
  url: string,
  password?: () => Promise<string>,
  onCallbackError?: CallbackErrorHandler,
): Database {
  const shared = createPool(url, password);
  const reserved = createPool(url, password, { max: 1 });

  async function attempt<T>(pool: pg.Pool, work: (tx: Transaction) => Promise<T>): Promise<T> {
    const client = await pool.connect().catch(rethrow);
    const callbacks: Array<() => void> = [];
    const tx = statementsOn(client, (callback) => callbacks.push(callback));
    let result: T;
    try {
      await tx.script("begin isolation level read committed");
      result = await work(tx);
      await tx.script("commit");
    } catch (error) {
      // Closing the connection rolls back, and works even when the connection is what failed.
      if (error instanceof DatabaseUnavailableError) client.release(true);
      else await client.query("rollback").then(() => client.release(), client.release);
      throw error;
    }
    client.release();
    runCallbacks(callbacks, onCallbackError);
    return result;
  }

  return {
    dialect: "postgres",
    async transaction(work, options) {
      for (let retries = DEADLOCK_RETRIES; ; retries--) {
        try {
          return await attempt(options?.urgent ? reserved : shared, work);
        } catch (error) {
          if (retries === 0 || ((error as Error).cause as pg.DatabaseError)?.code !== DEADLOCK) throw error;
        }
      }
    },
    read: (work) => work(statementsOn(shared, refuseCallback)),
    close: async () => void (await Promise.all([shared.end(), reserved.end()])),
  };
}

function statementsOn(connection: pg.Pool | pg.PoolClient, afterCommit: Transaction["afterCommit"]): Transaction {
  const send = (query: pg.QueryConfig) => connection.query({ rowMode: "array", ...query }).catch(rethrow);
  const rows: Transaction["rows"] = async ({ name, sql, json }, values) => {
    const result = await send({ name, text: sql, values });
    return result.rows.map(rowReader(result.fields, json));
  };
  return {
    rows,
    row: async (statement, values) => (await rows(statement, values))[0],
    change: async ({ name, sql }, values) => (await send({ name, text: sql, values })).rowCount ?? 0,
    script: async (text) => void (await send({ text })),
    lock: async (key) => void (await send({ name: "lock", text: LOCK, values: [key] })),
    afterCommit,
  };
}

function createPool(url: string, password?: () => Promise<string>, limits?: { max: number }): pg.Pool {
  const pool = new pg.Pool({
    connectionTimeoutMillis: 4000,
    query_timeout: 10_000,
    // A frozen instance must not keep its locks for longer than the others take to notice it.
    idle_in_transaction_session_timeout: 8000,
    keepAlive: true,
    ...parseIntoClientConfig(url),
    ...(password && { password }),
    ...limits,
    types: {
      getTypeParser: (type: number) => (type === pg.types.builtins.INT8 ? Number : pg.types.getTypeParser(type)),
    },
  });
  // A broken connection fails its next query, which is where it is handled.
  return pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
}

const LOCK = "select pg_advisory_xact_lock(hashtextextended($1, 0))";

function rethrow(error: unknown): never {
  if (error instanceof pg.DatabaseError && LASTING_FAULT.test(error.code ?? "")) throw error;
  throw new DatabaseUnavailableError(error);
}
