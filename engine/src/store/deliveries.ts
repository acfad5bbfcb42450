import type { Kysely } from "kysely";
import { type Arg, query, queryOne } from "./query.ts";
import type { MessageRow, Tables } from "./tables.ts";

const COLUMNS = ["id", "activity_id", "due_at", "failures", "failing_since", "uncertain", "updated_at"] as const;

/** How far the outbox has got with a message. */
export type DeliveryRow = Pick<MessageRow, (typeof COLUMNS)[number]>;

const deliveries = (db: Kysely<Tables>) => db.selectFrom("messages").select(COLUMNS);

export const find = queryOne((db, arg: Arg<{ id: string }>) => deliveries(db).where("id", "=", arg("id")));

export const unsentOfRun = query((db, arg: Arg<{ id: string }>) =>
  deliveries(db).where("due_at", "is not", null).where("run_id", "=", arg("id")).orderBy("id"),
);
