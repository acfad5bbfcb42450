import pg from "pg";
import { settleMicrotasks } from "../support/time.ts";
import { DatabaseUnavailableError, type SqlValue, type Statement, type Transaction } from "./database.ts";
import { type Call, type Pipelines, type Result, UNKNOWN_STATEMENT } from "./postgres-pipeline.ts";

/** A statement that has not been sent. Someone waits for its result, or has assumed its count, or has no use for it. */
export type Unsent = Call & { assumed?: number; resolve?(result: Result): void; reject?(error: unknown): void };

/** Nothing was committed, and the work is likely to succeed if it runs again. */
export class ConflictError extends DatabaseUnavailableError {}

/** A deadlock, a lock that took too long, and a pooler's surprise. */
const CONFLICTS = ["40P01", "55P03", UNKNOWN_STATEMENT];
/** SQLSTATE classes that blame the statement or its data, so that trying again cannot help. */
const LASTING_FAULT = /^(22|23|42|54|P0)/;

export function rethrow(error: unknown): never {
  const code = (error instanceof pg.DatabaseError && error.code) || "";
  if (LASTING_FAULT.test(code)) throw error;
  throw CONFLICTS.includes(code) ? new ConflictError(error) : new DatabaseUnavailableError(error);
}

const plain = (sql: string): Call => ({ statement: { sql }, values: [] });
const BEGIN = plain("begin isolation level read committed");
const COMMIT = plain("commit");
// These are set in each transaction, because a pooler refuses them at start-up and would not keep them for a session.
/** A frozen instance must not keep its locks for longer than the others take to notice it. */
const LIMIT_IDLENESS = plain("set local idle_in_transaction_session_timeout = 8000");
/** A commit that is shared gives way before PostgreSQL looks for a deadlock, so that one lock cannot hold up all. */
const LIMIT_LOCK_WAITS = plain("set local lock_timeout = 100");
const LOCK = { sql: "select pg_advisory_xact_lock(hashtextextended($1, 0))" };
const LOCK_ALL = { sql: "select pg_advisory_xact_lock(hashtextextended(unnest($1::text[]), 0))" };
const arrayOf = (texts: string[]) => `{${texts.map((text) => `"${text.replace(/["\\]/g, "\\$&")}"`).join()}}`;

/**
 * One try at a transaction. Statements are held back until the work needs a result, and then go in one round trip.
 * Work that needs none takes no connection at all, and can be committed together with other such work.
 */
export class PostgresTransaction implements Transaction {
  readonly callbacks: Array<() => void> = [];
  hasSentCommit = false;
  #unsent: Unsent[] = [];
  readonly #locks = new Set<string>();
  readonly #awaited: Promise<unknown>[] = [];
  #client: pg.PoolClient | undefined;
  /** The last round trip. Once one has failed, so does every later one. */
  #sending: Promise<void> | undefined;
  #isOver = false;

  /** With `mayAssume`, a statement that has a usual count gives that at once, and is checked when it has been sent. */
  constructor(
    private readonly pool: pg.Pool,
    private readonly pipelines: Pipelines,
    private readonly mayAssume = false,
  ) {}

  async rows(statement: Statement, values: SqlValue[]) {
    return (await this.#ask(statement, values)).rows();
  }

  async row(statement: Statement, values: SqlValue[]) {
    return (await this.#ask(statement, values)).rows()[0];
  }

  async change(statement: Statement, values: SqlValue[]) {
    return (await this.#ask(statement, values)).count;
  }

  async run(statement: Statement, values: SqlValue[]) {
    this.#add({ statement, values });
  }

  async script(sql: string) {
    this.#sending = this.#flush().then(async () => void (await this.#client?.query(sql).catch(rethrow)));
    return this.#sending;
  }

  async lock(key: string) {
    if (!this.#locks.has(key)) this.#add({ statement: LOCK, values: [key] });
    this.#locks.add(key);
  }

  afterCommit(callback: () => void): void {
    this.callbacks.push(callback);
  }

  async afterCommitWith<T>(result: Promise<T>, callback: (value: T) => void) {
    let value: T;
    const awaited = result.then((given) => {
      value = given;
    });
    awaited.catch(() => {});
    this.#awaited.push(awaited);
    this.callbacks.push(() => callback(value));
  }

  #add(call: Unsent): void {
    if (this.#isOver) throw new Error(`The transaction has ended, and cannot run: ${call.statement.sql}`);
    this.#unsent.push(call);
  }

  #ask(statement: Statement, values: SqlValue[]): Result | Promise<Result> {
    const assumed = this.mayAssume ? statement.usualCount : undefined;
    if (assumed !== undefined) {
      this.#add({ statement, values, assumed });
      return { count: assumed, rows: () => [] };
    }
    return new Promise((resolve, reject) => {
      this.#add({ statement, values, resolve, reject });
      // By then the work has asked for all that it can without an answer. If it has ended, the commit takes them along.
      void settleMicrotasks().then(() => {
        if (!this.#isOver && this.#unsent.some((call) => call.resolve)) this.#flush().catch(() => {});
      });
    });
  }

  /** Whether the work has acted on a result that the database has yet to confirm. */
  get isAssuming(): boolean {
    return this.#unsent.some(({ assumed }) => assumed !== undefined);
  }

  /** Says that the work has ended, and returns whether it did so without sending anything. */
  end(): boolean {
    this.#isOver = true;
    return !this.#sending;
  }

  /** Takes over the statements of transactions that have sent nothing, to run them one transaction after another. */
  absorb(others: PostgresTransaction[]): void {
    // All locks come first and in one order, so that two shared commits do not wait for each other.
    const keys = [...new Set(others.flatMap((other) => [...other.#locks]))].sort();
    this.#unsent = [
      LIMIT_LOCK_WAITS,
      ...(keys.length > 0 ? [{ statement: LOCK_ALL, values: [arrayOf(keys)] }] : []),
      ...others.flatMap((other) => other.#unsent.filter(({ statement }) => statement !== LOCK)),
    ];
  }

  async commit(): Promise<void> {
    if (this.isAssuming) await this.#flush();
    this.hasSentCommit = true;
    this.#unsent.push(COMMIT);
    await this.#flush();
    this.#client?.release();
    this.#client = undefined;
  }

  /** Resolves once the callbacks have their values. */
  async resultsRead(): Promise<void> {
    if (this.#awaited.length > 0) await Promise.all(this.#awaited);
  }

  async rollback(error: unknown): Promise<void> {
    this.#isOver = true;
    await this.#sending?.catch(() => {});
    const client = this.#client;
    if (!client) return;
    this.#client = undefined;
    // Closing the connection rolls back, and works even when the connection is what failed.
    if (error instanceof DatabaseUnavailableError && !(error instanceof ConflictError)) client.release(true);
    else await client.query("rollback").then(() => client.release(), client.release);
  }

  #flush(): Promise<void> {
    const calls = this.#unsent.splice(0);
    const sending = this.#sending?.then(() => this.#send(calls)) ?? this.#send(calls);
    this.#sending = sending;
    sending.catch((error) => {
      for (const call of calls) call.reject?.(error);
    });
    return sending;
  }

  async #send(unsent: Unsent[]): Promise<void> {
    const opening = this.#client ? [] : unsent.at(-1) === COMMIT ? [BEGIN] : [BEGIN, LIMIT_IDLENESS];
    const calls: Unsent[] = [...opening, ...unsent];
    if (calls.length === 0) return;
    this.#client ??= await this.pool.connect().catch(rethrow);
    const results = await this.pipelines.send(this.#client, calls).catch((error) => {
      // A statement may have failed only because of a wrong assumption before it.
      const isExcused = error instanceof pg.DatabaseError && LASTING_FAULT.test(error.code ?? "");
      if (isExcused && calls.some(({ assumed }) => assumed !== undefined)) throw new ConflictError(error);
      return rethrow(error);
    });
    if (calls.some(({ assumed }, index) => assumed !== undefined && assumed !== results[index]?.count))
      throw new ConflictError(new Error("a statement had an unusual result"));
    for (const [index, call] of calls.entries()) call.resolve?.(results[index] as Result);
  }
}
