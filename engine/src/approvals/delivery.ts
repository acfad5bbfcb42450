// Whether a request has reached anyone. Without this, a card that never arrived looks like a slow approver.

import { personalChatOf } from "../people/address.ts";
import type { Conversation, PersonRef } from "../people/person.ts";
import * as deliveries from "../store/deliveries.ts";
import type { Transaction } from "../store/index.ts";
import type { RequestRow } from "../store/tables.ts";

/** `failing` is still being tried, and `undeliverable` has been given up. */
export type DeliveryStatus = "delivered" | "queued" | "failing" | "undeliverable";

export type CardDelivery = {
  id: string;
  where: Conversation;
  /** Set for a card in someone's own chat. */
  to?: PersonRef;
  status: DeliveryStatus;
  reason?: string;
  /** Undefined once the message has been erased. */
  message?: deliveries.DeliveryRow;
};

/** Of the message's first post. An edit may be outstanding all the same. */
export function statusOf({ activity_id, due_at, failures }: deliveries.DeliveryRow): DeliveryStatus {
  if (activity_id !== null) return "delivered";
  if (due_at === null) return "undeliverable";
  return failures > 0 ? "failing" : "queued";
}

export const unsentSince = ({ failing_since, updated_at }: deliveries.DeliveryRow): number =>
  Math.min(failing_since ?? updated_at, updated_at);

/** Every card that a request has been given, those that were refused included. */
export async function deliveriesOf(tx: Transaction, { id, spec, roster, answer }: RequestRow): Promise<CardDelivery[]> {
  const { where } = spec;
  const cards: CardDelivery[] = [];
  const message = roster?.isPosted === false ? undefined : await deliveries.find(tx, { id });
  if (message) {
    const reason = answer?.status === "undeliverable" ? answer.reason : undefined;
    cards.push({ id, where, to: where.member, status: statusOf(message), reason, message });
  }
  for (const { id, to, failure } of roster?.copies ?? []) {
    const message = await deliveries.find(tx, { id });
    const status = failure ? "undeliverable" : message && statusOf(message);
    if (status) cards.push({ id, where: personalChatOf(to, where), to, status, reason: failure, message });
  }
  return cards;
}

/** Since when an approver has been waiting to be looked up, and so has had no card. */
export function lookingUpSince({ spec, roster, created_at }: RequestRow): number | undefined {
  if (!roster?.pending.length) return undefined;
  const escalation = roster.pending.every(({ isLate }) => isLate) && spec.rule.escalate?.[roster.escalations - 1];
  return created_at + (escalation ? escalation.afterMs : 0);
}

/** Since when the bot has owed someone a card, or nobody has had one. */
export function undeliveredSince(request: RequestRow, cards: CardDelivery[]): number | undefined {
  if (!cards.some(({ status }) => status === "delivered")) return request.created_at;
  const times = cards.flatMap(({ status, message }) =>
    message && (status === "queued" || status === "failing") ? unsentSince(message) : [],
  );
  const earliest = Math.min(...times, lookingUpSince(request) ?? Number.POSITIVE_INFINITY);
  return Number.isFinite(earliest) ? earliest : undefined;
}
