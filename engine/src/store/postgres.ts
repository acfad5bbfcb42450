import { setImmediate as nextTurn } from "node:timers/promises";
import pg from "pg";
import { parseIntoClientConfig } from "pg-connection-string";
import { InFlight } from "../support/in-flight.ts";
import {
  type CallbackErrorHandler,
  type Database,
  readOnly,
  runCallbacks,
  type SqlValue,
  type Statement,
  type Transaction,
} from "./database.ts";
import { Pipelines, type Result } from "./postgres-pipeline.ts";
import { ConflictError, PostgresTransaction, rethrow, type Unsent } from "./postgres-transaction.ts";

const CONFLICT_RETRIES = 6;
/** Bounds how long a shared commit holds its locks, and how much must run again if it fails. */
const MOST_PER_COMMIT = 100;
/** SQLSTATE classes after which a commit may have gone through: the connection, or the server, has broken. */
const BROKEN = /^(08|57P|58|XX)/;
const CHANNEL = "bot_work";
const NOTIFY = { sql: `notify ${CHANNEL}` };

export function openPostgres(
  url: string,
  password?: () => Promise<string>,
  onCallbackError?: CallbackErrorHandler,
): Database {
  const listeners: Array<() => void> = [];
  const pipelines = new Pipelines();
  const pool = createPool(url, password);
  // The heartbeat uses this connection every second, so one that has broken is soon replaced and listening again.
  const reserved = createPool(url, password, {
    max: 1,
    async onConnect(client) {
      client.on("notification", () => runCallbacks(listeners, onCallbackError));
      await client.query(`listen ${CHANNEL}`);
    },
  });
  const commits = sharedCommits(() => new PostgresTransaction(pool, pipelines));
  const read = sharedReads(pool, pipelines);
  const reading = readOnly({
    rows: async (statement, values) => (await read(statement, values)).rows(),
    row: async (statement, values) => (await read(statement, values)).rows()[0],
  });
  const underWay = new InFlight();

  /** The first try assumes the usual results, and shares a commit if it can. Later ones do neither. */
  async function attempt<T>(work: (tx: Transaction) => Promise<T>, isUrgent: boolean, tries = 0): Promise<T> {
    const tx = new PostgresTransaction(isUrgent ? reserved : pool, pipelines, tries === 0);
    let result: T;
    try {
      result = await work(tx).catch((error) => Promise.reject(tx.isAssuming ? new ConflictError(error) : error));
      await (tx.end() && tries === 0 && !isUrgent ? commits(tx) : tx.commit());
    } catch (error) {
      await tx.rollback(error);
      if (error instanceof ConflictError && tries < CONFLICT_RETRIES) return attempt(work, isUrgent, tries + 1);
      throw error;
    }
    await tx.resultsRead();
    runCallbacks(tx.callbacks, onCallbackError);
    return result;
  }

  const transaction: Database["transaction"] = (work, options) => underWay.add(attempt(work, options?.urgent ?? false));

  return {
    dialect: "postgres",
    transaction,
    read: (work) => work(reading),
    // If it is lost, the work is found a moment later all the same.
    notify: () => void transaction((tx) => tx.run(NOTIFY, [])).catch(() => {}),
    listen: (listener) => void listeners.push(listener),
    async close() {
      await underWay.idle();
      await Promise.all([pool.end(), reserved.end()]);
    },
  };
}

/** Transactions that have sent nothing by their end wait for the commit under way, and then share the next. */
function sharedCommits(begin: () => PostgresTransaction) {
  const waiting: Array<{ tx: PostgresTransaction; resolve(): void; reject(error: unknown): void }> = [];
  let isCommitting = false;

  async function commitWaiting(): Promise<void> {
    isCommitting = true;
    while (waiting.length > 0) {
      await nextTurn();
      const jobs = waiting.splice(0, MOST_PER_COMMIT);
      const shared = begin();
      try {
        shared.absorb(jobs.map(({ tx }) => tx));
        await shared.commit();
        for (const job of jobs) job.resolve();
      } catch (error) {
        await shared.rollback(error);
        const { cause = error } = error as Error;
        const isBroken =
          !(error instanceof ConflictError) && !(cause instanceof pg.DatabaseError && !BROKEN.test(cause.code ?? ""));
        // Any one of them may be to blame, so each runs again alone, unless the commit may have gone through.
        const again = new ConflictError(cause);
        for (const job of jobs) job.reject(isBroken && shared.hasSentCommit ? error : again);
        // In an outage, each further commit would wait out a time-out of its own.
        if (isBroken) for (const job of waiting.splice(0)) job.reject(again);
      }
    }
    isCommitting = false;
  }

  return (tx: PostgresTransaction) =>
    new Promise<void>((resolve, reject) => {
      waiting.push({ tx, resolve, reject });
      if (!isCommitting) void commitWaiting();
    });
}

/** Reads that are asked for in one turn of the event loop share a round trip. */
function sharedReads(pool: pg.Pool, pipelines: Pipelines) {
  const waiting: Unsent[] = [];

  async function send(calls: Unsent[], isRetry = false): Promise<void> {
    try {
      const client = await pool.connect();
      const results = await pipelines.send(client, calls).catch((error) => {
        client.release(true);
        throw error;
      });
      client.release();
      for (const [index, call] of calls.entries()) call.resolve?.(results[index] as Result);
    } catch (error) {
      if (error instanceof pg.DatabaseError && !isRetry) for (const call of calls) void send([call], true);
      else for (const call of calls) call.reject?.(error);
    }
  }

  return (statement: Statement, values: SqlValue[]) =>
    new Promise<Result>((resolve, reject) => {
      if (waiting.push({ statement, values, resolve, reject }) === 1) setImmediate(() => send(waiting.splice(0)));
    }).catch(rethrow);
}

function createPool(url: string, password?: () => Promise<string>, settings?: pg.PoolConfig): pg.Pool {
  const pool = new pg.Pool({
    connectionTimeoutMillis: 4000,
    query_timeout: 10_000,
    keepAlive: true,
    ...parseIntoClientConfig(url),
    ...(password && { password }),
    ...settings,
  });
  // A broken connection fails its next query, which is where it is handled.
  return pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
}
