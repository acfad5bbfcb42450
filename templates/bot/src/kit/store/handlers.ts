import { change, command, query, queryOne } from "./query.ts";
import type { HandlerRow } from "./tables.ts";

export const add = command((db, handler: Omit<HandlerRow, "commits">) =>
  db.insertInto("handlers").values({ ...handler, commits: 0 }),
);

/** Changes nothing if the handler has been given up on, or has made this commit before. */
export const advance = change((db, { id, commits }: Pick<HandlerRow, "id" | "commits">) =>
  db.updateTable("handlers").set({ commits }).where("id", "=", id).where("commits", "<", commits),
);

/** Changes nothing if someone else has closed it already. */
export const close = change((db, { id }: { id: string }) => db.deleteFrom("handlers").where("id", "=", id));

export const find = queryOne((db, { id }: { id: string }) =>
  db.selectFrom("handlers").select(["received", "conversation"]).where("id", "=", id),
);

export const inHand = query((db, _: object) => db.selectFrom("handlers").select(["id", "owner"]));
