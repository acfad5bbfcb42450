import { expect, test } from "vitest";
import { defineBot } from "#kit";
import { migrate, openDatabase, SCHEMA_VERSION, schemaVersionOf } from "#kit/store/index.ts";
import { queryOne } from "#kit/store/query.ts";
import * as state from "#kit/store/state.ts";
import { start } from "../../support/teams.tsx";

const put = (tx, name) => state.write(tx, { holder: "test", name, stored: { value: name } });

test("a transaction that fails takes nothing with it but its own work", async () => {
  const { db } = (await start(defineBot())).app.runtime.kernel;
  const committed = [];
  const writing = (name) =>
    db.transaction(async (tx) => {
      await put(tx, name);
      tx.afterCommit(() => committed.push(name));
      if (name === "b") throw new Error("changed my mind");
    });

  const results = await Promise.allSettled(["a", "b", "c"].map(writing));

  expect(results.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
  expect(committed.sort()).toEqual(["a", "c"]);
  const stored = await Promise.all(
    ["a", "b", "c"].map((name) => db.transaction((tx) => state.read(tx, { holder: "test", name }))),
  );
  expect(stored.map((row) => row?.stored.value)).toEqual(["a", undefined, "c"]);
});

test("a commit is flushed to disk before it is reported", async () => {
  const { db } = (await start(defineBot())).app.runtime.kernel;
  const [sql, durable] = db.dialect === "sqlite" ? ["pragma synchronous", 2] : ["show synchronous_commit", "on"];

  const [row] = await db.transaction((tx) => tx.rows({ name: "durability", sql }, []));

  expect(Object.values(row)).toEqual([durable]);
});

test("migrating again changes nothing, and a newer schema is refused", async () => {
  const db = await openDatabase((await start(defineBot())).settings);
  await migrate(db);
  expect(await schemaVersionOf(db)).toBe(SCHEMA_VERSION);

  await db.transaction((tx) => tx.script(`insert into schema_version values (${SCHEMA_VERSION + 1})`));

  await expect(migrate(db)).rejects.toThrow("Run the newer build");
  await db.close();
});

test("a statement that has failed runs with its new values the next time", async () => {
  const { db } = (await start(defineBot())).app.runtime.kernel;
  const record = queryOne((db, row) => db.insertInto("schema_version").values(row).returning("version"));

  await expect(db.transaction((tx) => record(tx, { version: SCHEMA_VERSION }))).rejects.toThrow(/unique/i);

  expect(await db.transaction((tx) => record(tx, { version: 99 }))).toEqual({ version: 99 });
});
