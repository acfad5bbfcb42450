import { EngineError } from "../support/errors.ts";

export type Statement = {
  readonly sql: string;
  /** The columns of its result to parse as JSON. */
  readonly json?: readonly string[];
  /** How many rows it nearly always changes or finds. See `Usually` in query.ts. */
  readonly usualCount?: 0 | 1;
};
export type SqlValue = string | number | null;
export type Row = Record<string, unknown>;

/**
 * Statements run in the order of their calls. Each result that is awaited is a round trip to PostgreSQL, so ask for
 * several at once with `Promise.all` where one does not depend on another.
 */
export interface Transaction {
  rows(statement: Statement, values: SqlValue[]): Promise<Row[]>;
  row(statement: Statement, values: SqlValue[]): Promise<Row | undefined>;
  /** Resolves with the number of rows changed. */
  change(statement: Statement, values: SqlValue[]): Promise<number>;
  /** For a statement whose result is of no use. It may be sent, and fail the transaction, as late as the commit. */
  run(statement: Statement, values: SqlValue[]): Promise<void>;
  /** Runs SQL that takes no values, several statements at once if need be. */
  script(sql: string): Promise<void>;
  /** Keeps out every other transaction that locks the same key, until this one ends. */
  lock(key: string): Promise<void>;
  /** If the callback throws, that is reported, and neither the transaction nor any other callback is affected. */
  afterCommit(callback: () => void): void;
  /** The same with the result of one statement, which the transaction itself then need not wait for. */
  afterCommitWith<T>(result: Promise<T>, callback: (value: T) => void): Promise<void>;
}

/** What a driver does on one connection. */
export type Statements = Omit<Transaction, "afterCommit" | "afterCommitWith">;

/** Is told what an `afterCommit` callback threw. */
export type CallbackErrorHandler = (error: unknown) => void;

const printCallbackError: CallbackErrorHandler = (error) => console.error("A callback failed after its commit:", error);

/** The commit stands whatever its callbacks do, so their errors go to `onError` and not to the transaction's caller. */
export function runCallbacks(callbacks: Array<() => unknown>, onError = printCallbackError): void {
  for (const callback of callbacks) {
    try {
      const result = callback();
      if (result instanceof Promise) result.catch(onError);
    } catch (error) {
      onError(error);
    }
  }
}

/** What the work of a read is given. */
export function readOnly({ rows, row }: Pick<Transaction, "rows" | "row">): Transaction {
  const refuse = (): never => {
    throw new Error("A read commits nothing, so it cannot write, lock or use afterCommit. Use a transaction.");
  };
  return {
    rows,
    row,
    change: refuse,
    run: refuse,
    script: refuse,
    lock: refuse,
    afterCommit: refuse,
    afterCommitWith: refuse,
  };
}

export interface Database {
  readonly dialect: "sqlite" | "postgres";
  /**
   * Resolves once the work is on disk. `work` may run more than once, and must await nothing but `tx`. `urgent` work
   * has a connection of its own, and so does not queue behind the rest.
   */
  transaction<T>(work: (tx: Transaction) => Promise<T>, options?: { urgent: boolean }): Promise<T>;
  /** For work that changes nothing. Each statement sees what has been committed by then, and waits for no commit. */
  read<T>(work: (tx: Transaction) => Promise<T>): Promise<T>;
  /** Tells the instances on PostgreSQL that there is work for one of them. Call it after the commit. It may be lost. */
  notify(): void;
  /** Hears `notify` from the first `urgent` transaction on. */
  listen(listener: () => void): void;
  close(): Promise<void>;
}

/** A failure that may pass. If it struck during the commit, the work may have been committed all the same. */
export class DatabaseUnavailableError extends EngineError {
  constructor(cause: unknown) {
    const { message, code } = cause as NodeJS.ErrnoException;
    super(`The database is unavailable: ${message || code}`, { cause });
  }
}
