// Several statements to one round trip. pg's own pipeline mode ends each statement with a Sync, which costs the server
// a write to the socket, and lets the statements behind a failed one run.
import { hash } from "node:crypto";
import pg from "pg";
import type { Row, SqlValue, Statement } from "./database.ts";
import { rowReader } from "./rows.ts";

export type Call = { statement: Statement; values: SqlValue[] };
/** `count` is of the rows that were changed or found. */
export type Result = { count: number; rows(): Row[] };

type Prepared = { name: string; read?: (cells: string[]) => Row };

/** A pooler has given this transaction another server connection than the one that its statements were prepared on. */
export const UNKNOWN_STATEMENT = "26000";

/** Sends the statements of one database, prepared for as long as that works. */
export class Pipelines {
  readonly #prepared = new WeakMap<pg.ClientBase, WeakMap<Statement, Prepared>>();
  #isPreparing = true;

  /** Runs the calls in order. If one fails, those behind it are skipped. */
  send(client: pg.ClientBase, calls: Call[]): Promise<Result[]> {
    const known = this.#isPreparing ? (this.#prepared.get(client) ?? new WeakMap<Statement, Prepared>()) : undefined;
    // After a failure there is no telling which of them the server has.
    this.#prepared.delete(client);
    return new Promise((resolve, reject) => {
      client.query(
        new Pipeline(calls, known, (error, results) => {
          if ((error as pg.DatabaseError | undefined)?.code === UNKNOWN_STATEMENT) this.#isPreparing = false;
          if (error) return reject(error);
          if (known) this.#prepared.set(client, known);
          resolve(results as Result[]);
        }),
      );
    });
  }
}

/** pg hands a `Submittable` its connection, and calls these methods with what the server answers. */
class Pipeline implements pg.Submittable {
  readonly #sent: Prepared[] = [];
  readonly #results: Result[] = [];
  #rows: string[][] = [];

  constructor(
    private readonly calls: Call[],
    private readonly known: WeakMap<Statement, Prepared> | undefined,
    /** pg wraps this to enforce `query_timeout`. */
    public callback: (error: Error | undefined, results?: Result[]) => void,
  ) {}

  submit(connection: pg.Connection): void {
    connection.stream.cork();
    for (const { statement, values } of this.calls) {
      const earlier = this.known?.get(statement);
      const prepared = earlier ?? this.#prepare(connection, statement);
      this.#sent.push(prepared);
      connection.bind({ statement: prepared.name, values: values.map(asText) }, true);
      if (!earlier) connection.describe({ type: "P" }, true);
      connection.execute(null, true);
    }
    connection.sync();
    connection.stream.uncork();
  }

  /** Behind a pooler, others use the same server connection. A name made from the SQL means the same to all of them. */
  #prepare(connection: pg.Connection, statement: Statement): Prepared {
    const prepared = { name: this.known ? hash("sha256", statement.sql, "base64url") : "" };
    if (prepared.name) connection.close({ type: "S", name: prepared.name }, true);
    connection.parse({ name: prepared.name, text: statement.sql, types: [] }, true);
    this.known?.set(statement, prepared);
    return prepared;
  }

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    const index = this.#results.length;
    const read = rowReader(fields, this.calls[index]?.statement.json);
    const parsers = fields.map(({ dataTypeID: type }) =>
      type === pg.types.builtins.INT8 ? Number : pg.types.getTypeParser(type),
    );
    (this.#sent[index] as Prepared).read = (cells) =>
      read(cells.map((cell, column) => (cell === null ? null : parsers[column](cell))));
  }

  handleDataRow({ fields }: { fields: string[] }): void {
    this.#rows.push(fields);
  }

  handleCommandComplete({ text }: { text: string }): void {
    const [cells, read] = [this.#rows, this.#sent[this.#results.length]?.read];
    this.#rows = [];
    // Parsed by whoever asked, so that a row that cannot be read fails nobody else.
    this.#results.push({
      count: Number(text.slice(text.lastIndexOf(" "))) || 0,
      rows: () => (read ? cells.map(read) : []),
    });
  }

  handleError(error: Error): void {
    this.callback(error);
  }

  handleReadyForQuery(): void {
    this.callback(undefined, this.#results);
  }
}

const asText = (value: SqlValue) => (typeof value === "number" ? String(value) : value);
