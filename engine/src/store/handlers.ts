import { type Arg, change, command, query, queryOne } from "./query.ts";
import type { HandlerRow } from "./tables.ts";

export const add = command((db, arg: Arg<Omit<HandlerRow, "commits">>) =>
  db.insertInto("handlers").values({ ...arg.all(["id", "conversation", "received", "owner"]), commits: 0 }),
);

/** Changes nothing if the handler has been given up on, or has made this commit before. */
export const advance = change(
  (db, arg: Arg<Pick<HandlerRow, "id" | "commits">>) =>
    db
      .updateTable("handlers")
      .set({ commits: arg("commits") })
      .where("id", "=", arg("id"))
      .where("commits", "<", arg("commits")),
  { usualCount: 1 },
);

/** Changes nothing if someone else has closed it already. */
export const close = change((db, arg: Arg<{ id: string }>) => db.deleteFrom("handlers").where("id", "=", arg("id")), {
  usualCount: 1,
});

export const find = queryOne((db, arg: Arg<{ id: string }>) =>
  db.selectFrom("handlers").select(["received", "conversation"]).where("id", "=", arg("id")),
);

export const leased = query((db) => db.selectFrom("handlers").select(["id", "owner"]));
