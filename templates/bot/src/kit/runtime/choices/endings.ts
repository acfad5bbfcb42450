import type { PersonRef } from "../../model.ts";
import { plainTextOf } from "../../renderer/index.ts";
import * as choices from "../../store/choices.ts";
import type { Answer, Vote } from "../../store/documents.ts";
import type { Transaction } from "../../store/index.ts";
import type { ChoiceRow } from "../../store/tables.ts";
import { record } from "../audit.ts";
import { capabilitiesOf } from "../channels.ts";
import { wakeRun } from "../flows/wake.ts";
import type { Kernel } from "../kernel.ts";
import { queueEdit, queueNotice } from "../outbox/queue.ts";
import { personalChatOf } from "../places.ts";
import { quote } from "../quote.ts";
import { cardOf } from "./card.tsx";
import { relist } from "./listings.ts";
import { describeApprovers } from "./rule.ts";

export const subjectOf = ({ conversation, run_id, id }: ChoiceRow) => ({ conversation, run: run_id, choice: id });

/** The one way that a choice ends. The answer, its audit entry, the card and the flow's next step commit together. */
export async function settle(kernel: Kernel, tx: Transaction, choice: ChoiceRow, answer: Answer): Promise<void> {
  const votes = answer.status === "answered" ? answer.votes : choice.votes;
  const settled = { ...choice, votes, answer, due_at: null, settled_at: kernel.now() };
  await choices.save(tx, settled);
  await relist(tx, choice, settled);
  await record(
    kernel,
    tx,
    answer.status,
    subjectOf(choice),
    "by" in answer ? answer.by : undefined,
    auditDetailOf(answer),
  );
  await wakeRun(kernel, tx, choice.run_id);
  if (answer.status !== "undeliverable") await queueEdit(kernel, tx, choice.request.where, cardOf(settled));
}

/** What the audit trail keeps of a vote or an ending, beside who and when. */
export function auditDetailOf(outcome: Partial<Omit<Vote, "by">> & { reason?: string; status?: string }) {
  const { title, value, fields, reason, via } = outcome;
  return { title, value, fields, reason, via };
}

export type Cancellation = { by?: PersonRef; reason?: string; via?: Vote["via"] };

/** Returns false if the choice had already ended. */
export async function cancelChoice(kernel: Kernel, tx: Transaction, id: string, why: Cancellation): Promise<boolean> {
  const choice = await choices.lock(tx, id);
  if (!choice || choice.answer) return false;
  await settle(kernel, tx, choice, { status: "cancelled", ...why });
  return true;
}

/** Does nothing unless the message is the card of an open choice. */
export async function endAsUndeliverable(kernel: Kernel, tx: Transaction, id: string, reason: string): Promise<void> {
  const choice = await choices.lock(tx, id);
  if (!choice || choice.answer) return;
  await settle(kernel, tx, choice, { status: "undeliverable", reason });
  const { where, origin = where, requester } = choice.request;
  const notice = `I could not deliver ${nameOf(choice)}: ${reason}. Nothing was approved.`;
  await queueNotice(kernel, tx, origin, notice);
  // The conversation that refused the card may refuse the notice too.
  if (requester && where.id === origin.id && origin.type !== "personal") {
    await queueNotice(kernel, tx, personalChatOf(requester, origin), notice);
  }
}

/** Does nothing unless the message is the card of a choice, on a channel where it can be edited. */
export async function redrawCard(kernel: Kernel, tx: Transaction, id: string): Promise<void> {
  const choice = await choices.lock(tx, id);
  if (choice && capabilitiesOf(choice.request.where).updates)
    await queueEdit(kernel, tx, choice.request.where, cardOf(choice));
}

export function nextDeadline({ request, expires_at }: Pick<ChoiceRow, "request" | "expires_at">, now: number): number {
  return Math.min(expires_at, now + (request.remindEveryMs ?? Number.POSITIVE_INFINITY));
}

/** Expires a choice or reminds its approvers, whichever is due. */
export async function meetDeadline(kernel: Kernel, tx: Transaction, id: string): Promise<void> {
  const now = kernel.now();
  const choice = await choices.lock(tx, id);
  if (!choice?.due_at || choice.due_at > now) return;
  if (choice.expires_at <= now) return settle(kernel, tx, choice, { status: "expired" });
  await choices.save(tx, { ...choice, due_at: nextDeadline(choice, now) });
  const reminder = `Reminder: ${nameOf(choice)} is still open to ${describeApprovers(choice.request)}.`;
  await queueNotice(kernel, tx, choice.request.where, reminder);
}

const nameOf = ({ request }: ChoiceRow) => `the request ${quote(plainTextOf(request.card))}`;
