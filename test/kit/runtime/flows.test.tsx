import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import * as z from "zod";
import { Button, defineBot, defineFlow, Input, StepFailedError, StepInterruptedError } from "#kit";
import { ana, ben, botOf, gate, operator, start, YesNo } from "../../support/teams.tsx";

const question = (thread, name = "question", options = {}) =>
  thread.awaitChoice(<YesNo text={name} />, { name, ...options });

async function running(run, options) {
  const teams = await start(botOf(run), options);
  const chat = teams.personalChat(ana);
  await chat.say("go");
  return { teams, chat };
}

describe("steps", () => {
  test("a finished step never runs again, and gives the same JSON on every pass", async () => {
    const work = vi.fn(() => ({ at: new Date(0) }));
    const { teams, chat } = await running(async ({ thread, step }) => {
      const result = await step("work", work);
      result.at += "!";
      await question(thread, "one");
      await question(thread, "two");
      await thread.post(result.at);
    });

    for (const _ of [1, 2]) {
      await teams.restart();
      await chat.lastCard.click("Approve");
    }

    expect(work).toHaveBeenCalledOnce();
    expect(chat.lastMessage.text).toBe("1970-01-01T00:00:00.000Z!");
  });

  test("a step that throws does so once, with the same error on replay", async () => {
    const work = vi.fn(() => Promise.reject(new RangeError("no room")));
    const { chat } = await running(async ({ thread, step }) => {
      const error = await step("work", work).catch((error) => error);
      await question(thread);
      await thread.post(`${error instanceof StepFailedError} ${error.message}`);
    });

    await chat.lastCard.click("Approve");

    expect(work).toHaveBeenCalledOnce();
    expect(chat.lastMessage.text).toBe("true no room");
  });

  async function crashedIn(options, onError = (error) => Promise.reject(error)) {
    const [stuck, keys] = [gate(), []];
    const work = ({ idempotencyKey }) => (keys.push(idempotencyKey) === 1 ? stuck.pass() : "done");
    const teams = await start(
      botOf(async ({ thread, step }) => thread.post(await step("pay", work, options).catch(onError))),
      { allowFailures: true },
    );
    const chat = teams.personalChat(ana);
    await teams.post(chat.activity({ text: "go" }));
    await stuck.reached;
    await teams.crash();
    return { teams, chat, keys };
  }

  test("one cut short is not run again: the flow gets a distinct error, and people are told", async () => {
    const { chat, keys } = await crashedIn({}, (error) => String(error instanceof StepInterruptedError));

    expect(keys).toHaveLength(1);
    expect(chat.texts).toEqual([expect.stringMatching(/interrupted during “pay”.*needs checking/), "true"]);
  });

  test("an idempotent one is run again with the same key", async () => {
    const { chat, keys } = await crashedIn({ idempotent: true });

    expect(keys).toEqual([keys[0], keys[0]]);
    expect(chat.texts).toEqual(["done"]);
  });

  test.each([
    [["--retry"], 2, "done"],
    [["--done", "--result", '"by hand"'], 1, "by hand"],
  ])("an operator resolves an interrupted step with %j", async (flags, runs, text) => {
    const { teams, chat, keys } = await crashedIn({});
    const [run] = (await operator(teams, "runs")).rows();
    expect(run).toMatchObject({ status: "failed", step: "pay" });

    expect((await operator(teams, "resolve", run.id, ...flags)).code).toBe(0);
    await teams.advance("1s");

    expect([keys.length, chat.lastMessage.text]).toEqual([runs, text]);
    expect((await operator(teams, "resolve", run.id, ...flags)).stderr).toContain("this one is completed");
  });

  test.each([
    ["a name used twice", async ({ step }) => [await step("a", () => 1), await step("a", () => 2)], "used twice"],
    ["a question inside a step", ({ step, thread }) => step("a", () => question(thread)), "a step cannot wait"],
    [
      "a question later inside a step",
      ({ step, thread }) => step("a", () => sleep(1).then(() => question(thread))),
      "a step cannot wait",
    ],
    ["a result that is not JSON", ({ step }) => step("a", () => 1n), "BigInt"],
  ])("%s fails visibly", async (_, run, reason) => {
    const { teams, chat } = await running(run, { allowFailures: true });

    expect(chat.texts).toEqual([expect.stringMatching(/^The “test” flow has stopped.*Reference: \w+$/)]);
    expect((await operator(teams, "runs")).rows()[0].error).toContain(reason);
  });
});

describe("waiting on several things", () => {
  test("questions asked together are answered in any order, and each branch posts once", async () => {
    const { teams, chat } = await running(({ thread }) =>
      Promise.all(["a", "b", "c"].map(async (name) => thread.post(`${name} ${(await question(thread, name)).value}`))),
    );
    const [a, b, c] = chat.messages;

    await c.click("Reject");
    await teams.restart();
    await Promise.all([a.click("Approve"), b.click("Approve")]);

    expect(chat.texts.slice(3).sort()).toEqual(["a yes", "b yes", "c no"]);
  });

  test("a race has the same winner on every replay, and the loser's card is withdrawn at the end", async () => {
    const { chat } = await running(async ({ thread }) => {
      const winner = await Promise.race(["a", "b", "c"].map((name) => question(thread, name).then(() => name)));
      await question(thread, "last");
      await thread.post(winner);
    });
    const [a, b, c] = chat.messages;

    await b.click("Approve");
    await a.click("Approve");
    await chat.lastCard.click("Approve");

    expect(chat.lastMessage.text).toBe("b");
    expect(c.text).toContain("no longer needed");
  });

  test("an answer that comes during a step is not lost", async () => {
    const busy = gate();
    const teams = await start(
      botOf(async ({ thread, step }) => {
        const [answer] = await Promise.all([question(thread), step("slow", busy.pass)]);
        await thread.post(answer.value);
      }),
    );
    const chat = teams.personalChat(ana);
    await teams.post(chat.activity({ text: "go" }));
    await vi.waitFor(() => chat.lastCard, 10_000);

    await teams.post(chat.activity(chat.lastCard.clickOn("Approve")));
    busy.open();
    await teams.settle();

    expect(chat.lastMessage.text).toBe("yes");
  });

  test("an answer is acted on while a step beside it is still running", async () => {
    const busy = gate();
    const teams = await start(
      botOf(({ thread, step }) =>
        Promise.all([question(thread).then(({ value }) => thread.post(value)), step("slow", busy.pass)]),
      ),
    );
    const chat = teams.personalChat(ana);
    await teams.post(chat.activity({ text: "go" }));
    await vi.waitFor(() => chat.lastCard, 10_000);

    await teams.post(chat.activity(chat.lastCard.clickOn("Approve")));

    await vi.waitFor(() => expect(chat.lastMessage.text).toBe("yes"), 10_000);
    busy.open();
    await teams.settle();
    expect(chat.texts).toHaveLength(2);
  });

  test("changing an answer does not change what a later pass is given", async () => {
    const { chat } = await running(async ({ thread }) => {
      const answer = await question(thread, "one");
      answer.value += "!";
      await question(thread, "two");
      await thread.post(answer.value);
    });

    for (const _ of [1, 2]) await chat.lastCard.click("Approve");

    expect(chat.lastMessage.text).toBe("yes!");
  });

  test("runs in a queue take turns, and a key starts a flow once", async () => {
    const flow = defineFlow("turn", z.string(), ({ thread, input }) => question(thread, input));
    const bot = defineBot({ flows: [flow] });
    bot.onMessage(({ thread, text }) => thread.start(flow, text, { queue: "q", key: text }));
    const chat = (await start(bot)).personalChat(ana);

    for (const text of ["z", "y", "z", "x"]) await chat.say(text);
    for (const count of [1, 2, 3]) {
      expect(chat.messages).toHaveLength(count);
      await chat.lastCard.click("Approve");
    }

    expect(chat.texts.map((text) => text[0])).toEqual(["z", "y", "x"]);
  });
});

describe("when the code changes while a run waits", () => {
  async function deployed(change) {
    const work = vi.fn();
    const { teams, chat } = await running(
      async ({ thread, step }) => {
        await thread.post("status");
        await step("prepare", work);
        await question(thread);
      },
      { allowFailures: true },
    );
    await teams.restart(botOf((flow) => change({ ...flow, work })));
    await chat.lastCard.click("Approve");
    return { teams, chat, work };
  }

  test("rewording, another button, an optional field and new posts disturb nothing", async () => {
    const { chat, work } = await deployed(async ({ thread, step, work }) => {
      await thread.post("a new first post");
      const status = await thread.post("status");
      await step("prepare", work);
      await thread.post("another new post");
      const card = (
        <YesNo text="Reworded">
          <Input name="note" />
          <Button value="later">Later</Button>
        </YesNo>
      );
      const answer = await thread.awaitChoice(card, { name: "question" });
      await thread.update(status, `status: ${answer.value}`);
      await thread.post("end");
    });

    expect(chat.texts).toEqual(["status: yes", expect.stringContaining("Ana chose"), "end"]);
    expect(work).toHaveBeenCalledOnce();
  });

  test("a reworded post can still be edited", async () => {
    const { chat } = await deployed(async ({ thread, step, work }) => {
      const status = await thread.post("reworded");
      await step("prepare", work);
      await question(thread);
      await thread.update(status, "edited");
    });

    expect(chat.texts[0]).toBe("edited");
  });

  const prepared = (rest) => async (flow) => {
    await flow.step("prepare", flow.work);
    await rest(flow);
    await flow.thread.post("went on");
  };
  test.each([
    ["a renamed step", ({ step, work, thread }) => step("get ready", work).then(() => question(thread))],
    ["a renamed question", prepared(({ thread }) => question(thread, "another"))],
    ["a question put in front", prepared(({ thread }) => question(thread, "first").then(() => question(thread)))],
    ["a removed question", prepared(({ step, work }) => step("act", work))],
    ["a question that became a step", prepared(({ step, work }) => step("question", work).catch(() => {}))],
    ["other approvers", prepared(({ thread }) => question(thread, "question", { approvers: [ben] }))],
    [
      "other values",
      prepared(({ thread }) =>
        thread.awaitChoice(<Button value="delete">Approve</Button>, { name: "question" }).catch(() => {}),
      ),
    ],
    [
      "a new required field",
      prepared(({ thread }) =>
        thread.awaitChoice(
          <YesNo>
            <Input name="why" required />
          </YesNo>,
          { name: "question" },
        ),
      ),
    ],
  ])("%s stops the run visibly, and repeats nothing", async (_, change) => {
    const { chat, work } = await deployed(change);

    expect(chat.texts).toEqual([
      "status",
      expect.stringContaining("Ana chose"),
      expect.stringContaining("has stopped"),
    ]);
    expect(work).toHaveBeenCalledOnce();
  });

  test("an answer from anyone in one chat is not an answer from anyone in another", async () => {
    const { teams, chat } = await running(({ thread }) => question(thread, "question", { approvers: "anyone" }), {
      allowFailures: true,
    });
    await teams.restart(botOf(({ thread }) => question(thread.to(ben), "question", { approvers: "anyone" })));

    await chat.lastCard.click("Approve");

    expect(chat.lastMessage.text).toContain("has stopped");
  });

  test("after a rollback, an operator takes the run up with its answer intact", async () => {
    const { teams, chat } = await deployed(prepared(({ thread }) => question(thread, "another")));
    await teams.advance("60d");
    await teams.restart(botOf((flow) => prepared(({ thread }) => question(thread))({ ...flow, work: () => {} })));

    await operator(teams, "resolve", (await operator(teams, "runs")).rows()[0].id, "--retry");
    await teams.advance("1s");

    expect(chat.lastMessage.text).toBe("went on");
  });
});

describe("the testing kit catches a flow whose replay differs", () => {
  test.each([
    ["in a card", ({ thread }) => thread.awaitChoice(<YesNo text={crypto.randomUUID()} />, { name: "question" })],
    ["in a post", ({ thread }) => thread.post(crypto.randomUUID()).then(() => question(thread))],
    ["after the last question", ({ thread }) => question(thread).then(() => thread.post(crypto.randomUUID()))],
    ["in the name of a step", ({ thread, step }) => question(thread).then(() => step(crypto.randomUUID(), () => 1))],
  ])("%s", async (_, run) => {
    const { chat } = await running(run);

    await expect(chat.lastCard.click("Approve")).rejects.toThrow("ReplayError");
  });

  test("but not one that merely pauses", async () => {
    const { chat } = await running(async ({ thread, step }) => {
      await sleep(5);
      await step("work", () => thread.post("from a step"));
      await sleep(5);
      await thread.post((await question(thread)).value);
    });

    await chat.lastCard.click("Approve");

    expect(chat.texts).toEqual(["from a step", expect.any(String), "yes"]);
  });
});
