import { type Arg, command, query } from "./query.ts";
import type { AuditRow } from "./tables.ts";

export const append = command((db, arg: Arg<AuditRow>) =>
  db.insertInto("audit").values(arg.all(["at", "event", "run_id", "request_id", "conversation", "actor", "detail"])),
);

export const page = query((db, arg: Arg<{ after: number; since: number }>) =>
  db
    .selectFrom("audit")
    .selectAll()
    .where("seq", ">", arg("after"))
    .where("at", ">=", arg("since"))
    .orderBy("seq")
    .limit(500),
);
