import { expect, test } from "vitest";
import { ana, botOf, start, stopPolling } from "../../../test/support/teams.tsx";
import * as instances from "../store/instances.ts";

test("an instance that was struck off while it was frozen is back on the list before it takes a lease", async () => {
  const clock = stopPolling();
  const listed: string[] = [];
  const bot = botOf(({ step }) =>
    step("look", async () => {
      for (const { id } of await db.read((tx) => instances.all(tx, {}))) listed.push(id);
    }),
  );
  const teams = await start(bot);
  const { db, worker } = teams.app.runtime.kernel;
  await db.transaction((tx) => tx.script("delete from instances"));

  clock.mockReturnValue(11_000);
  await teams.personalChat(ana).say("go");

  expect(listed).toEqual([worker.id]);
});

test("an instance that has beaten since it was found silent is not struck off", async () => {
  const { db } = (await start(botOf(() => {}))).app.runtime.kernel;
  const other = { id: "other", pid: process.pid };

  const listed = await db.transaction(async (tx) => {
    await instances.beat(tx, other);
    await instances.beat(tx, other);
    await instances.remove(tx, { id: other.id, beats: 0 });
    return instances.all(tx, {});
  });

  expect(listed).toContainEqual({ ...other, beats: 1 });
});
