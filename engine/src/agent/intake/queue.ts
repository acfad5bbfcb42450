import { identify } from "../../approvals/rule.ts";
import { startRun } from "../../flows/lifecycle.ts";
import type { Turn } from "../../messaging/handlers.ts";
import { queueNotice } from "../../messaging/outbox.ts";
import type { Transaction } from "../../store/index.ts";
import type { Json } from "../../support/json.ts";
import { AGENT_LIMITS } from "../limits.ts";
import { queueOf } from "../names.ts";
import { lockQueue, offerToCancel } from "./waiting.tsx";

/**
 * Gives a flow its place in the conversation's queue. The look at the queue, the start and the word to a sender who
 * has to wait are one transaction, so no request can open unnoticed in between.
 */
export async function takePlace(
  { thread: { scope, conversation }, from }: Turn,
  flow: string,
  prepareInput: (tx: Transaction) => Promise<Json | undefined>,
): Promise<void> {
  const { kernel } = scope;
  await scope.perform("start", flow, (id) => async (tx) => {
    if ((await lockQueue(tx, conversation)).waiting >= AGENT_LIMITS.queue) {
      const notice = `${AGENT_LIMITS.queue} messages are waiting for the agent already. Please send that one again later.`;
      await queueNotice(kernel, tx, conversation, notice);
    } else {
      const launch = { input: await prepareInput(tx), conversation, requester: identify(from) };
      await startRun(kernel, tx, { id, flow, launch, queue: queueOf(conversation) });
    }
    await offerToCancel(kernel, tx, conversation);
  });
}
