import { describe, expect, test } from "vitest";
import { ann, deliver } from "./rig/chats.ts";
import { isCommit, startProxy } from "./rig/proxy.ts";
import { eventually, useRigs } from "./rig/suite.ts";

const { rigOn } = useRigs();

const TRAIL = ["asked", "answered", "step-completed", "step-completed"];

/** A bot that does not hear the answer to the next commit of a transaction in which it sent `marker`. */
async function deafBot() {
  const rig = await rigOn("postgres");
  let marker: string | undefined;
  const proxy = await startProxy(rig.databaseUrl, () => {
    let transaction = "";
    return (sent) => {
      transaction += sent;
      if (!isCommit(sent)) return false;
      const isMarked = marker !== undefined && transaction.includes(marker);
      transaction = "";
      if (isMarked) marker = undefined;
      return isMarked;
    };
  });
  const bot = await rig.start({ DATABASE_URL: proxy.url });
  void bot.exited.then(proxy.close);
  const loseCommitOf = (text: string) => {
    marker = text;
  };
  return { ...rig, bot, loseCommitOf, lostAnswers: proxy.lostAnswers };
}

describe.concurrent("when a commit goes through and its answer is lost", () => {
  test.for([
    ["starts the run", '"requester"'],
    ["asks the question", '"type":"wait"'],
    ["begins a step", '"type":"step","name":"charge"'],
    ["records a step's result", '"type":"result","name":"charge"'],
    ["ends the run", "Finished job1"],
  ] as const)("the flow does everything once if it was the commit that %s", async ([, marker]) => {
    const { bot, chats, loseCommitOf, lostAnswers, approve, endsWith, entriesOf, notices, list } = await deafBot();
    loseCommitOf(marker);
    await approve(bot, "job1");
    await endsWith("job1", "Finished");
    expect(await bot.kill("SIGTERM")).toBe(0);

    expect(lostAnswers()).toBe(1);
    expect(chats.texts("job1")).toEqual([expect.stringContaining("Ann chose “Approve”"), expect.any(String)]);
    expect([...entriesOf("job1", "charge"), ...entriesOf("job1", "ship")]).toHaveLength(2);
    expect(notices()).toEqual([]);
    expect((await list("audit")).map(({ event }) => event)).toEqual(TRAIL);
  });

  test("the clean-up runs if it was the commit that ends the run with a step's result", async () => {
    const { bot, chats, loseCommitOf, lostAnswers, entriesOf, list } = await deafBot();
    loseCommitOf("Lent job1");
    expect(await deliver(bot, chats.command("lend", "job1"))).toBe(200);
    await eventually(() => expect(entriesOf("job1", "revoke", "ended")).not.toEqual([]));
    await eventually(async () => expect(await list("runs")).toEqual([]));
    expect([lostAnswers(), entriesOf("job1", "grant").length, chats.texts("job1")]).toEqual([1, 1, ["Lent job1"]]);
  });

  test("a click is answered 503, and its redelivery changes nothing", async () => {
    const { bot, chats, loseCommitOf, order, endsWith, entriesOf, list } = await deafBot();
    const click = chats.click(await order(bot, "job1"), ann, "Approve");
    loseCommitOf('"status":"answered"');
    expect(await deliver(bot, click)).toBe(503);
    expect(await deliver(bot, click)).toBe(200);
    await endsWith("job1", "Finished");
    expect(entriesOf("job1", "charge")).toHaveLength(1);
    expect((await list("audit")).map(({ event }) => event)).toEqual(TRAIL);
  });

  test("the sender of a message whose handler never began is told", async () => {
    const { bot, chats, loseCommitOf, notices } = await deafBot();
    const message = chats.command("order", "job1");
    loseCommitOf('"kind":"message"');
    expect(await deliver(bot, message)).toBe(503);
    expect(await deliver(bot, message)).toBe(200);
    await eventually(() => expect(notices()).toEqual([expect.stringContaining("job1")]));
    expect(chats.about("job1")).toHaveLength(1);
  });

  test("a handler's cancellation stops the run and its question once", async () => {
    const { bot, chats, loseCommitOf, lostAnswers, order, list } = await deafBot();
    await order(bot, "job1");
    const [{ id } = { id: "" }] = await list("runs");
    loseCommitOf('"status":"cancelled"');
    expect(await deliver(bot, chats.command("withdraw", id, "19:job1"))).toBe(200);
    await eventually(async () => expect(await list("runs")).toEqual([]));
    expect(lostAnswers()).toBe(1);
    expect((await list("audit")).map(({ event }) => event)).toEqual(["asked", "cancelled", "run-cancelled"]);
    await eventually(() => expect(chats.openCards("job1")).toEqual([]));
    expect(chats.about("job1")).toHaveLength(1);
  });
});

test("a message is taken all the same if its connection breaks before the commit", async () => {
  const { start, databaseUrl, chats, endsWith, entriesOf } = await rigOn("postgres");
  const proxy = await startProxy(
    databaseUrl,
    () => (sent) => proxy.lostAnswers() === 0 && sent.includes('"kind":"message"'),
  );
  const bot = await start({ DATABASE_URL: proxy.url });
  void bot.exited.then(proxy.close);

  expect(await deliver(bot, chats.command("lookup", "job1"))).toBe(200);

  await endsWith("job1", "Found");
  expect([proxy.lostAnswers(), entriesOf("job1", "lookup").length]).toEqual([1, 1]);
});
