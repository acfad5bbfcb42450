import * as conversations from "../../store/conversations.ts";
import * as handlers from "../../store/handlers.ts";
import type { Transaction } from "../../store/index.ts";
import * as messages from "../../store/messages.ts";
import * as receipts from "../../store/receipts.ts";
import type { Bot } from "../bot.ts";
import type { ConnectedKernel } from "../kernel.ts";
import { containerOf, rowOf } from "../places.ts";
import { type Admission, admit } from "./admit.ts";
import type { Incoming } from "./incoming.ts";
import { overloaded, RefusedError } from "./refused.ts";

/** Unsent messages in one conversation, past which it gets no new turns. Decisions are always taken. */
const LONGEST_BACKLOG = 1000;

/** Stores an activity with all that it decides. A redelivery does nothing. */
export async function receive(
  kernel: ConnectedKernel,
  bot: Bot,
  tx: Transaction,
  incoming: Incoming,
): Promise<Admission> {
  const { key, kind, conversation, from } = incoming;
  if (!(await receipts.add(tx, { id: key, at: kernel.now() }))) return {};
  const admission = await admit(kernel, bot, tx, incoming);
  if (kind === "click" && !admission.handler) return admission;

  // The way back to the conversation, and to the channel around a thread.
  for (const id of new Set([conversation.id, containerOf(conversation.id)])) {
    const isOurs = await conversations.remember(tx, rowOf({ ...conversation, id }));
    if (!isOurs) throw new RefusedError("wrong-tenant", "This conversation belongs to another tenant.");
  }
  if (admission.handler) {
    const backlog = { conversation: conversation.id, limit: LONGEST_BACKLOG };
    if (!conversation.repliesInline && (await messages.beyond(tx, backlog))) throw overloaded();
    const text = incoming.kind === "message" ? incoming.detail.text : undefined;
    const received = { kind, from, text };
    await handlers.add(tx, { id: key, conversation: conversation.id, owner: kernel.worker.id, received });
  }
  return admission;
}
