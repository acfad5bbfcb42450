import * as audit from "./audit.ts";
import * as conversations from "./conversations.ts";
import type { Database, Transaction } from "./index.ts";
import * as runs from "./runs.ts";

/** Every row of a table, a page at a time, so that neither memory nor the running bot feels its size. */
export async function* rowsOf<Row>(
  db: Database,
  pageAfter: (tx: Transaction, last?: Row) => Promise<Row[]>,
): AsyncGenerator<Row> {
  for (let page = await db.read((tx) => pageAfter(tx)); page.length > 0;) {
    yield* page;
    const last = page.at(-1);
    page = await db.read((tx) => pageAfter(tx, last));
  }
}

export type RowOf<Page extends (...args: never[]) => Promise<unknown[]>> = Awaited<ReturnType<Page>>[number];

export const auditRows = (db: Database, since = 0) =>
  rowsOf<RowOf<typeof audit.page>>(db, (tx, last) => audit.page(tx, { after: last?.seq ?? 0, since }));

export const rowsById = <Row extends { id: string }>(
  db: Database,
  page: (tx: Transaction, args: { after: string }) => Promise<Row[]>,
) => rowsOf<Row>(db, (tx, last) => page(tx, { after: last?.id ?? "" }));

export const runRows = (db: Database) => rowsById(db, runs.page);

export const conversationRows = (db: Database) => rowsById(db, conversations.page);
