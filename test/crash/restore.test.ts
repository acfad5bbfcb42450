import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { dumpAndRestore, startPostgres } from "../support/postgres.ts";
import { ann, deliver } from "./rig/chats.ts";
import { eventually, useRigs } from "./rig/suite.ts";

const { rigOn, postgres } = useRigs();

/** Each makes a copy of the database at `url`, and returns the copy's. */
const COPIES = {
  async "a dump that is loaded into a new database"(url: string, folder: string) {
    const copy = await postgres().createDatabase();
    await dumpAndRestore(url, copy, join(folder, "dump"));
    return copy;
  },
  async "a dump that is loaded over the same database"(url: string, folder: string) {
    await dumpAndRestore(url, url, join(folder, "dump"));
    return url;
  },
  async "a base backup that is started on another port"(url: string) {
    const server = await startPostgres({ backupOf: url });
    onTestFinished(server.stop);
    return new URL(new URL(url).pathname, server.url).href;
  },
};

test.for(Object.entries(COPIES))("%s is noticed, and its runs are held until they are released", async ([, copy]) => {
  const { start, chats, folder, databaseUrl, operator, order, endsWith, entriesOf } = await rigOn("postgres");
  const original = await start();
  const card = await order(original, "job1");
  await original.kill("SIGTERM");
  const DATABASE_URL = await copy(databaseUrl, folder);

  const bot = await start({ DATABASE_URL });
  await eventually(() => expect(chats.allTexts()).toContainEqual(expect.stringContaining("restored from a backup")));
  expect(await deliver(bot, chats.click(card, ann, "Approve"))).toBe(200);
  await eventually(() => expect(chats.openCards("job1")).toEqual([]));
  expect(JSON.parse(await operator(["runs"], DATABASE_URL))).toMatchObject({ flow: "order", status: "held" });
  expect(entriesOf("job1", "charge")).toEqual([]);

  expect(await operator(["release", "--all"], DATABASE_URL)).toContain("released: 1");
  await endsWith("job1", "Finished job1 after Ann chose Approve");
  expect(entriesOf("job1", "charge")).toHaveLength(1);
  await bot.kill();
});

test("a restart of the bot and of PostgreSQL is not taken for a restore", async () => {
  const { start, chats, order, endsWith, list } = await rigOn("postgres");
  const before = await start();
  const card = await order(before, "job1");
  await before.kill("SIGTERM");
  await postgres().down();
  await postgres().up();

  expect(await deliver(await start(), chats.click(card, ann, "Approve"))).toBe(200);
  await endsWith("job1", "Finished");
  expect((await list("audit")).map(({ event }) => event)).not.toContain("restored");
});
