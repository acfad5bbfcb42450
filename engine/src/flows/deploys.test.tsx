import { describe, expect, inject, test, vi } from "vitest";
import * as z from "zod";
import { defineBot, defineFlow } from "#kit";
import { ana, botOf, gate, operator, YesNo } from "../../../test/support/teams.tsx";
import * as state from "../store/state.ts";
import { beside, deployed, question, resolve, runsOf } from "./test-support.tsx";

const release = async ({ thread, step }) => {
  await step("build", () => 1);
  await thread.post((await question(thread)).value);
};

describe("in a rolling deploy", () => {
  test.each([
    ["lacks the flow", defineBot()],
    ["has other steps", botOf(({ thread }) => question(thread))],
    [
      "shows another card",
      botOf(({ thread, step }) =>
        step("build", () => 1).then(() => thread.awaitChoice(<YesNo />, { name: "question" })),
      ),
    ],
  ])("an instance that %s leaves the run to one that fits", async (_, old) => {
    const { teams, chat } = await deployed(release);
    await chat.say("go");
    const current = teams.app;

    teams.app = await beside(teams, old);
    await chat.lastCard.click("Approve");
    const other = teams.app;
    teams.app = current;

    await expect.poll(() => chat.texts.slice(1)).toEqual(["yes"]);
    await other.close();
  });

  test("a run that nobody can run is reported once, keeps its cards, and goes on when its flow is back", async () => {
    const both = async ({ thread }) => {
      const answers = await Promise.all([question(thread, "legal"), question(thread, "finance")]);
      await thread.post(answers.map(({ value }) => value).join());
    };
    const { teams, chat } = await deployed(both);
    await chat.say("go");
    const [legal, finance] = chat.messages;
    await teams.restart(defineBot());
    await legal.click("Approve");
    await teams.restart();
    await teams.advance("1h");
    expect([finance.buttons.length, chat.texts.slice(2)]).toEqual([2, [expect.stringContaining("is missing")]]);
    expect((await runsOf(teams))[0].error).toContain("No flow named");

    await teams.restart(botOf(both));
    await finance.click("Approve");

    expect(chat.lastMessage.text).toBe("yes,yes");
  });

  test("an instance that is stopping hands over at the next step", async () => {
    const [building, log] = [gate(), [] as string[]];
    const { teams, chat, go } = await deployed(async ({ step }) => {
      await step("build", () => building.pass().then(() => log.push("build")));
      await step("deploy", () => log.push("deploy"));
    });
    await go();
    await building.reached;

    const closing = teams.app.close();
    building.open();
    await closing;
    expect(log).toEqual(["build"]);
    await teams.start();
    await teams.advance("1s");

    expect([log, chat.texts]).toEqual([["build", "deploy"], []]);
  });

  test("the result of a step whose instance was taken for dead is kept", async () => {
    const slow = gate();
    const pay = vi.fn(() => slow.pass().then(() => "paid"));
    const flow = async ({ step, thread }) => thread.post(await step("pay", pay));
    const { teams, chat, go } = await deployed(flow);
    await go();
    await slow.reached;
    await teams.app.runtime.kernel.db.transaction((tx) =>
      tx.script("update runs set owner = null, fence = null, wake_at = 0"),
    );
    await teams.app.runtime.catchUp();
    await expect.poll(async () => (await runsOf(teams))[0].status).toBe("failed");

    slow.open();
    await teams.settle();

    expect([pay.mock.calls.length, chat.lastMessage.text]).toEqual([1, "paid"]);
  });
});

describe.each(["--retry", "--done"])("resolve %s", (flag) => {
  test("gets past steps in `catch` and `finally`, and repeats only the idempotent ones", async () => {
    const log: string[] = [];
    const deploy = vi.fn().mockRejectedValueOnce(new Error("503"));
    const { teams, chat } = await deployed(async ({ step, thread }) => {
      try {
        await step("deploy", deploy);
        await step("announce", () => log.push("announce"));
      } catch (cause) {
        await step("page", () => log.push("page"));
        throw new Error("It did not go out.", { cause });
      } finally {
        await step("bill", () => log.push("bill"));
        await step("unlock", () => log.push("unlock"), { idempotent: true });
      }
      await thread.post((await question(thread)).value);
    });
    await chat.say("go");

    await resolve(teams, flag);
    await chat.lastCard.click("Approve");

    expect([log, chat.lastMessage.text]).toEqual([["page", "bill", "unlock", "announce", "unlock"], "yes"]);
  });

  test("asks again what was open when the run failed", async () => {
    const check = vi.fn().mockRejectedValueOnce(new Error("503"));
    const { teams, chat } = await deployed(async ({ step, thread }) => {
      const [answer] = await Promise.all([question(thread), step("check", check)]);
      await thread.post(answer.value);
    });
    await chat.say("go");
    expect(chat.lastCard.buttons).toEqual([]);

    await resolve(teams, flag);
    await chat.lastCard.click("Approve");

    expect(chat.lastMessage.text).toBe("yes");
  });
});

test("resolve refuses what would only fail again, and --skip lets a fixed flow do without a step", async () => {
  const version =
    (isFixed) =>
    async ({ step, thread }) => {
      try {
        if (!isFixed) throw new Error("bug");
        await step("deploy", () => 1);
        await thread.post("live");
      } catch (error) {
        await step("page", () => 1);
        throw error;
      }
    };
  const { teams, chat } = await deployed(version(false));
  await chat.say("go");
  await teams.restart(botOf(version(true)));

  expect(await resolve(teams, "--retry")).toMatchObject({ code: 1, stderr: expect.stringMatching(/"page".*--skip/s) });
  await resolve(teams, "--retry", "--skip", "page");

  expect(chat.lastMessage.text).toBe("live");
});

describe("runs in one queue do not overlap", () => {
  async function queued() {
    const [held, log] = [gate(), [] as string[]];
    const flaky = vi.fn().mockRejectedValueOnce(new Error("503"));
    const flow = defineFlow("deploy", z.string(), ({ input, step }) =>
      step("deploy", async () => {
        await (input === "slow" ? held.pass() : input === "flaky" && flaky());
        log.push(input);
      }),
    );
    const bot = defineBot({ flows: [flow] });
    bot.onMessage(({ thread, text }) => thread.start(flow, text, { queue: "production" }));
    return { ...(await deployed(bot)), held, log };
  }

  test("after a cancel", async () => {
    const { teams, go, held, log } = await queued();
    await go("slow");
    await held.reached;
    await go("next");
    await expect.poll(() => runsOf(teams)).toHaveLength(2);

    await operator(teams, "cancel", (await runsOf(teams))[0].id);
    await teams.app.runtime.catchUp();
    expect((await runsOf(teams))[1].status).toBe("queued");
    held.open();
    await teams.settle();

    expect(log).toEqual(["slow", "next"]);
  });

  test("after a retry", async () => {
    const { teams, chat, go, held, log } = await queued();
    await chat.say("flaky");
    await go("slow");
    await held.reached;

    await operator(teams, "resolve", (await runsOf(teams))[0].id, "--retry");
    await teams.app.runtime.catchUp();
    expect((await runsOf(teams))[0].status).toBe("queued");
    held.open();
    await teams.settle();

    expect(log).toEqual(["slow", "flaky"]);
  });
});

test("check lists what a build would do to the waiting runs, and does none of it", async () => {
  const work = vi.fn(() => 1);
  const version =
    (isNew) =>
    async ({ input, thread, step, onExit }) => {
      if (!isNew || input !== "miss a clean-up") onExit("tidy", work);
      if (isNew && input === "fail") await step("new", work);
      await thread.awaitChoice(<YesNo text={isNew && ["ask again", "hold"].includes(input) ? "New" : "Old"} />, {
        name: "ok",
      });
      await step("work", () => 1);
      await question(thread);
    };
  const { teams, chat } = await deployed(version(false));
  for (const input of ["nothing", "miss a clean-up", "fail", "ask again", "hold"]) await chat.say(input);
  await chat.lastCard.click("Approve");
  expect(await operator(teams, "check")).toMatchObject({ code: 0, stdout: "" });
  await teams.restart(botOf(version(true)));
  const before = [chat.texts, await runsOf(teams)];

  const { code, rows } = await operator(teams, "check");
  await teams.advance("1s");

  expect([code, rows().map(({ would }) => would)]).toEqual([1, ["miss a clean-up", "fail", "ask again", "hold"]]);
  expect([chat.texts, await runsOf(teams), work.mock.calls]).toEqual([...before, []]);
});

describe("after a restore", () => {
  test("that an operator declares, answers are kept and nothing runs until the run is released", async () => {
    const { teams, chat } = await deployed(release);
    await chat.say("one");
    await chat.say("two");
    const [one, two] = await runsOf(teams);

    expect((await operator(teams, "restored")).stdout).toContain("Runs held: 2");
    await chat.messages[0].click("Approve");
    await teams.advance("1h");
    expect(chat.texts.slice(2)).toEqual([expect.stringContaining("restored from a backup")]);

    await operator(teams, "cancel", two.id);
    expect((await operator(teams, "resolve", one.id, "--retry")).stderr).toContain("Use release");
    expect((await operator(teams, "release", "--all")).stdout).toContain("Runs released: 1");
    await teams.advance("1s");
    expect(chat.lastMessage.text).toBe("yes");
  });

  // A SQLite file keeps no trace of having been copied.
  if (!inject("postgres")) return;
  test.each([
    ["a copy of the database", { objects: "1/2" }, "held"],
    ["a recovery on a new server", { address: "old:5432", server: "00000000/5432" }, "held"],
    ["a failover", { server: "00000000/5432" }, "waiting"],
    ["another address of the same server", { address: "old:6432" }, "waiting"],
  ])("%s (%j) leaves its runs %s", async (_, before, status) => {
    const { teams } = await deployed(release);
    await teams.personalChat(ana).say("go");
    const mark = { holder: "database", name: "origin" };
    await teams.app.runtime.kernel.db.transaction(async (tx) => {
      const now = (await state.read(tx, mark))?.stored.value as object;
      await state.write(tx, { ...mark, stored: { value: { ...now, ...before } } });
    });

    await teams.restart();

    expect(await runsOf(teams)).toMatchObject([{ status }]);
  });
});
