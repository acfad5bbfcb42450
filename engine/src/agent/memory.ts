import type { Message } from "@ag-ui/core";
import type { OutboundMessage } from "../cards/renderer.ts";
import { conversationHolder } from "../kernel/state.ts";
import type { Conversation, PersonRef } from "../people/person.ts";
import type { Transaction } from "../store/index.ts";
import * as state from "../store/state.ts";
import type { Outcome } from "./outcome.ts";

export type Memory = {
  threadId: string;
  messages: Message[];
  state?: unknown;
  /** Everyone whose words have been in it, which is how an erasure finds it. */
  speakers: PersonRef[];
  /** The agent may refuse a new run on this thread: it waits for a resume, or is still busy with an earlier run. */
  isBlocked?: boolean;
  /** The latest run of the agent. Its outcome is here before the flow's journal has it. */
  round: { key: string; attempt: string; outcome?: Outcome; unsent?: OutboundMessage[] };
};

/** The message that a run is writing, so that another process can finish it rather than add a second. */
type OpenDraft = { run: string; activityId: string; isStream: boolean };

/** One value of the kit's own per conversation. */
function stored<Value>(name: string) {
  const keyOf = ({ id }: Conversation) => ({ holder: conversationHolder(id), name });
  return {
    async lock(tx: Transaction, of: Conversation) {
      await tx.lock(`${name}/${of.id}`);
      return (await state.read(tx, keyOf(of)))?.stored.value as Value | undefined;
    },
    write: (tx: Transaction, of: Conversation, value: Value) => state.write(tx, { ...keyOf(of), stored: { value } }),
    remove: (tx: Transaction, of: Conversation) => state.remove(tx, keyOf(of)),
  };
}

export const memories = stored<Memory>("kit:agent");
export const drafts = stored<OpenDraft>("kit:agent-draft");
