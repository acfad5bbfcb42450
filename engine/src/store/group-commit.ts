import type { DatabaseSync } from "node:sqlite";
import { setImmediate as nextTurn } from "node:timers/promises";
import {
  type CallbackErrorHandler,
  DatabaseUnavailableError,
  runCallbacks,
  type Statements,
  type Transaction,
} from "./database.ts";

type Job = { work(tx: Transaction): Promise<unknown>; resolve(value: unknown): void; reject(error: unknown): void };

export const BUSY = 5;
const PASSING_FAULTS = Object.values({
  BUSY,
  LOCKED: 6,
  NOMEM: 7,
  READONLY: 8,
  IOERR: 10,
  FULL: 13,
  CANTOPEN: 14,
  PROTOCOL: 15,
});

/** SQLite's primary result code, which is the low byte of the extended one. */
export const codeOf = (error: unknown) => ((error as { errcode?: number } | undefined)?.errcode ?? 0) & 0xff;
export const isPassing = (error: unknown) => PASSING_FAULTS.includes(codeOf(error));

export const closed = () => new DatabaseUnavailableError(new Error("it has been closed"));

/** Transactions begun in one turn of the event loop share one commit, and so one flush to disk. */
export function groupCommit(connection: DatabaseSync, statements: Statements, onCallbackError?: CallbackErrorHandler) {
  const waiting: Job[] = [];
  let committing: Promise<void> | undefined;
  let isFinished = false;
  /** What to do once the open commit has succeeded. */
  let afterCommit: Array<() => void> = [];
  const methods: Transaction = {
    afterCommit: (callback) => afterCommit.push(callback),
    async afterCommitWith(result, callback) {
      const value = await result;
      afterCommit.push(() => callback(value));
    },
    ...statements,
  };

  async function attempt(job: Job): Promise<void> {
    // Each has an object of its own, under which others keep what belongs to that transaction.
    const result = await job.work(Object.create(methods));
    afterCommit.push(() => job.resolve(result));
  }

  /** Lets one job fail and take only its own work with it. */
  async function attemptAlone(job: Job): Promise<void> {
    const earlier = afterCommit.length;
    connection.exec("savepoint job");
    await attempt(job).catch((error) => {
      if (isPassing(error)) throw error;
      connection.exec("rollback to job");
      afterCommit.splice(earlier, afterCommit.length, () => job.reject(error));
    });
    connection.exec("release job");
  }

  async function commit(jobs: Job[], run: typeof attempt): Promise<typeof afterCommit> {
    afterCommit = [];
    connection.exec("begin immediate");
    try {
      for (const job of jobs) await run(job);
      connection.exec("commit");
    } finally {
      if (connection.isTransaction) connection.exec("rollback");
    }
    return afterCommit;
  }

  async function commitWaiting(): Promise<void> {
    while (waiting.length > 0) {
      await nextTurn();
      const jobs = waiting.splice(0);
      // Savepoints copy every page that they touch, so they are used only once a job has failed without them.
      const callbacks = await commit(jobs, attempt)
        .catch((error) => (isPassing(error) ? Promise.reject(error) : commit(jobs, attemptAlone)))
        .catch((error) => jobs.map((job) => () => job.reject(new DatabaseUnavailableError(error))));
      runCallbacks(callbacks.splice(0), onCallbackError);
    }
    committing = undefined;
  }

  return {
    transaction: <T>(work: (tx: Transaction) => Promise<T>) =>
      new Promise<T>((resolve, reject) => {
        if (isFinished) throw closed();
        waiting.push({ work, resolve, reject });
        committing ??= commitWaiting();
      }),
    isFinished: () => isFinished,
    /** Commits what is waiting, and refuses more. */
    async finish() {
      isFinished = true;
      await committing;
    },
  };
}
