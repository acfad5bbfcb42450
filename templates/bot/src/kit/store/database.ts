export type Statement = { readonly name: string; readonly sql: string };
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
  afterCommit(callback: () => void): void;
}

export interface Database {
  readonly dialect: "sqlite" | "postgres";
  /**
   * Resolves once the work is on disk. `work` may run more than once, and must await nothing but `tx`. `urgent` work
   * has a connection of its own, and so does not queue behind the rest.
   */
  transaction<T>(work: (tx: Transaction) => Promise<T>, options?: { urgent: boolean }): Promise<T>;
  /** For work that changes nothing. It sees what has been committed, and waits for no commit of its own. */
  read<T>(work: (tx: Transaction) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** A failure that may pass. If it struck during the commit, the work may have been committed all the same. */
export class DatabaseUnavailableError extends Error {
  override name = "DatabaseUnavailableError";
  constructor(cause: unknown) {
    const { message, code } = cause as NodeJS.ErrnoException;
    super(`The database is unavailable: ${message || code}`, { cause });
  }
}
