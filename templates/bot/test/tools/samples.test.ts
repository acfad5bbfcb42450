import { expect, test } from "vitest";
import { startAgent, startTeams, toolCall, user } from "#kit/testing";
import { bot } from "../../src/bot.tsx";

const [ana, ben] = [user("Ana"), user("Ben")];
const restart = (environment: string) => toolCall("restart-service", { service: "checkout", environment });

test("a restart in production waits for the person who asked, across a restart of the bot", async () => {
  const agent = await startAgent(restart("production"), "It is running again.");
  const teams = await startTeams(bot, { env: agent.env });
  const chat = teams.groupChat(ana, ben);

  await chat.say("restart checkout", { as: ana });
  await teams.restart();
  await chat.lastCard.click("Approve", { as: ben });
  expect(agent.toolResults).toEqual([]);

  await chat.lastCard.click("Approve", { as: ana });
  expect(agent.toolResults).toEqual([expect.stringContaining("Restarted checkout in production")]);
  expect(chat.lastMessage.text).toBe("It is running again.");
});

test("a restart in staging needs no approval", async () => {
  const agent = await startAgent(restart("staging"), "Done.");
  const chat = (await startTeams(bot, { env: agent.env })).personalChat(ana);

  await chat.say("restart checkout in staging");

  expect(agent.toolResults).toEqual([expect.stringContaining("Restarted checkout in staging")]);
});

test("the services come as a table, and their deployments as a chart", async () => {
  const agent = await startAgent(toolCall("list-services"), toolCall("chart-deployments"), "Checkout is the busiest.");
  const chat = (await startTeams(bot, { env: agent.env })).personalChat(ana);

  await chat.say("how are the services doing?");

  expect(chat.messages.map(({ card, text }) => card?.body[0].items?.at(-1).type ?? card?.body[0].type ?? text)).toEqual(
    ["Table", "Chart.VerticalBar", "Checkout is the busiest."],
  );
});
