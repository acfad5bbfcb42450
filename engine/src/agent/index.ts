import type { Interrupt } from "@ag-ui/core";
import * as z from "zod";
import type { Bot, ReceivedMessage } from "../bot/bot.ts";
import type { Content } from "../cards/tree.ts";
import { defineFlow } from "../flows/define.ts";
import { defineAction, type Handler } from "../messaging/handlers.ts";
import { agentSettingsOf } from "../settings/agent.ts";
import { CANCEL_ACTION, RESET_FLOW, TURN_FLOW, turnInput } from "./names.ts";
import type { Audience, Tool } from "./tool.ts";

export type AgentOptions = {
  /** The built-in agent's system prompt. A remote agent gets it as context. */
  instructions?: string;
  tools?: readonly Tool[];
  /** Who answers a remote agent's interrupt. The person whose message led to it, by default. */
  whoAnswers?: (interrupt: Interrupt) => Audience | Promise<Audience>;
  /** Posted in place of an answer while no agent is configured. */
  withoutAgent: Content;
};

type Agent = {
  /** Hands a message and its files to the agent, after any that came before it in this conversation. */
  readonly answer: Handler<ReceivedMessage>;
  /** Makes the agent forget this conversation, once the messages before this one are answered. */
  readonly reset: Handler;
};

/** Gives a bot the agent that its settings name. The agent's code is loaded when it is first needed. */
export function addAgent(bot: Bot, options: AgentOptions): Agent {
  const names = (options.tools ?? []).map(({ name }) => name);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new Error(`Two tools are named "${repeated}". Rename one.`);

  const load = () => import("./loaded.ts");
  bot.register({
    flows: [
      defineFlow(TURN_FLOW, turnInput, async (flow) => (await load()).takeTurn(flow, options)),
      defineFlow(RESET_FLOW, z.undefined(), async (flow) => (await load()).forgetConversation(flow)),
    ],
    actions: [defineAction(CANCEL_ACTION, z.array(z.string()), async (click) => (await load()).cancelQuestion(click))],
  });
  return {
    answer: async (turn) =>
      agentSettingsOf(turn.thread.scope.kernel.env)
        ? (await load()).acceptMessage(turn)
        : turn.thread.post(options.withoutAgent),
    reset: async (turn) => (await load()).acceptReset(turn),
  };
}
