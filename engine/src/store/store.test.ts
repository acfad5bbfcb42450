import { expect, onTestFinished, test, vi } from "vitest";
import { defineBot } from "#kit";
import { start } from "../../../test/support/teams.tsx";
import { migrate, openDatabase, SCHEMA_VERSION, schemaVersionOf } from "./index.ts";
import { type Arg, command, queryOne } from "./query.ts";
import * as receipts from "./receipts.ts";
import * as state from "./state.ts";

const put = (tx, name) => state.write(tx, { holder: "test", name, stored: { value: name } });

test("a transaction that fails takes nothing with it but its own work", async () => {
  const { db } = (await start(defineBot())).app.runtime.kernel;
  const committed: string[] = [];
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

  const [row] = await db.transaction((tx) => tx.rows({ sql }, []));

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
  const record = queryOne((db, arg: Arg<{ version: number }>) =>
    db
      .insertInto("schema_version")
      .values(arg.all(["version"]))
      .returning("version"),
  );

  await expect(db.transaction((tx) => record(tx, { version: SCHEMA_VERSION }))).rejects.toThrow(/unique/i);

  expect(await db.transaction((tx) => record(tx, { version: 99 }))).toEqual({ version: 99 });
});

const get = async (tx, name) => (await state.read(tx, { holder: "test", name }))?.stored.value;

async function open(onCallbackError?) {
  const db = await openDatabase((await start(defineBot())).settings, onCallbackError);
  onTestFinished(() => db.close());
  return db;
}

/** Holds up work until `open` is called. */
function gate() {
  let open: (value?: unknown) => void = () => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

test("a callback that throws or rejects is reported, and harms no commit and no other callback", async () => {
  const reported: string[] = [];
  const called: string[] = [];
  const db = await open((error) => reported.push(error.message));
  const writing = (name) =>
    db.transaction(async (tx) => {
      await put(tx, name);
      tx.afterCommit(() => {
        throw new Error(`${name} threw`);
      });
      tx.afterCommit(() => Promise.reject(new Error(`${name} rejected`)));
      tx.afterCommit(() => called.push(name));
      return name;
    });

  expect(await Promise.all(["a", "b"].map(writing))).toEqual(["a", "b"]);

  expect(await db.transaction(async (tx) => [await get(tx, "a"), await get(tx, "b")])).toEqual(["a", "b"]);
  expect(called.sort()).toEqual(["a", "b"]);
  expect(reported.sort()).toEqual(["a rejected", "a threw", "b rejected", "b threw"]);
});

test("a callback's error goes to the bot's log, or to standard error where there is no log", async () => {
  const { kernel } = (await start(defineBot())).app.runtime;
  const logged = vi.spyOn(kernel.log, "error").mockImplementation(() => {});
  const printed = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => void vi.restoreAllMocks());
  const err = new Error("broken");
  const fail = () => {
    throw err;
  };

  for (const db of [kernel.db, await open()]) await db.transaction(async (tx) => tx.afterCommit(fail));

  expect(logged.mock.calls).toEqual([[{ err }, "a callback failed after its commit"]]);
  expect(printed.mock.calls).toEqual([[expect.any(String), err]]);
});

test("a read refuses a callback, which would never run", async () => {
  const db = await open();

  await expect(db.read(async (tx) => tx.afterCommit(() => {}))).rejects.toThrow("Use a transaction");
});

test("a read sees every committed write and no other, however long a transaction or a read takes", async () => {
  const db = await open();
  const resumed = gate();
  const slowRead = db.read(async (tx) => {
    await get(tx, "c");
    await resumed.opened;
    return [await get(tx, "a"), await get(tx, "b"), await get(tx, "c")];
  });
  const seen = () => db.read(async (tx) => [await get(tx, "a"), await get(tx, "b"), await get(tx, "c")]);
  async function whileWriting(name, look, end = () => {}) {
    const [written, looked] = [gate(), gate()];
    const writing = db.transaction(async (tx) => {
      await put(tx, name);
      written.open();
      await looked.opened;
      end();
    });
    await written.opened;
    const result = await look().finally(looked.open);
    await writing.catch(() => {});
    return result;
  }
  const undo = () => {
    throw new Error("undo");
  };
  const resume = () => {
    resumed.open();
    return slowRead;
  };

  expect(await whileWriting("a", seen)).toEqual([undefined, undefined, undefined]);
  expect(await whileWriting("b", seen, undo)).toEqual(["a", undefined, undefined]);
  expect(await whileWriting("c", resume)).toEqual(["a", undefined, undefined]);
  expect(await seen()).toEqual(["a", undefined, "c"]);
});

test("a query takes its arguments in any order, ignores others, and refuses a call that omits one", async () => {
  const db = await open();
  const write = (args) => db.transaction((tx) => state.write(tx, args));

  await expect(write({ holder: "test", name: "a" })).rejects.toThrow('The argument "stored" is missing');
  await write({ other: 1, stored: { value: 1 }, name: "a", holder: "test" });
  await write({ holder: "test", name: "b", stored: { value: 2 } });

  expect(await db.read(async (tx) => [await get(tx, "a"), await get(tx, "b")])).toEqual([1, 2]);
});

test("a column is parsed if its table declares it JSON, whatever a result calls it", async () => {
  const db = await open();
  await db.transaction(async (tx) => {
    await tx.script("delete from state");
    await put(tx, "[1]");
    await tx.script("create table notes (stored text); insert into notes values ('[2]')");
  });
  const one = (build) => db.transaction((tx) => queryOne(build)(tx, {}));
  const json = { value: "[1]" };
  const inner = (q) => q.selectFrom("state").select("stored as x");

  expect(await one((q) => q.selectFrom("state").select(["stored as x", "name as stored"]))).toEqual({
    x: json,
    stored: "[1]",
  });
  expect(await one((q) => q.selectFrom("notes").selectAll())).toEqual({ stored: "[2]" });
  expect(await one((q) => q.selectFrom(["state as s", "notes"]).select(["s.stored as x", "notes.stored"]))).toEqual({
    x: json,
    stored: "[2]",
  });
  expect(await one((q) => q.selectFrom(inner(q).as("t")).selectAll("t"))).toEqual({ x: json });
  expect(await one((q) => q.with("t", inner).selectFrom("t").select("x"))).toEqual({ x: json });
  expect(await one((q) => q.selectNoFrom(inner(q).as("y")))).toEqual({ y: json });
  expect(await one((q) => q.selectFrom("state").select(q.fn.countAll().as("stored")))).toEqual({ stored: 1 });
  expect(await one((q) => q.deleteFrom("state").returning("stored"))).toEqual({ stored: json });
});

test("a query that computes a result from a JSON column is refused", async () => {
  const db = await open();
  const build = (db) => db.selectFrom("runs").select(db.fn.coalesce("outcome", "launch").as("either"));

  await expect(db.transaction(async (tx) => command(build)(tx, {}))).rejects.toThrow('the JSON column "outcome"');
});

test("work that meets an unusual result acts on that one, beside work that meets the usual", async () => {
  const db = await open();
  const called: string[] = [];
  const once = (id, name) =>
    db.transaction(async (tx) => {
      if (!(await receipts.add(tx, { id, at: 0 }))) return "repeated";
      if (name === "throws") throw new Error("Only a repeat may come here.");
      await put(tx, name);
      tx.afterCommit(() => called.push(name));
      return "new";
    });
  await once("old", "a");

  const results = await Promise.all([
    once("old", "b"),
    once("old", "throws"),
    once("x", "c"),
    once("y", "d"),
    once("y", "d"),
  ]);

  expect([...results.slice(0, 3), ...results.slice(3).sort()]).toEqual([
    "repeated",
    "repeated",
    "new",
    "new",
    "repeated",
  ]);
  expect(called.sort()).toEqual(["a", "c", "d"]);
  expect(await db.read((tx) => Promise.all(["b", "c", "d"].map((name) => get(tx, name))))).toEqual([
    undefined,
    "c",
    "d",
  ]);
});

test("a write that the database refuses fails its own transaction alone, and so does a read", async () => {
  const db = await open();
  const record = command((db, arg: Arg<{ version: number }>) =>
    db.insertInto("schema_version").values(arg.all(["version"])),
  );
  const writing = (name, version) =>
    db.transaction(async (tx) => {
      await put(tx, name);
      await record(tx, { version });
    });

  const written = await Promise.allSettled([writing("a", 98), writing("b", SCHEMA_VERSION), writing("c", 99)]);
  const read = await Promise.allSettled([
    db.read((tx) => get(tx, "a")),
    db.read((tx) => tx.rows({ sql: "select * from missing" }, [])),
    db.read((tx) => get(tx, "b")),
  ]);

  const refusal = (pattern) => ({ reason: { message: expect.stringMatching(pattern) } });
  expect(written).toMatchObject([{ status: "fulfilled" }, refusal(/^(UNIQUE|duplicate)/), { status: "fulfilled" }]);
  expect(read).toMatchObject([{ value: "a" }, refusal(/missing/), { status: "fulfilled", value: undefined }]);
});

test("a result that a transaction does not wait for comes after its commit, as of its place in the work", async () => {
  const db = await open();
  const seen: unknown[] = [];
  const writing = (value) =>
    db.transaction(async (tx) => {
      const key = { holder: "test", name: "a" };
      await tx.lock("a");
      await tx.afterCommitWith(state.read(tx, key), (row) => seen.push(row?.stored.value));
      await state.write(tx, { ...key, stored: { value } });
    });

  await Promise.all([1, 2, 3].map(writing));

  expect(seen).toEqual([undefined, 1, 2]);
});

test("each transaction is an object of its own, so that what is kept under one does not pile up", async () => {
  const db = await open();

  const [one, other] = await Promise.all([1, 2].map(() => db.transaction(async (tx) => tx)));

  expect(one).not.toBe(other);
});
