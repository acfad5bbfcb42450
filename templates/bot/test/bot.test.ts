import { expect, test } from "vitest";
import { startAgent, startTeams, user } from "#kit/testing";
import { bot } from "../src/bot.tsx";

test("ping gets pong", async () => {
  const chat = (await startTeams(bot)).personalChat(user("Ana"));

  await chat.say("ping");

  expect(chat.texts).toEqual(["pong"]);
});

test("with no agent, anything else gets help that says how to add one", async () => {
  const chat = (await startTeams(bot)).personalChat(user("Ana"));

  await chat.say("good morning");

  expect(chat.lastMessage.text).toContain("deploy 7");
  expect(chat.lastMessage.text).toContain("AGENT_URL");
});

test.each(["approve it", "Approve this one, please!", "approve"])(
  "“%s” under a request points to its card",
  async (text) => {
    const chat = (await startTeams(bot)).personalChat(user("Ana"));
    await chat.say("approve the IT budget");

    await chat.say(text);

    expect(chat.messages.map(({ buttons }) => buttons.length > 0)).toEqual([true, false]);
    expect(chat.lastMessage.text).toContain("use its card");
  },
);

test.each(["expense policy: what is the limit?", "ping the database"])("“%s” goes to the agent", async (text) => {
  const agent = await startAgent("An answer.");
  const chat = (await startTeams(bot, { env: agent.env })).personalChat(user("Ana"));

  await chat.say(text);

  expect([agent.runs[0]?.messages[0].content, chat.texts]).toEqual([text, ["An answer."]]);
});
