import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { openDatabase } from "#engine/store/index.ts";
import * as state from "#engine/store/state.ts";
import { type AskOptions, ana, ask, ben, botOf, cy, operator, start, YesNo } from "../support/teams.tsx";
import { useUnpolledDatabases } from "./rig/unpolled.ts";

const withoutPolling = useUnpolledDatabases();

test.for<[string, AskOptions]>([
  ["settles a request", { approvers: [ben] }],
  ["is one vote of two", { approvers: [ben, cy], needed: 2 }],
  ["is refused", { approvers: [cy] }],
  ["could have been handed on", { approvers: [ben, cy], handOn: true }],
  ["comes from a card of the approver's own", { approvers: [ben, cy], askIn: "each" }],
  ["comes from such a card, which could have been handed on", { approvers: [ben, cy], askIn: "each", handOn: true }],
])("a click that %s is acknowledged within three round trips", async ([, options]) => {
  const { teams, chat } = await ask(options, <YesNo />, await withoutPolling());
  await chat.say("go");
  const { runtime } = teams.app;
  const sent = vi.spyOn(pg.Client.prototype, "query");
  const receive = runtime.receive.bind(runtime);
  let roundTrips = 0;
  vi.spyOn(runtime, "receive").mockImplementation((incoming) => {
    sent.mockClear();
    return receive(incoming).finally(() => {
      roundTrips = sent.mock.calls.length;
    });
  });

  await (options.askIn ? teams.personalChat(ben) : chat).lastCard.click("Approve", { as: ben });

  expect(roundTrips).toBeOneOf([2, 3]);
});

test("transactions that read nothing share a commit, and one that waits for a lock holds up no other", async () => {
  const database = { dialect: "postgres", url: (await withoutPolling()).env.DATABASE_URL } as const;
  await start(
    botOf(() => {}),
    { env: { DATABASE_URL: database.url } },
  );
  const db = await openDatabase({ database });
  onTestFinished(() => db.close());
  const put = (name: string) =>
    db.transaction(async (tx) => {
      await tx.lock(name);
      await state.write(tx, { holder: "test", name, stored: { value: 1 } });
    });
  const commits = () =>
    db.read((tx) => tx.rows({ sql: "select distinct xmin::text from state where holder = 'test'" }, []));

  await Promise.all(Array.from({ length: 20 }, (_, index) => put(`key ${index}`)));
  expect(await commits()).toHaveLength(1);

  // Its characters would end an element of an array.
  const key = 'a "quoted", {braced} \\ key';
  const order: string[] = [];
  const { blocked } = await db.transaction(async (tx) => {
    await tx.lock(key);
    await state.read(tx, { holder: "test", name: key });
    const blocked = put(key).then(() => order.push("blocked"));
    await put("free").then(() => order.push("free"));
    return { blocked };
  });
  await blocked;
  expect(order).toEqual(["free", "blocked"]);
});

test("an event that reaches another instance wakes a run that is busy with a step", async () => {
  const options = await withoutPolling();
  const [stalled, ids, heard] = [Promise.withResolvers<void>(), [] as string[], [] as unknown[]];
  const bot = botOf(async ({ runId, step, waitFor }) => {
    const slow = step("slow", () => {
      ids.push(runId);
      return stalled.promise;
    });
    const event = await waitFor("news", z.string());
    await step("note", () => heard.push(event));
    await slow;
  });
  const [one, other] = [await start(bot, options), await start(bot, options)];
  const saying = one.personalChat(ana).say("go");
  await expect.poll(() => ids).toHaveLength(1);

  await other.app.signal(ids[0], "news", "hello");

  await expect.poll(() => heard).toEqual([{ status: "received", value: "hello" }]);
  stalled.resolve();
  await saying;
});

test("what an operator causes is taken up at once", async () => {
  const [ids, cleaned] = [[] as string[], [] as string[]];
  const bot = botOf(async ({ runId, thread, onExit }) => {
    ids.push(runId);
    onExit("clean", () => cleaned.push(runId));
    await thread.awaitChoice(<YesNo />, { name: "question" });
  });
  const teams = await start(bot, await withoutPolling());
  const chat = teams.personalChat(ana);
  await chat.say("go");

  await operator(teams, "cancel", ids[0]);

  await expect.poll(() => cleaned).toEqual([ids[0]]);
  await expect.poll(() => chat.messages.at(-1)?.text).toContain("cancelled");
});
