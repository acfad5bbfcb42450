import type { Kernel } from "../kernel/kernel.ts";
import { rowOf } from "../people/address.ts";
import type { Conversation } from "../people/person.ts";
import * as conversations from "../store/conversations.ts";
import type { Transaction } from "../store/index.ts";
import * as messages from "../store/messages.ts";
import * as requests from "../store/requests.ts";
import * as sendQueues from "../store/send-queues.ts";
import { type MessageRow, PRIORITY } from "../store/tables.ts";
import { newId } from "../support/ids.ts";

export type Outgoing = { id: string; body: object | null; controls?: MessageRow["controls"]; isRequest?: boolean };

type Post = Outgoing & { run?: string; activityId?: string; remindsOf?: string };

/** With an `activityId`, the body replaces that activity instead of being posted. */
export async function queuePost(kernel: Kernel, tx: Transaction, to: Conversation, message: Post): Promise<void> {
  const { id, body, controls = null, run = null, activityId = null, remindsOf = null } = message;
  if (to.isNowhere) return kernel.log.warn({ run }, "message dropped: its run has no conversation");
  // No activity ever comes from a stand-in for a personal chat, so its route is kept fresh here.
  if (to.member) await conversations.remember(tx, rowOf(to));
  else if (to.isAssumed) await conversations.addIfUnknown(tx, rowOf(to));
  await joinQueue(kernel, tx, to);
  await messages.add(tx, {
    id,
    conversation: to.id,
    body: body && JSON.stringify(body),
    controls,
    updated_at: kernel.now(),
    run_id: run,
    activity_id: activityId,
    priority: priorityOf(tx, message),
    reminds_of: remindsOf,
  });
}

/** A run that posts more cards than this at once is asking a group, and must not keep everyone else waiting. */
const MOST_URGENT_CARDS = 10;
const cardsByRun = new WeakMap<Transaction, Map<string | undefined, number>>();

function priorityOf(tx: Transaction, { run, activityId, remindsOf, isRequest }: Post): number {
  if (activityId || remindsOf) return PRIORITY.housekeeping;
  if (!isRequest) return PRIORITY.post;
  const counts = cardsByRun.get(tx) ?? new Map<string | undefined, number>();
  const count = (counts.get(run) ?? 0) + 1;
  cardsByRun.set(tx, counts.set(run, count));
  return count > MOST_URGENT_CARDS ? PRIORITY.broadcast : PRIORITY.request;
}

/** A null body deletes the message. */
export async function queueEdit(kernel: Kernel, tx: Transaction, to: Conversation, message: Outgoing): Promise<void> {
  const { id, body, controls = null } = message;
  await joinQueue(kernel, tx, to);
  await messages.revise(tx, {
    id,
    conversation: to.id,
    body: body && JSON.stringify(body),
    controls,
    updated_at: kernel.now(),
  });
}

/** An edit by the team's code. A request's card is left alone, since it must always show the stored outcome. */
export async function queueEditOfOwn(kernel: Kernel, tx: Transaction, message: Outgoing): Promise<void> {
  const { id } = message;
  const known = await messages.find(tx, { id });
  if (known && !(await requests.find(tx, { id: requests.idOfCard(id) })))
    await queueEdit(kernel, tx, known.address, message);
  else kernel.log.warn({ message: id }, "edit dropped: the message is gone, or is the card of a request");
}

/** A line of text from the kit itself. A refused click may be the first that the bot hears of its conversation. */
export const queueNotice = (kernel: Kernel, tx: Transaction, to: Conversation, text: string): Promise<void> =>
  queuePost(kernel, tx, { isAssumed: true, ...to }, { id: newId(kernel.now()), body: kernel.renderer.message(text) });

/** It takes the place of an earlier one that is still unsent, and is dropped if the request ends before it goes. */
export async function queueReminder(
  kernel: Kernel,
  tx: Transaction,
  to: Conversation,
  request: string,
  body: object,
): Promise<void> {
  await sendQueues.lock(tx, to.id);
  await messages.removeUnsentReminders(tx, { conversation: to.id, request });
  const reminder = { id: newId(kernel.now()), body, remindsOf: request };
  await queuePost(kernel, tx, { isAssumed: true, ...to }, reminder);
}

async function joinQueue({ worker, db }: Kernel, tx: Transaction, { id }: Conversation): Promise<void> {
  await sendQueues.lock(tx, id);
  await sendQueues.join(tx, { id, owner: worker?.id ?? null });
  tx.afterCommit(() => (worker ? worker.deliver(id) : db.notify()));
}
