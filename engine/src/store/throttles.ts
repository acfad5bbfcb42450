import type { Transaction } from "./database.ts";
import { type Arg, command, queryOne } from "./query.ts";
import type { ThrottleRow } from "./tables.ts";

export const find = queryOne((db, arg: Arg<{ tenant: string }>) =>
  db.selectFrom("throttles").selectAll().where("tenant", "=", arg("tenant")),
);

/** Every change starts here, so that instances share one rate. */
export async function lock(tx: Transaction, tenant: string): Promise<ThrottleRow | undefined> {
  await tx.lock(`throttle:${tenant}`);
  return find(tx, { tenant });
}

export const save = command((db, arg: Arg<ThrottleRow>) =>
  db
    .insertInto("throttles")
    .values(arg.all(["tenant", "per_minute", "spent_until", "slowed_at", "ends_at"]))
    .onConflict((conflict) =>
      conflict.column("tenant").doUpdateSet((eb) => ({
        per_minute: eb.ref("excluded.per_minute"),
        spent_until: eb.ref("excluded.spent_until"),
        slowed_at: eb.ref("excluded.slowed_at"),
        ends_at: eb.ref("excluded.ends_at"),
      })),
    ),
);
