import * as z from "zod";
import type { Bot, ReceivedMessage } from "../bot/bot.ts";
import { defineFlow } from "../bot/flow.ts";
import { internalsOf } from "../bot/internals.ts";
import type { Content } from "../cards/tree.ts";
import { defineAction, type Handler } from "../messaging/handlers.ts";
import { CANCEL_ACTION, RESET_FLOW, TURN_FLOW, turnInput } from "./context.ts";
import type { AgentInterrupt, OnInterrupt } from "./frameworks.tsx";
import type { Audience, Tool } from "./tool.ts";
import { checkServers, type McpServer } from "./toolbox.ts";

/**
 * What `addAgent` takes.
 *
 * @example
 * const options: AgentOptions = {
 *   instructions: "You help the finance team.",
 *   tools: [refund],
 *   whoAnswers: () => ({ approvers: [finance] }),
 *   withoutAgent: "No agent is set up yet.",
 * };
 */
export type AgentOptions = {
  /** The built-in agent's system prompt. A remote agent gets it as context. */
  instructions?: string;
  tools?: readonly Tool[];
  /** Servers whose tools the agent may call too. Each call needs approval unless `approvals` says otherwise. */
  mcpServers?: readonly McpServer[];
  /**
   * Who answers a remote agent's interrupt. The person whose message led to it, by default. It is called again just
   * before an approval is sent.
   */
  whoAnswers?: (interrupt: AgentInterrupt) => Audience | Promise<Audience>;
  /**
   * Draws your own card for a remote agent's interrupt, and chooses what the agent resumes with. Return undefined for
   * the usual card. It is called again on every replay, so it must depend on the interrupt alone.
   */
  onInterrupt?: OnInterrupt;
  /** Posted in place of an answer while no agent is configured. */
  withoutAgent: Content;
};

type Agent = {
  /** Hands a message and its files to the agent, after any that came before it in this conversation. */
  readonly answer: Handler<ReceivedMessage>;
  /** Makes the agent forget this conversation at once, unless someone else's request is open. */
  readonly reset: Handler;
};

/**
 * Gives a bot the agent that its settings name, and returns the handlers that lead to it. Call it once for a bot. For
 * work whose steps you know beforehand, write a flow instead.
 *
 * @example
 * const agent = addAgent(bot, { tools: [refund], withoutAgent: "No agent is set up yet." });
 * bot.onCommand("reset", agent.reset);
 * bot.onMessage(agent.answer);
 */
export function addAgent(bot: Bot, options: AgentOptions): Agent {
  const names = (options.tools ?? []).map(({ name }) => name);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new Error(`Two tools are named "${repeated}". Rename one.`);
  checkServers(options.mcpServers ?? []);

  // A bot that never uses its agent never loads these.
  const queue = () => import("./queue.tsx");
  const turns = () => import("./turn.ts");
  bot.register({
    flows: [
      defineFlow(TURN_FLOW, turnInput, async (flow) => (await turns()).takeTurn(flow, options)),
      defineFlow(RESET_FLOW, z.undefined(), async (flow) => (await turns()).forgetConversation(flow)),
    ],
    actions: [defineAction(CANCEL_ACTION, z.array(z.string()), async (click) => (await queue()).cancelRequests(click))],
  });
  return {
    answer: async (turn) =>
      internalsOf(turn.thread).agentSettings
        ? (await queue()).acceptMessage(turn)
        : turn.thread.post(options.withoutAgent),
    reset: async (turn) => (await queue()).acceptReset(turn),
  };
}
