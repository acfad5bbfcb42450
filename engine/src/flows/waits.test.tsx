import { setTimeout as pause } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { defineBot, defineFlow, defineState } from "#kit";
import { ana, botOf, gate, operator, start } from "../../../test/support/teams.tsx";
import { DatabaseUnavailableError } from "../store/index.ts";
import { beside, deployed, question, resolve, running, runsOf } from "./test-support.tsx";

describe("sleep", () => {
  test("lasts across a restart, and one move of the clock passes several", async () => {
    const { teams, chat } = await running(async ({ thread, sleep }) => {
      for (const turn of [1, 2, 3]) await sleep(`nap ${turn}`, "1h").then(() => thread.post(turn));
    });
    await teams.advance("59m");
    await teams.restart();
    expect([chat.texts, (await runsOf(teams))[0].status]).toEqual([[], "waiting"]);

    await teams.advance("2h");
    expect(chat.texts).toEqual(["1", "2"]);
  });

  test("races a request, and what came first wins although the bot was down for both", async () => {
    const { teams, chat } = await running(async ({ thread, sleep }) => {
      const asked = question(thread, "question", { expiresIn: "1h" }).then(({ status }) => status);
      await thread.post(await Promise.race([sleep("late", "2h").then(() => "timer"), asked]));
    });
    await teams.downFor("1d");

    expect(chat.lastMessage.text).toBe("expired");
  });

  test("ends while a step runs beside it", async () => {
    const busy = gate();
    const { teams, chat, go } = await deployed(({ thread, sleep, step }) =>
      Promise.all([step("slow", busy.pass), sleep("nap", "0.05s").then(() => thread.post("awake"))]),
    );
    await go();

    await expect.poll(() => chat.texts).toEqual(["awake"]);
    busy.open();
    await teams.settle();
  });
});

describe("waitFor", () => {
  const waiting = async ({ thread, waitFor }) => {
    await question(thread);
    const event = await waitFor("deployed", z.object({ url: z.string() }), { timeout: "1h" });
    await question(thread, "again");
    await thread.post(event.value?.url ?? event.status);
  };

  test("an early event is kept, and only the first counts", async () => {
    const { teams, chat } = await running(waiting);
    for (const url of ["first", "first", "second"]) {
      await teams.signal("deployed", { url });
      await teams.advance("1s");
    }
    for (const _ of [1, 2]) await chat.lastCard.click("Approve");

    expect(chat.texts.slice(2)).toEqual(["first"]);
    const [{ id }] = await runsOf(teams);
    expect(await teams.app.signal(id, "deployed", {})).toBe(false);
    await expect(teams.app.signal("nobody", "deployed")).rejects.toThrow("no run");
  });

  test("an event after the time-out changes nothing, on replay either", async () => {
    const { teams, chat } = await running(waiting);
    await chat.lastCard.click("Approve");
    await teams.advance("61m");
    await teams.signal("deployed", { url: "late" });
    await chat.lastCard.click("Approve");

    expect(chat.lastMessage.text).toBe("timeout");
  });

  test("an event that another instance took in time beats the time-out, also while a step runs", async () => {
    const busy = gate();
    const { teams, chat, go } = await deployed(async ({ thread, step, waitFor }) => {
      const heard = waitFor("word", z.string(), { timeout: "1h" }).then(({ status }) => thread.post(status));
      await Promise.all([heard, step("slow", busy.pass)]);
    });
    const other = await beside(teams, teams.app.runtime.bot);
    await go();
    await busy.reached;

    await other.signal((await runsOf(teams))[0].id, "word", "in time");
    const now = Date.now;
    const clock = vi.spyOn(Date, "now").mockImplementation(() => now() + 2 * 3_600_000);
    onTestFinished(() => clock.mockRestore());
    teams.app.runtime.kernel.worker.alarms.check();

    await expect.poll(() => chat.texts.filter((text) => !text.includes("stuck"))).toHaveLength(1);
    busy.open();
    await teams.settle();
    expect(chat.texts).toContain("received");
  });

  test("an event that does not fit is reported once, and the right one still counts", async () => {
    const { teams, chat } = await running(waiting);
    await chat.lastCard.click("Approve");
    await teams.signal("deployed", { url: 7 });
    await teams.signal("deployed", { url: "good" });
    await chat.lastCard.click("Approve");

    expect(chat.texts.slice(1)).toEqual([expect.stringContaining("cannot use"), expect.any(String), "good"]);
  });

  test("what cannot be stored, or is too large, is refused to the sender", async () => {
    const { teams } = await running(waiting);

    await expect(teams.signal("deployed", new Set())).rejects.toThrow("instance of Set");
    await expect(teams.signal("deployed", "x".repeat(300_000))).rejects.toThrow("longer than");
  });

  test("a handler can send one", async () => {
    const bot = botOf(async ({ thread, waitFor }) => {
      const word = await waitFor("word", z.string());
      await thread.post(word.status === "received" ? word.value : word.status);
    });
    bot.onCommand("tell", ({ thread, argument }) => thread.signal(argument, "word", "hello"));
    const teams = await start(bot);
    const chat = teams.personalChat(ana);
    await chat.say("go");

    await chat.say(`tell ${(await runsOf(teams))[0].id}`);

    expect(chat.texts).toEqual(["hello"]);
  });
});

describe("a child flow", () => {
  function family(work = () => {}, input = "7") {
    const child = defineFlow("child", z.string(), async ({ thread, step, input }) => {
      await step("work", work);
      return `${input} ${(await question(thread)).value}`;
    });
    const bot = botOf(async ({ thread }) => {
      const outcome = await thread.awaitFlow(child, input, { name: "child" });
      await thread.post("result" in outcome ? outcome.result : outcome.status);
    });
    bot.register({ flows: [child] });
    return bot;
  }

  test("gives its result to its parent, across a restart", async () => {
    const teams = await start(family());
    const chat = teams.personalChat(ana);
    await chat.say("go");
    await teams.restart();
    await chat.lastCard.click("Approve");

    expect(chat.lastMessage.text).toBe("7 yes");
  });

  test.each([
    [0, ["cancelled", "cancelled"]],
    [1, ["completed", "cancelled"]],
  ])("when run %i is cancelled, the two end as %j", async (index, statuses) => {
    const { teams, chat } = await deployed(family());
    await chat.say("go");

    await operator(teams, "cancel", (await runsOf(teams))[index].id);
    await teams.advance("1s");

    expect([(await runsOf(teams)).map(({ status }) => status), chat.lastCard.buttons]).toEqual([statuses, []]);
  });

  test("that fails is awaited until an operator has resolved it", async () => {
    const { teams, chat } = await deployed(family(vi.fn().mockRejectedValueOnce(new Error("503"))));
    await chat.say("go");

    await operator(teams, "resolve", (await runsOf(teams))[1].id, "--retry");
    await teams.advance("1s");
    await chat.lastCard.click("Approve");

    expect(chat.lastMessage.text).toBe("7 yes");
  });

  test("whose input has changed holds its parent", async () => {
    const { teams, chat } = await deployed(family());
    await chat.say("go");
    await teams.restart(family(undefined, "8"));
    await chat.lastCard.click("Approve");

    expect((await runsOf(teams)).map(({ status }) => status)).toEqual(["held", "completed"]);
  });

  test("is not started again when its input is corrected and the parent retried", async () => {
    const paid = vi.fn();
    const payout = defineFlow("payout", z.string(), ({ step }) => step("pay", () => void paid()));
    const version = (note, text) => {
      const bot = botOf(({ thread }) => thread.start(payout, note).then(() => thread.post(text)));
      bot.register({ flows: [payout] });
      return bot;
    };
    const { teams, chat } = await deployed(version("Aproved", ""));
    await chat.say("go");
    await teams.restart(version("Approved", "Sent"));

    await resolve(teams, "--retry");

    expect([paid.mock.calls.length, chat.lastMessage.text]).toEqual([1, "Sent"]);
  });
});

describe("a branch that awaits something outside a step", () => {
  test("is still asked, and replays", async () => {
    const { chat } = await running(async ({ thread }) => {
      const answers = await Promise.all([10, 150].map((ms) => pause(ms).then(() => question(thread, `after ${ms}`))));
      await thread.post(answers.map(({ value }) => value).join());
    });
    await expect.poll(() => chat.messages).toHaveLength(2);
    const [first, second] = chat.messages;

    await first.click("Approve");
    await second.click("Reject");

    await expect.poll(() => chat.lastMessage.text).toBe("yes,no");
  });

  test("can win a race against a request", async () => {
    const { chat } = await deployed(async ({ thread }) =>
      thread.post(await Promise.race([question(thread), pause(50, "late")])),
    );
    await chat.say("go");

    await expect.poll(() => chat.texts).toEqual([expect.stringContaining("no longer needed"), "late"]);
  });
});

test("a post inside a step does not take the place of the flow's own", async () => {
  const { chat } = await running(async ({ thread, step }) => {
    await step("work", () => thread.post("Working"));
    const mine = await thread.post("Working");
    await question(thread);
    await thread.update(mine, "Done");
  });
  await chat.lastCard.click("Approve");

  expect(chat.texts.slice(0, 2)).toEqual(["Working", "Done"]);
});

test("a journal has a limit, whose error says how to carry on", async () => {
  const { teams, chat } = await deployed(async ({ sleep }) => {
    for (let turn = 0; ; turn++) await sleep(`turn ${turn}`, new Date(0));
  });
  await chat.say("go");

  expect((await runsOf(teams))[0].error).toMatch(/10000 journal events.*thread\.start/);
});

test("a flow writes state once, and a replay reads what it read before", async () => {
  const count = defineState("count", z.number().default(0));
  const { chat } = await running(async ({ thread, conversationState, userState }) => {
    const mine = await conversationState.update(count, (before) => before + 1);
    await userState.set(count, mine);
    await question(thread);
    await thread.post(`${mine} of ${await userState.get(count)}`);
  });
  const first = chat.lastCard;
  await chat.say("another");

  await first.click("Approve");

  expect(chat.lastMessage.text).toBe("1 of 2");
});

test("code lists runs and open requests, and a flow must do that in a step", async () => {
  const digest = defineFlow("digest", z.boolean(), async ({ input, records, step }) => {
    const list = async () => (await records.openRequests()).map((request) => request.input);
    return input ? step("list", list) : list();
  });
  const bot = botOf(async ({ thread }) => (await question(thread)).value);
  bot.register({ flows: [digest] });
  const { teams, chat } = await deployed(bot);
  await chat.say("open");
  await chat.say("answered");
  await chat.lastCard.click("Approve");
  for (const inStep of [true, false]) await (await teams.app.thread(chat.id)).start(digest, inStep);
  await teams.settle();

  const { records } = teams.app;
  expect(await records.runs({ flow: "test", status: "completed" })).toMatchObject([
    { input: "answered", result: "yes" },
  ]);
  expect(await records.runs({ flow: "digest" })).toMatchObject([{ result: ["open"] }, { status: "failed" }]);
  expect(await records.runs({ until: new Date(0) })).toEqual([]);
});

describe("a schedule", () => {
  async function scheduled(cron, from) {
    const ticks: string[] = [];
    const flow = defineFlow("tick", z.string(), ({ input, step }) => step("note", () => ticks.push(input)));
    const teams = await start(botOf(async () => {}));
    const chat = teams.personalChat(ana);
    await chat.say("hello");
    await teams.downFor(`${(Date.parse(from) - teams.now()) / 1000}s`);
    const bot = defineBot({ flows: [flow] });
    const input = (tick) => tick.toISOString().slice(5, 16);
    bot.schedule("nightly", { cron, timeZone: "Europe/Berlin", flow, conversation: chat.id, input });
    await teams.restart(bot);
    return { teams, ticks, bot };
  }

  /** Noon on the Friday before the clocks change, on the last Sunday of that month next year. */
  function fridayBefore(month) {
    const last = new Date(Date.UTC(new Date().getUTCFullYear() + 1, month, 0, 12));
    return new Date(last.getTime() - (last.getUTCDay() + 2) * 86_400_000).toISOString();
  }

  test.each([
    ["is skipped", 3, ["01:30", "01:00", "00:30"]],
    ["comes twice", 10, ["00:30", "00:30", "01:30"]],
  ])("runs once on the night when its time %s", async (_, month, times) => {
    const { teams, ticks } = await scheduled("30 2 * * *", fridayBefore(month));

    await teams.advance("3d");

    expect(ticks.map((tick) => tick.slice(-5))).toEqual(times);
  });

  test("runs only the latest of the ticks that it missed", async () => {
    const { teams, ticks } = await scheduled("0 * * * *", fridayBefore(6));

    await teams.downFor("330m");

    expect(ticks.map((tick) => tick.slice(-5))).toEqual(["17:00"]);
  });

  test("runs each tick once between two instances", async () => {
    const { teams, ticks, bot } = await scheduled("0 * * * *", fridayBefore(6));
    const { runtime } = await beside(teams, bot);

    for (const _ of [1, 2, 3]) await Promise.all([teams.advance("1h"), pause(5).then(() => runtime.catchUp())]);
    await runtime.idle();

    expect(ticks.map((tick) => tick.slice(-5)).sort()).toEqual(["13:00", "14:00", "15:00"]);
  });

  test.each([
    [{ cron: "every day" }, "five"],
    [{ timeZone: "Berlin" }, "Berlin"],
    [{ input: undefined }, "input"],
  ])("with %j stops the bot from starting, and says why", async (change, reason) => {
    const flow = defineFlow("tick", z.string(), async () => {});
    const bot = defineBot({ flows: [flow] });
    bot.schedule("nightly", {
      cron: "0 2 * * *",
      timeZone: "UTC",
      flow,
      conversation: "a:1",
      input: String,
      ...change,
    });

    await expect(start(bot)).rejects.toThrow(new RegExp(`"nightly" cannot be used.*${reason}`));
  });
});

test("an event is not missed if the answer is lost to the commit that found it", async () => {
  const [busy, ids] = [gate(), [] as string[]];
  const teams = await start(
    botOf(async ({ runId, thread, step, waitFor }) => {
      ids.push(runId);
      await step("busy", busy.pass);
      await thread.post((await waitFor("news", z.string())).status);
    }),
  );
  const chat = teams.personalChat(ana);
  await teams.post(chat.activity({ text: "go" }));
  await busy.reached;
  const { db } = teams.app.runtime.kernel;
  const { transaction } = db;
  let lost = 0;
  vi.spyOn(db, "transaction").mockImplementation(async (work, options) => {
    const result = await transaction(work, options);
    if (Object(result).signals && lost++ === 0) throw new DatabaseUnavailableError(new Error("no answer"));
    return result;
  });

  await teams.app.signal(ids[0], "news", "hello");
  await expect.poll(() => lost).toBeGreaterThan(0);
  busy.open();
  await teams.settle();

  expect(chat.texts).toEqual(["received"]);
});
