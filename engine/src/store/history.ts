// What is stored about one run, for an operator's command.

import type { Kysely, Selectable } from "kysely";
import type { Database, Transaction } from "./database.ts";
import { type Arg, query, queryOne } from "./query.ts";
import type { Tables } from "./tables.ts";

export type AuditEntry = Selectable<Tables["audit"]>;
type Stretch = { after: number; upTo: number };

/** The trail has no index by run, which every approval would pay for. Stretches keep each statement short. */
const STRETCH = 50_000;

const lastEntry = queryOne((db) => db.selectFrom("audit").select("seq").orderBy("seq", "desc").limit(1));

const within = (db: Kysely<Tables>, arg: Arg<Stretch>) =>
  db.selectFrom("audit").where("seq", ">", arg("after")).where("seq", "<=", arg("upTo"));

const entriesWithin = query((db, arg: Arg<Stretch & { id: string }>) =>
  within(db, arg).selectAll().where("run_id", "=", arg("id")).orderBy("seq"),
);

const runsWithin = query((db, arg: Arg<Stretch & { pattern: string }>) =>
  within(db, arg).select("run_id").distinct().where("run_id", "like", arg("pattern")),
);

async function scan<Row>(db: Database, read: (tx: Transaction, stretch: Stretch) => Promise<Row[]>): Promise<Row[]> {
  const last = (await db.read((tx) => lastEntry(tx, {})))?.seq ?? 0;
  const found: Row[][] = [];
  for (let after = 0; after < last; after += STRETCH)
    found.push(await db.read((tx) => read(tx, { after, upTo: after + STRETCH })));
  return found.flat();
}

export const auditOfRun = (db: Database, id: string): Promise<AuditEntry[]> =>
  scan(db, (tx, stretch) => entriesWithin(tx, { ...stretch, id }));

/** Also finds the runs that retention has removed. */
export async function auditedRunsLike(db: Database, pattern: string): Promise<string[]> {
  const rows = await scan(db, (tx, stretch) => runsWithin(tx, { ...stretch, pattern }));
  return [...new Set(rows.flatMap(({ run_id }) => run_id ?? []))].sort();
}
