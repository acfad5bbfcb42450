import { once } from "node:events";
import { request } from "node:http";
import { describe, expect, test } from "vitest";
import { deliver } from "./rig/chats.ts";
import { DATABASES, eventually, useRigs } from "./rig/suite.ts";

const { rigOn } = useRigs();

describe.each(DATABASES)("SIGTERM on %s", (database) => {
  test("lets a running step and handler finish, and leaves the next step to another instance", async () => {
    const { start, chats, stallIn, notices, list, entriesOf, endsWith } = await rigOn(database);
    const bot = await start();
    const releases = [await stallIn(bot, "job1", "charge"), await stallIn(bot, "job2", "lookup")];
    const exited = bot.kill("SIGTERM");
    await eventually(() => expect(fetch(`${bot.url}/healthz`)).rejects.toThrow());
    for (const release of releases) release();

    expect(await exited).toBe(0);
    expect(chats.texts("job2")).toEqual(["Found job2"]);
    expect(entriesOf("job1", "ship")).toEqual([]);

    const heir = await start();
    await endsWith("job1", "Finished job1 after Ann chose Approve");
    expect(entriesOf("job1", "charge")).toMatchObject([{ pid: bot.pid }]);
    expect(entriesOf("job1", "ship")).toMatchObject([{ pid: heir.pid }]);
    expect(notices()).toEqual([]);
    expect(await list("runs")).toEqual([]);
  });

  test("takes no new turn on a connection that was already open", async () => {
    const { start, chats, stallIn, entriesOf } = await rigOn(database);
    const bot = await start();
    const headers = { "content-type": "application/json", expect: "100-continue" };
    const late = request(`${bot.url}/api/messages`, { method: "POST", headers });
    await once(late, "continue");
    const answered = once(late, "response");
    const release = await stallIn(bot, "job1", "charge");
    const exited = bot.kill("SIGTERM");
    await eventually(() => expect(fetch(`${bot.url}/healthz`)).rejects.toThrow());

    late.end(JSON.stringify(chats.command("lookup", "job2")));
    const [response] = await answered;
    release();
    expect(response.resume().statusCode).toBe(503);
    expect(await exited).toBe(0);
    expect(entriesOf("job2", "lookup")).toEqual([]);
  });

  test("cuts nothing short while requests keep coming", async () => {
    const { start, chats, notices } = await rigOn(database);
    let jobs = 0;
    const sent = [];
    for (let round = 0; round < 4; round++) {
      const bot = await start();
      const batch = Array.from({ length: 40 }, () => chats.command("order", `job${++jobs}`));
      const answers = batch.map((activity) => deliver(bot, activity));
      await Promise.race(answers);
      expect(await bot.kill("SIGTERM")).toBe(0);
      sent.push(...batch);
    }
    const heir = await start();
    for (const activity of sent) expect(await deliver(heir, activity)).toBe(200);
    await eventually(() => expect(chats.allTexts()).toHaveLength(jobs));
    expect(notices()).toEqual([]);
  });
});
