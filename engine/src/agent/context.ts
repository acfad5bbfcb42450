import type { FlowContext } from "../flows/define.ts";
import type { ConnectedKernel } from "../kernel/kernel.ts";
import type { PersonRef } from "../people/person.ts";
import type { AgentOptions } from "./index.ts";
import type { TurnInput } from "./names.ts";
import type { Reply } from "./reply/reply.ts";

/** What every part of one turn works with: one message, and all that the agent does about it. */
export type AgentTurn = FlowContext<TurnInput> & {
  readonly requester: PersonRef;
  readonly kernel: ConnectedKernel;
  readonly options: AgentOptions;
  /** It is not replayed, so only a step may use it. */
  readonly reply: Reply;
};

/** For steps that are harmless to repeat. */
export const REPEATABLE = { idempotent: true };
