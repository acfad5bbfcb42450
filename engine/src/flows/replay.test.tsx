import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { Button, Input } from "#kit";
import { botOf, operator, YesNo } from "../../../test/support/teams.tsx";
import { question, running } from "./test-support.tsx";

describe("when the code changes while a run waits", () => {
  async function deployed(change) {
    const work = vi.fn();
    const { teams, chat } = await running(
      async ({ thread, step }) => {
        await thread.post("status");
        await step("prepare", work);
        await question(thread, "question", { about: { version: 7 } });
      },
      { allowFailures: true },
    );
    await teams.restart(botOf((flow) => change({ ...flow, work })));
    await chat.lastCard.click("Approve");
    return { teams, chat, work };
  }

  test("with `about`, rewording, another button, an optional field and new posts disturb nothing", async () => {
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
      const answer = await thread.awaitChoice(card, { name: "question", about: { version: 7 } });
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
  ])("%s stops the run visibly, and repeats nothing", async (_, change) => {
    const { chat, work } = await deployed(change);

    expect(chat.texts).toEqual([
      "status",
      expect.stringContaining("Ana chose"),
      expect.stringContaining("has stopped"),
    ]);
    expect(work).toHaveBeenCalledOnce();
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
