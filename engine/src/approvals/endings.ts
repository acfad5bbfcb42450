import { plainTextOf } from "../cards/text.ts";
import { timeAsText } from "../cards/time.ts";
import { signalRun } from "../flows/lifecycle.ts";
import { record } from "../kernel/audit.ts";
import type { Cancellation, Kernel } from "../kernel/kernel.ts";
import { explained, type Words, wordsFor } from "../languages/index.ts";
import { capabilitiesOf } from "../messaging/channels.ts";
import { queueEdit, queueNotice, queueReminder } from "../messaging/outbox.ts";
import { personalChatOf } from "../people/address.ts";
import { type Conversation, samePerson } from "../people/person.ts";
import type { Answer, Vote } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as messages from "../store/messages.ts";
import * as requests from "../store/requests.ts";
import type { RequestRow } from "../store/tables.ts";
import { quote } from "../support/text.ts";
import { cardIn, reminderOf } from "./card.tsx";
import { relist } from "./listings.ts";
import { cardsOf, isAwaited, whoMayAnswer } from "./roster.ts";
import { failCopy, meetRosterDeadlines } from "./routing.ts";
import { firstLineOf, inWordsOf } from "./shown.ts";

export const subjectOf = ({ conversation, run_id, id }: RequestRow) => ({ conversation, run: run_id, request: id });

/** The one way that a request ends. The answer, its audit entry, the card and the flow's next step commit together. */
export async function settle(
  kernel: Kernel,
  tx: Transaction,
  request: RequestRow,
  answer: Answer,
  why: Cancellation = {},
): Promise<void> {
  const votes = answer.status === "answered" ? answer.votes : request.votes;
  const settled = { ...request, votes, answer, due_at: null, settled_at: kernel.now() };
  await requests.save(tx, settled);
  await relist(tx, request, settled);
  await record(
    kernel,
    tx,
    answer.status,
    subjectOf(request),
    "by" in answer ? answer.by : undefined,
    // The deciding vote, since the answer leaves out a comment that only one voter made.
    { byRun: why.byRun, ...auditDetailOf((answer.status === "answered" && votes.at(-1)) || answer) },
  );
  // Null has the flow ask again, should an operator take it up.
  const value = why.mayResume ? null : answer;
  await signalRun(kernel, tx, request.run_id, {
    key: request.id,
    value,
    at: Math.min(kernel.now(), request.expires_at),
  });
  if (answer.status !== "undeliverable" || request.roster) await redraw(kernel, tx, settled);
}

/** Makes every card of a request show how it stands. */
export async function redraw(kernel: Kernel, tx: Transaction, request: RequestRow): Promise<void> {
  for (const card of cardsOf(request)) await queueEdit(kernel, tx, card.where, cardIn(kernel, request, card));
}

/** What the audit trail keeps of a vote or an ending, beside who and when. */
export function auditDetailOf(outcome: Partial<Omit<Vote, "by">> & { reason?: string; status?: string }) {
  const { title, value, fields, reason, via, onBehalfOf } = outcome;
  return { title, value, fields, reason, via, onBehalfOf };
}

/** Returns false if the request had already ended. */
export async function cancelRequest(kernel: Kernel, tx: Transaction, id: string, why: Cancellation): Promise<boolean> {
  const request = await requests.lock(tx, id);
  if (!request || request.answer) return false;
  await settle(kernel, tx, request, { status: "cancelled", by: why.by, reason: why.reason, via: why.via }, why);
  return true;
}

export async function cancelRequestsOfRun(
  kernel: Kernel,
  tx: Transaction,
  id: string,
  why: Cancellation,
): Promise<void> {
  for (const request of await requests.openOfRun(tx, { id })) await cancelRequest(kernel, tx, request.id, why);
}

/** Does nothing unless the message is the card of an open request. */
export async function endAsUndeliverable(kernel: Kernel, tx: Transaction, id: string, reason: string): Promise<void> {
  const request = await requests.lock(tx, requests.idOfCard(id));
  if (!request || request.answer) return;
  if (id !== request.id) return failCopy(kernel, tx, request, id, reason);
  // The card that was refused is not to be sent again with the outcome on it.
  await endUndelivered(
    kernel,
    tx,
    { ...request, roster: request.roster && { ...request.roster, isPosted: false } },
    reason,
  );
}

export async function endUndelivered(kernel: Kernel, tx: Transaction, request: RequestRow, reason: string) {
  await settle(kernel, tx, request, { status: "undeliverable", reason });
  const { where, origin = where, requester } = request.spec;
  const notice = (t: Words) =>
    t("I could not deliver the request {request}: {reason}. Nothing was approved.", {
      request: nameOf(request, t),
      reason: explained(t, reason),
    });
  await tellRequester(kernel, tx, request, notice);
  // The conversation that refused the card may refuse the notice too.
  if (requester && !request.roster?.problems.length && where.id === origin.id && origin.type !== "personal") {
    await queueNotice(kernel, tx, personalChatOf(requester, origin), notice(wordsFor(origin)));
  }
}

/** Says something where the run began. One that began in no conversation has only its requester's own chat. */
export function tellRequester(
  kernel: Kernel,
  tx: Transaction,
  { spec }: RequestRow,
  text: (t: Words) => string,
): Promise<void> {
  const { where, origin = where, requester } = spec;
  return queueNotice(
    kernel,
    tx,
    origin.isNowhere && requester ? personalChatOf(requester, origin) : origin,
    text(wordsFor(origin)),
  );
}

/** A run that asks a whole department must not bury its requester in notices. */
const MOST_NOTICES = 3;

/** For a requester who has no card in front of them. */
export async function tellWhoHasIt(kernel: Kernel, tx: Transaction, request: RequestRow): Promise<void> {
  const { requester } = request.spec;
  const isTheirs = ({ where }: { where: Conversation }) =>
    requester && where.member && samePerson(where.member, requester);
  if (!requester || cardsOf(request).some(isTheirs)) return;
  if (await requests.openBeyond(tx, { id: request.run_id, limit: MOST_NOTICES })) return;
  const { where, origin = where, rule } = request.spec;
  await tellRequester(kernel, tx, request, (t) =>
    t("I have sent the request {request} to {approvers}, who can answer until {time}.", {
      request: nameOf(request, t),
      approvers: (typeof rule.approvers === "string" && where.member?.name) || whoMayAnswer(request, t),
      time: timeAsText(request.expires_at, origin),
    }),
  );
}

/** Does nothing unless the message is the card of a request, on a channel where it can be edited. */
export async function redrawCard(kernel: Kernel, tx: Transaction, id: string): Promise<void> {
  const request = await requests.lock(tx, requests.idOfCard(id));
  const card = request && cardsOf(request).find((one) => one.id === id);
  if (card && capabilitiesOf(card.where).updates)
    await queueEdit(kernel, tx, card.where, cardIn(kernel, request, card));
}

export function nextDeadline({ spec, expires_at }: Pick<RequestRow, "spec" | "expires_at">, now: number): number {
  return Math.min(expires_at, now + (spec.remindEveryMs ?? Number.POSITIVE_INFINITY));
}

/** Expires a request or reminds its approvers, whichever is due. */
export async function meetDeadline(kernel: Kernel, tx: Transaction, id: string): Promise<void> {
  const now = kernel.now();
  const request = await requests.lock(tx, id);
  if (!request?.due_at || request.due_at > now) return;
  if (request.expires_at <= now) return settle(kernel, tx, request, { status: "expired" });
  if (request.roster) return meetRosterDeadlines(kernel, tx, request);
  await requests.save(tx, { ...request, due_at: nextDeadline(request, now) });
  await remind(kernel, tx, request);
}

/** Reminds the request's own conversation, and everyone with a card of their own who has not answered. */
export async function remind(kernel: Kernel, tx: Transaction, request: RequestRow, { isEscalation = false } = {}) {
  const text = (t: Words) =>
    t(
      isEscalation
        ? "Nobody has settled the request {request} yet, so it is now open to {approvers}."
        : "Reminder: the request {request} is still open to {approvers}.",
      { request: nameOf(request, t), approvers: whoMayAnswer(request, t) },
    );
  for (const { id, where, person } of cardsOf(request)) {
    if (person && (isEscalation || !isAwaited(request, person))) continue;
    const activityId = (await messages.find(tx, { id }))?.activity_id;
    await queueReminder(
      kernel,
      tx,
      where,
      request.id,
      reminderOf(kernel, request, where, text(wordsFor(where)), activityId),
    );
  }
}

/** How a request is quoted. Of one that went elsewhere, notices reach people who may not read it. */
export function nameOf(request: RequestRow, t: Words): string {
  const { card, origin } = inWordsOf(t, request).spec;
  return origin || request.roster ? firstLineOf(card) : quote(plainTextOf(card));
}
