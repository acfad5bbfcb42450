// An instance that was taken for dead may still be at work while its leases are freed.
import { expect, test, vi } from "vitest";
import * as instances from "#engine/store/instances.ts";
import * as sendQueues from "#engine/store/send-queues.ts";
import { ana, botOf, start } from "../support/teams.tsx";
import { useUnpolledDatabases } from "./rig/unpolled.ts";

const withoutPolling = useUnpolledDatabases();

/** The instance "other" is not on the list, and has the posts "1" and "2" to send. */
async function withUnlistedSender() {
  const bot = botOf(async ({ thread }) => [await thread.post("1"), await thread.post("2")]);
  const teams = await start(bot, await withoutPolling());
  const chat = teams.personalChat(ana);
  const { runtime } = teams.app;
  const { db } = runtime.kernel;
  await db.transaction((tx) => sendQueues.join(tx, { id: chat.id, owner: "other" }));
  await chat.say("go");
  const select = (sql: string) => db.read((tx) => tx.rows({ sql }, []));
  return { teams, chat, runtime, db, select };
}

test("the post that it goes on to is marked as one that may have arrived", async () => {
  const { teams, chat, runtime, db, select } = await withUnlistedSender();

  const { recovering } = await db.transaction(async (tx) => {
    await sendQueues.lock(tx, chat.id);
    await tx.script("update messages set activity_id = 'posted', body = null, due_at = null where position = 1");
    const recovering = runtime.catchUp();
    await expect.poll(() => select("select 1 from pg_locks where not granted")).not.toEqual([]);
    return { recovering };
  });
  await recovering;
  await teams.settle();

  expect(await select("select uncertain from messages order by position")).toEqual([
    { uncertain: 0 },
    { uncertain: 1 },
  ]);
});

test("it keeps what it still has once it is back on the list", async () => {
  const { runtime, db, select } = await withUnlistedSender();
  const { read } = db;
  vi.spyOn(db, "read").mockImplementationOnce(async (work) => {
    const found = await read(work);
    await db.transaction((tx) => instances.beat(tx, { id: "other", pid: 1 }));
    return found;
  });

  await runtime.catchUp();

  expect(await select("select owner from send_queues")).toEqual([{ owner: "other" }]);
});
