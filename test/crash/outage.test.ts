import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { openDatabase } from "#engine/store/index.ts";
import { ann, deliver } from "./rig/chats.ts";
import { eventually, useRigs } from "./rig/suite.ts";

const { rigOn, postgres } = useRigs();

/** Longer than an instance may be silent before it is taken for dead. */
const LONG_MS = 13_000;

test("answers 503 while PostgreSQL is down, and afterwards goes on with nothing reported as interrupted", async () => {
  const { start, chats, order, stallIn, endsWith, entriesOf, notices } = await rigOn("postgres");
  const [one, other] = await Promise.all([start(), start()]);
  const click = chats.click(await order(one, "job1"), ann, "Approve");
  const endedMeanwhile = [await stallIn(one, "job2", "charge"), await stallIn(other, "job3", "lookup")];
  const endAfterwards = await stallIn(other, "job4", "charge");

  await postgres().down();
  try {
    for (const release of endedMeanwhile) release();
    expect(await deliver(one, click)).toBe(503);
    expect(await deliver(other, chats.command("order", "job5"))).toBe(503);
    expect((await fetch(`${one.url}/readyz`)).status).toBe(503);
    expect((await fetch(`${one.url}/healthz`)).status).toBe(200);
    await sleep(LONG_MS);
  } finally {
    await postgres().up();
  }

  await eventually(async () => expect(await deliver(other, click)).toBe(200));
  await endsWith("job1", "Finished");
  await endsWith("job2", "Finished");
  await endsWith("job3", "Found");
  await sleep(3000);
  endAfterwards();
  await endsWith("job4", "Finished");
  for (const job of ["job1", "job2", "job4"]) expect(entriesOf(job, "charge")).toHaveLength(1);
  expect(chats.about("job5")).toEqual([]);
  expect(notices()).toEqual([]);
});

test.concurrent("an instance whose connections all wait for a lock is not taken for dead", async () => {
  const { start, chats, databaseUrl, order, stallIn, endsWith, notices } = await rigOn("postgres");
  const [busy] = await Promise.all([start(), start()]);
  const card = await order(busy, "job1");
  const release = await stallIn(busy, "job2", "charge");

  const db = await openDatabase({ database: { dialect: "postgres", url: databaseUrl } });
  await db.transaction(async (tx) => {
    await tx.script("select from conversations where id = '19:job1' for update");
    for (const until = Date.now() + 2 * LONG_MS; Date.now() < until; await tx.script("select pg_sleep(0.05)")) {
      void deliver(busy, chats.command("lookup", "job3", card.conversation));
    }
  });
  await db.close();

  release();
  await eventually(() => expect(chats.texts("job2")).toHaveLength(2));
  expect(notices()).toEqual([]);
  await endsWith("job2", "Finished");
});

test.concurrent("answers 503 while another program holds SQLite's write lock, and takes the click afterwards", async () => {
  const { start, chats, databaseUrl, order, endsWith, notices } = await rigOn("sqlite");
  const bot = await start();
  const click = chats.click(await order(bot, "job1"), ann, "Approve");

  const db = await openDatabase({ database: { dialect: "sqlite", path: databaseUrl.slice("file:".length) } });
  await db.transaction(() => eventually(async () => expect(await deliver(bot, click)).toBe(503)));
  await db.close();

  expect(await deliver(bot, click)).toBe(200);
  await endsWith("job1", "Finished");
  expect(notices()).toEqual([]);
});
