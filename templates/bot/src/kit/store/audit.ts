import { command, query } from "./query.ts";
import type { AuditRow } from "./tables.ts";

export const append = command((db, entry: AuditRow) => db.insertInto("audit").values(entry));

export const page = query((db, { after, since }: { after: number; since: number }) =>
  db.selectFrom("audit").selectAll().where("seq", ">", after).where("at", ">=", since).orderBy("seq").limit(500),
);
