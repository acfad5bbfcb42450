import { vi } from "vitest";
import * as z from "zod";
import { addAgent, defineBot, defineTool } from "#kit";
import { startAgent } from "#kit/testing";
import { start } from "../../../test/support/teams.tsx";
import type { AgentRun } from "../testing/agent.ts";
import type { AgentOptions } from "./index.ts";

/** A tool that needs approval unless told otherwise. `ran` gets the arguments of each time that it runs. */
export function payTool(overrides: object = {}) {
  const ran: Array<{ to: string; amount: number }> = [];
  const tool = defineTool({
    name: "pay",
    description: "Pays someone.",
    parameters: z.object({ to: z.string(), amount: z.number().default(5) }),
    approval: "always",
    run: (args) => `Payment ${ran.push(args)} made.`,
    ...overrides,
  });
  return { tool, ran };
}

export function agentBot(options = {}) {
  const bot = defineBot();
  const agent = addAgent(bot, { withoutAgent: "No agent.", ...options });
  bot.onCommand("reset", agent.reset);
  bot.onMessage(agent.answer);
  return bot;
}

type Setting = Partial<AgentOptions> & { tool?: object; env?: Record<string, string>; allowFailures?: boolean };

export async function setUp(
  script: AgentRun[] = [],
  { tool: overrides = {}, env = {}, allowFailures = false, ...options }: Setting = {},
) {
  const { tool, ran } = payTool(overrides);
  const agent = await startAgent(...script);
  const teams = await start(agentBot({ tools: [tool], ...options }), { env: { ...agent.env, ...env }, allowFailures });
  /** Every request with text in it, streamed updates included. */
  const sent = () => teams.connector.calls.filter(({ activity }) => activity.text);
  const untilSent = (count) => () => until(() => sent().length >= count);
  return { agent, teams, ran, sent, untilSent };
}

export const until = (condition) => vi.waitUntil(condition, { timeout: 20_000, interval: 10 });
export const never = () => new Promise(() => {});
export const interrupting = (...interrupts) => ({ type: "RUN_FINISHED", outcome: { type: "interrupt", interrupts } });

/** Sends a message without waiting for what follows. */
export const begin = (chat, text, fields = {}) => chat.teams.post(chat.activity({ text, ...fields }));
