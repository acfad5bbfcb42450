import type { Conversation } from "../../model.ts";
import * as conversations from "../../store/conversations.ts";
import type { Transaction } from "../../store/index.ts";
import * as lines from "../../store/lines.ts";
import * as messages from "../../store/messages.ts";

/** Empties the line of a conversation whose replies travel in the HTTP response. */
export async function takeReplies(tx: Transaction, conversation: Conversation): Promise<object[]> {
  const { id } = conversation;
  const known = (await conversations.find(tx, { id }))?.address;
  if (!known?.repliesInline || known.tenantId !== conversation.tenantId || known.channel !== conversation.channel)
    return [];
  await lines.lock(tx, id);
  const replies: object[] = [];
  for (
    let next = await messages.nextToSend(tx, { conversation: id });
    next;
    next = await messages.nextToSend(tx, { conversation: id })
  ) {
    if (next.body) replies.push(JSON.parse(next.body));
    await messages.markDone(tx, { id: next.id, revision: next.revision, activity_id: "" });
  }
  return replies;
}
