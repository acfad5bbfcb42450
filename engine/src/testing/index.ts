import { onTestFinished } from "vitest";
import type { Bot } from "../bot/bot.ts";
import { type AgentRun, TestAgent } from "./agent.ts";
import type { TeamsOptions } from "./hosted-bot.ts";
import { TestTeams } from "./teams.ts";

export { toolCall } from "./agent.ts";
export type { TestChat } from "./chat.ts";
export type { TestDialog } from "./dialog.ts";
export type { TestMessage } from "./message.ts";
export { emailOf, user } from "./people.ts";
export type { TestAgent, TestTeams };

/**
 * Runs the bot for the length of the current test. Every flow is replayed once more when it ends, and fails the test
 * if it then does anything differently, as it would after a restart.
 *
 * @example
 * const chat = (await startTeams(bot)).personalChat(user("Ana"));
 * await chat.say("approve deploy 7");
 * await chat.lastCard.click("Approve");
 */
export async function startTeams(bot: Bot, options: TeamsOptions = {}): Promise<TestTeams> {
  const teams = new TestTeams(bot, options);
  onTestFinished(() => teams.stop());
  await teams.start();
  return teams;
}

/**
 * Runs a scripted agent for the length of the current test. Each argument is one run, and the bot starts another
 * after every tool call.
 *
 * @example
 * const agent = await startAgent(toolCall("deploy", { version: "7" }), "It is live.");
 * const teams = await startTeams(bot, { env: agent.env });
 */
export async function startAgent(...script: AgentRun[]): Promise<TestAgent> {
  const agent = new TestAgent(script);
  onTestFinished(() => agent.close());
  return agent.listen();
}
