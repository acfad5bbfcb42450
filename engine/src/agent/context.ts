// What all parts of the agent share: the turn, the limits and the stored names.

import * as z from "zod";
import type { FlowContext } from "../bot/flow.ts";
import { type ConversationTransaction, type Internals, referenceOf } from "../bot/internals.ts";
import { type Words, wordsFor } from "../languages/index.ts";
import type { Conversation, PersonRef } from "../people/person.ts";
import type { AgentOptions } from "./index.ts";
import type { Reply } from "./reply.ts";
import type { Memory } from "./round.ts";

/** What every part of one turn works with: one message, and all that the agent does about it. */
export type AgentTurn = FlowContext<TurnInput> & {
  readonly requester: PersonRef;
  readonly engine: Internals;
  readonly options: AgentOptions;
  /** It is not replayed, so only a step may use it. */
  readonly reply: Reply;
};

/** A turn keeps the locale of the message that began it. */
export const wordsOf = ({ thread }: AgentTurn): Words => wordsFor(thread.conversation);

/** Ends a notice, so that whoever runs the bot can find the run. */
export const referenceTo = (turn: AgentTurn, t = wordsOf(turn)): string =>
  t("Reference: {reference}", { reference: referenceOf(turn.runId) });

/** For steps that are harmless to repeat. */
export const REPEATABLE = { idempotent: true };

/** What bounds the agent. Lengths are in UTF-16 code units. */
export const AGENT_LIMITS = {
  /** Messages in one conversation that wait for their turn. */
  queue: 20,
  /** Runs of the agent in a row with no person answering in between. */
  rounds: 10,
  /** Tool calls, and interrupts, in one run. */
  calls: 20,
  /** Times that one call is asked about again because its rule has changed. */
  ruleChanges: 3,
  runMinutes: 15,
  /** Text, reasoning and arguments from one run. */
  output: 400_000,
  /** Messages, calls and results from one run. */
  parts: 2000,
  arguments: 100_000,
  /** A tool's result, and any message of an earlier turn. */
  message: 20_000,
  historyMessages: 100,
  history: 200_000,
  state: 1_000_000,
} as const;

// Stored runs and posted buttons refer to these names, so they must outlive any change to the code.
export const TURN_FLOW = "agent";
export const RESET_FLOW = "agent-reset";
export const CANCEL_ACTION = "agent-cancel";

export const queueOf = ({ id }: Conversation): string => `agent:${id}`;

/** A file's bytes wait outside the run, which is kept long after they are needed. */
export const turnInput = z.object({
  text: z.string(),
  files: z.array(z.object({ id: z.string(), name: z.string(), contentType: z.string() })),
});
export type TurnInput = z.output<typeof turnInput>;

/** One value of the agent's own per conversation. Writing undefined removes it. */
export const storedValue = <Value>(name: string) => ({
  lock: (tx: ConversationTransaction) => tx.lockValue(name) as Promise<Value | undefined>,
  write: (tx: ConversationTransaction, value: Value | undefined) => tx.setValue(name, value),
});

export const memories = storedValue<Memory>("kit:agent");

/** The turns that the latest reset has ended. They are not cancelled, so that an approved tool runs to its end. */
export const resetTurns = storedValue<string[]>("kit:agent-reset");
