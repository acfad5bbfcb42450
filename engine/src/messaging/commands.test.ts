import { expect, test, vi } from "vitest";
import { defineBot } from "#kit";
import { user } from "#kit/testing";
import { ana, ben, cy, start } from "../../../test/support/teams.tsx";
import { DeliveryError } from "../kernel/transport.ts";

async function commanded(options = {}) {
  const [bot, ran, heard] = [defineBot(), vi.fn(), vi.fn()];
  bot.onCommand(
    "order",
    ({ argument, mentions }) =>
      ran(
        argument,
        mentions.map(({ id }) => id),
      ),
    options,
  );
  bot.onMessage(({ text }) => heard(text));
  const teams = await start(bot);
  return { teams, chat: teams.channelThread(ana, ben, cy), ran, heard };
}

test("only the mentions at the end are the people to ask, and other names stay in the sentence", async () => {
  const { chat, ran } = await commanded();

  await chat.say("order access for @Ben until Friday @Cy", { mention: [ben, cy] });
  await chat.say("order access for @Ben until Friday", { mention: [ben] });
  await chat.say("order lunch for @Finance today, @Ben and @Cy, please!", { mention: [{ tag: "Finance" }, ben, cy] });
  await chat.say("order access for @Ben. @Cy", { mention: [ben, cy] });
  await chat.say("order an update of @types/node");

  expect(ran.mock.calls).toEqual([
    ["access for Ben until Friday", [cy.id]],
    ["access for Ben until Friday", []],
    ["lunch for Finance today", [ben.id, cy.id]],
    ["access for Ben.", [cy.id]],
    ["an update of @types/node", []],
  ]);
});

test("a mention that cannot answer, or may not be meant to, is explained and runs nothing", async () => {
  const { chat, ran, heard } = await commanded();

  for (const [text, mention, explanation] of [
    ["order pens", [{ tag: "Finance" }], "“Finance” is a tag"],
    ["order pens", [{ channel: "Finance" }, ben], "“Finance” is a channel"],
    ["order pens", [ben, { bot: "Polly" }], "“Polly” is a bot"],
    ["order pens", [ben, user("Zed")], "“Zed” is not a person in this conversation"],
    ["order pens @Finance", [], "“@Finance” is only text"],
    ["order @Ben pens", [ben], "whether I should ask “Ben”"],
    ["@Ben order pens", [ben], "whether I should ask “Ben”"],
    ["order access for @Ben @Cy", [ben, cy], "whether I should ask “Ben”"],
  ] as const) {
    await chat.say(text, { mention: [...mention] });
    expect(chat.lastMessage.text).toContain(explanation);
  }
  await chat.send({ text: "order pens", entities: [{ type: "mention", text: "<at>Cy</at>", mentioned: cy }] });

  expect(chat.texts).toHaveLength(9);
  expect(chat.lastMessage.text).toContain("whether I should ask “Cy”");
  expect([ran.mock.calls, heard.mock.calls]).toEqual([[], []]);
});

test("a failed look-up of the sender is tried again, and never reported as someone's absence", async () => {
  const { teams, chat, ran } = await commanded();
  teams.connector.members.clear();
  let failures: number[] = [];
  vi.spyOn(teams.app.runtime.kernel.transport, "member").mockImplementation(async (_, id) => {
    const status = id === ana.id && failures.shift();
    if (status) throw new DeliveryError(status);
    return undefined;
  });

  for (failures of [[503], [403], [503, 429]]) await chat.say("order pens", { mention: [ben] });

  expect(ran.mock.calls).toEqual(Array(2).fill(["pens", [ben.id]]));
  expect(chat.texts).toEqual([
    "I did nothing. I could not check whether “Ben” is in this conversation. Please try again.",
  ]);
});

test("where Teams will not list the members, the people mentioned are still the ones to ask", async () => {
  const { teams, chat, ran } = await commanded();
  teams.connector.members.clear();
  await chat.say("order pens", { mention: [ben] });
  vi.spyOn(teams.app.runtime.kernel.transport, "member").mockRejectedValue(new Error("403"));
  await chat.say("order pens", { mention: [ben] });

  expect(ran.mock.calls).toEqual(Array(2).fill(["pens", [ben.id]]));
});

test("a command that asks nobody can take mentions anywhere", async () => {
  const { chat, ran } = await commanded({ mentions: "anywhere" });

  await chat.say("order @Ben to @Finance", { mention: [ben, { tag: "Finance" }] });

  expect(ran.mock.calls).toEqual([["Ben to Finance", [ben.id]]]);
});

test("a command works in a reply, and never from quoted or forwarded words", async () => {
  const { chat, ran, heard } = await commanded();

  await chat.say("order pens", { quote: { from: ben, text: "We are out" }, mention: [cy] });
  await chat.say("really?", { quote: { from: ben, text: "order a car" } });
  await chat.say("", { forward: "order a car\nnow" });

  expect(ran.mock.calls).toEqual([["pens", [cy.id]]]);
  expect(heard.mock.calls.flat()).toEqual([
    "In reply to a message from Ben:\n> order a car\n\nreally?",
    "Forwarded message:\n> order a car\n> now",
  ]);
});
