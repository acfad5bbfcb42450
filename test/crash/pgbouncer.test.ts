import { describe, expect, test } from "vitest";
import { startPgBouncer } from "../support/postgres.ts";
import { deliver } from "./rig/chats.ts";
import { eventually, useRigs } from "./rig/suite.ts";

const { rigOn } = useRigs();

describe.concurrent.for(["session", "transaction"] as const)("behind PgBouncer with %s pooling", (mode) => {
  async function twoInstances(onTestFinished) {
    const rig = await rigOn("postgres");
    const pooler = await startPgBouncer(rig.databaseUrl, mode);
    onTestFinished(() => pooler.stop());
    const start = () => rig.start({ DATABASE_URL: pooler.url });
    return { ...rig, pooler, bots: await Promise.all([start(), start()]) };
  }

  test("two instances migrate, and carry out each approval once", async ({ onTestFinished }) => {
    const { bots, pooler, approve, endsWith, entriesOf, notices, operator } = await twoInstances(onTestFinished);
    const jobs = Array.from({ length: 30 }, (_, index) => `job${index + 10}`);

    await Promise.all(jobs.map((job, index) => approve(bots[index % 2], job)));

    for (const job of jobs) await endsWith(job, "Finished");
    expect(jobs.map((job) => entriesOf(job, "charge").length)).toEqual(jobs.map(() => 1));
    expect([...notices(), ...bots.flatMap(({ complaints }) => complaints)]).toEqual([]);
    expect((await operator(["audit"], pooler.url)).match(/"event":"answered"/g)).toHaveLength(jobs.length);
  });

  test("what was acknowledged before the pooler restarts is carried out", async ({ onTestFinished }) => {
    const { bots, pooler, chats, stallIn, endsWith, entriesOf, notices } = await twoInstances(onTestFinished);
    const releases = [await stallIn(bots[0], "job1", "charge"), await stallIn(bots[1], "job2", "lookup")];

    await pooler.restart();
    for (const release of releases) release();

    await endsWith("job1", "Finished");
    await endsWith("job2", "Found");
    const command = chats.command("lookup", "job3");
    await eventually(async () => expect(await deliver(bots[0], command)).toBe(200));
    await endsWith("job3", "Found");
    expect([entriesOf("job1", "charge").length, notices()]).toEqual([1, []]);
  });
});
