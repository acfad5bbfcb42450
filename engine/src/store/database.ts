import { EngineError } from "../support/errors.ts";

export type Statement = {
  readonly name: string;
  readonly sql: string;
  /** The columns of its result to parse as JSON. */
  readonly json?: readonly string[];
};
export type SqlValue = string | number | null;
export type Row = Record<string, unknown>;

export interface Transaction {
  rows(statement: Statement, values: SqlValue[]): Promise<Row[]>;
  row(statement: Statement, values: SqlValue[]): Promise<Row | undefined>;
  /** Resolves with the number of rows changed. */
  change(statement: Statement, values: SqlValue[]): Promise<number>;
  /** Runs SQL that takes no values, several statements at once if need be. */
  script(sql: string): Promise<void>;
  /** Keeps out every other transaction that locks the same key, until this one ends. */
  lock(key: string): Promise<void>;
  /** If the callback throws, that is reported, and neither the transaction nor any other callback is affected. */
  afterCommit(callback: () => void): void;
}

/** What a driver does on one connection. */
export type Statements = Omit<Transaction, "afterCommit">;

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

/** The `afterCommit` of a read, whose callback would never run. */
export function refuseCallback(): never {
  throw new Error("A read commits nothing, so it cannot use afterCommit. Use a transaction.");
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
  close(): Promise<void>;
}

/** A failure that may pass. If it struck during the commit, the work may have been committed all the same. */
export class DatabaseUnavailableError extends EngineError {
  constructor(cause: unknown) {
    const { message, code } = cause as NodeJS.ErrnoException;
    super(`The database is unavailable: ${message || code}`, { cause });
  }
}
