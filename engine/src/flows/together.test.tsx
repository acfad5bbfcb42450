import { describe, expect, test, vi } from "vitest";
import * as z from "zod";
import { defineBot, defineFlow } from "#kit";
import { ana, botOf, gate, start } from "../../../test/support/teams.tsx";
import { question, running } from "./test-support.tsx";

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
