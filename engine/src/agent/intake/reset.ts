import { cancelRequest } from "../../approvals/endings.ts";
import type { FlowContext } from "../../flows/define.ts";
import { persist } from "../../kernel/kernel.ts";
import type { Turn } from "../../messaging/handlers.ts";
import { samePerson } from "../../people/person.ts";
import { REPEATABLE } from "../context.ts";
import { memories } from "../memory.ts";
import { RESET_FLOW } from "../names.ts";
import { takePlace } from "./queue.ts";
import { lockQueue } from "./waiting.tsx";

/**
 * Anyone in a chat may reset it, since all of them can write to the memory anyway. A reset waits its turn, so it never
 * ends someone else's request. It does cancel a request that the sender's own message led to.
 */
export function acceptReset(turn: Turn): Promise<void> {
  const { thread, from: by } = turn;
  return takePlace(turn, RESET_FLOW, async (tx) => {
    for (const { id, spec } of (await lockQueue(tx, thread.conversation)).questions) {
      if (spec.requester && samePerson(spec.requester, by))
        await cancelRequest(thread.scope.kernel, tx, id, { by, reason: "the conversation was reset" });
    }
    return undefined;
  });
}

export async function forgetConversation({ thread, step, requester }: FlowContext<undefined>): Promise<void> {
  const { scope, conversation } = thread;
  await step("forget", () => persist(scope.kernel, (tx) => memories.remove(tx, conversation)), REPEATABLE);
  const askedBy = conversation.type === "personal" ? "" : `, as ${requester?.name || "someone"} asked`;
  await thread.post(`The agent has forgotten this conversation${askedBy}.`);
}
