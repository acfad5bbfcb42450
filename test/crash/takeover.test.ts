import { describe, expect, test } from "vitest";
import { ann, deliver } from "./rig/chats.ts";
import { DATABASES, eventually, useRigs } from "./rig/suite.ts";

const { rigOn } = useRigs();

describe.concurrent.each(DATABASES)("after kill -9 on %s", (database) => {
  async function twoInstances() {
    const rig = await rigOn(database);
    const [doomed, heir] = await Promise.all([rig.start(), rig.start()]);
    return { ...rig, doomed, heir };
  }

  test("another instance reports a cut-short step and handler, and retries an idempotent step", async ({
    annotate,
  }) => {
    const { doomed, heir, stallIn, entriesOf, endsWith, notices } = await twoInstances();
    await stallIn(doomed, "job1", "charge");
    await stallIn(doomed, "job2", "lookup");
    const release = await stallIn(doomed, "job3", "ship");
    await doomed.kill();
    const killedAt = Date.now();
    release();

    await endsWith("job1", "Abandoned");
    await endsWith("job2", "I was interrupted while handling");
    await endsWith("job3", "Finished");
    await annotate(`Taken over in ${Date.now() - killedAt} ms`);
    expect(entriesOf("job1", "charge")).toHaveLength(1);
    expect(entriesOf("job1", "ship")).toEqual([]);
    expect(entriesOf("job2", "lookup")).toHaveLength(1);
    expect(entriesOf("job3", "charge")).toHaveLength(1);
    const [first, second] = entriesOf("job3", "ship");
    expect(second).toEqual({ ...first, pid: heir.pid, at: expect.any(Number) });
    expect(notices().sort()).toEqual([
      expect.stringMatching(/during “charge”.*needs checking/),
      expect.stringMatching(/while handling.*job2/),
    ]);
  });

  test("another instance sends what was still unsent", async () => {
    const { doomed, chats, cardOf } = await twoInstances();
    chats.fault = () => ({ status: 503, delayMs: 15_000 });
    await deliver(doomed, chats.command("order", "job1"));
    await eventually(() => expect(chats.everSent("job1")).toHaveLength(1));
    await doomed.kill();
    chats.fault = () => undefined;
    await cardOf("job1");
    expect(chats.about("job1")).toHaveLength(1);
  });

  test("a card that was clicked before its post had been confirmed shows the decision", async () => {
    const { doomed, heir, chats, order, endsWith } = await twoInstances();
    chats.fault = () => ({ delayMs: 15_000 });
    const card = await order(doomed, "job1");
    chats.fault = () => undefined;
    expect(await deliver(heir, chats.click(card, ann, "Approve"))).toBe(200);
    await doomed.kill();
    await endsWith("job1", "Finished");
    expect(chats.openCards("job1")).toEqual([]);
  });

  test("a process that starts later takes the answer to a card of the dead one", async () => {
    const { start, chats, order, endsWith, entriesOf } = await rigOn(database);
    const doomed = await start();
    const card = await order(doomed, "job1");
    await doomed.kill();
    expect(await deliver(await start(), chats.click(card, ann, "Approve"))).toBe(200);
    await endsWith("job1", "Finished");
    expect(entriesOf("job1", "charge")).toHaveLength(1);
  });
});

test.concurrent("a frozen instance that wakes after a takeover writes nothing more for the work that it lost", async () => {
  const { start, chats, stallIn, entriesOf, endsWith, approve, list } = await rigOn("postgres");
  const [frozen] = await Promise.all([start(), start()]);
  const releases = [await stallIn(frozen, "job1", "charge"), await stallIn(frozen, "job2", "lookup")];
  frozen.signal("SIGSTOP");
  await endsWith("job1", "Abandoned");
  await endsWith("job2", "I was interrupted while handling");
  const shown = () => ["job1", "job2"].map((job) => chats.texts(job));
  const [before, auditBefore] = [shown(), await list("audit")];

  for (const release of releases) release();
  frozen.signal("SIGCONT");
  await eventually(() => expect(entriesOf("job1", "charge", "ended")).toHaveLength(1));
  await eventually(() => expect(entriesOf("job2", "lookup", "ended")).toHaveLength(1));
  // It serves new requests, and its drain flushes whatever it still meant to do.
  await approve(frozen, "job3");
  await endsWith("job3", "Finished");
  expect(await frozen.kill("SIGTERM")).toBe(0);

  expect(shown()).toEqual(before);
  expect(entriesOf("job1", "ship")).toEqual([]);
  expect((await list("audit")).filter(({ conversation }) => conversation !== "19:job3")).toEqual(auditBefore);
});

test.concurrent("a step that blocks the event loop until its instance is taken for dead keeps its result", async () => {
  const { start, chats, ledger, entriesOf, endsWith, list } = await rigOn("postgres");
  const [blocked] = await Promise.all([start(), start()]);
  const release = ledger.hold("job1", "charge");
  const delivered = deliver(blocked, chats.command("block", "job1"));
  await eventually(() => expect(chats.allTexts().join()).toMatch(/interrupted during “charge”.*flow has stopped/));
  expect(await list("runs")).toMatchObject([{ status: "failed", step: "charge" }]);

  release();
  await delivered;
  await endsWith("job1", `Charged job1 in process ${blocked.pid}`);
  expect(chats.allTexts()).toContainEqual(expect.stringContaining("“charge” did finish after all"));
  expect(entriesOf("job1", "charge")).toHaveLength(1);
  expect(await list("runs")).toEqual([]);
});
