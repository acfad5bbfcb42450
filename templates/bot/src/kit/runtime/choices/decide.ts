import { isDeepStrictEqual } from "node:util";
import { type Person, samePerson } from "../../model.ts";
import { readFields } from "../../renderer/index.ts";
import * as choices from "../../store/choices.ts";
import type { Answer, Vote } from "../../store/documents.ts";
import type { Transaction } from "../../store/index.ts";
import type { ChoiceRow } from "../../store/tables.ts";
import { record } from "../audit.ts";
import { offeredButton } from "../controls.ts";
import type { Kernel } from "../kernel.ts";
import { queueEdit } from "../outbox/queue.ts";
import { cardOf, describeAnswer } from "./card.tsx";
import { auditDetailOf, settle, subjectOf } from "./endings.ts";
import { relist } from "./listings.ts";
import { describeApprovers, mayAnswer } from "./rule.ts";

/** Someone's try at answering. `key` names the button; `values` are the inputs as they come over the wire. */
export type Attempt = {
  by: Person;
  key: string;
  value?: unknown;
  values: Record<string, unknown>;
  /** Found in the input before it got here. */
  problems?: string[];
  via: Vote["via"];
};

export type Refusal = {
  outcome: "refused";
  reason: "unknown" | "elsewhere" | "not-offered" | "not-an-approver" | "late" | "already-voted" | "invalid";
  explanation: string;
};
export type Verdict = { outcome: "accepted" | "repeated" } | Refusal;

export const refusal = (reason: Refusal["reason"], explanation: string): Refusal => ({
  outcome: "refused",
  reason,
  explanation,
});
export const NOT_OFFERED = refusal("not-offered", "That is not one of the options on this card.");
export const invalid = (problems: string[]) => refusal("invalid", `Nothing was submitted. ${problems.join(" ")}`);

/**
 * The one place where an answer is judged, wherever it came from. The caller has locked the choice, and has checked
 * that this person can see it.
 */
export async function decide(kernel: Kernel, tx: Transaction, choice: ChoiceRow, attempt: Attempt): Promise<Verdict> {
  let { answer } = choice;
  if (!answer && choice.expires_at <= kernel.now()) {
    answer = { status: "expired" };
    await settle(kernel, tx, choice, answer);
  }
  const verdict = await count(kernel, tx, choice, answer, attempt);
  if (verdict.outcome === "refused") {
    await record(kernel, tx, "refused", subjectOf(choice), attempt.by, { reason: verdict.reason, via: attempt.via });
  }
  return verdict;
}

async function count(
  kernel: Kernel,
  tx: Transaction,
  choice: ChoiceRow,
  ended: Answer | null,
  attempt: Attempt,
): Promise<Verdict> {
  const { request } = choice;
  const { by, via } = attempt;
  const button = offeredButton(request.buttons, attempt.key, attempt.value);
  if (!button || button.action) return NOT_OFFERED;
  const { title, value, rejects } = button;
  const form = readFields(request.fields, attempt.values, { lenient: rejects });

  const theirs = choice.votes.filter((vote) => samePerson(vote.by, by));
  const repeats = (vote: Vote) =>
    form.ok && vote.title === title && isDeepStrictEqual(vote.value, value) && sameJson(vote.fields, form.fields);
  if (theirs.some(repeats)) return { outcome: "repeated" };
  if (ended) return refusal("late", `This request is already settled. ${describeAnswer(ended)}`);
  if (!mayAnswer(request, by))
    return refusal("not-an-approver", `This request is open only to ${describeApprovers(request)}.`);
  // Having agreed does not take away the right to object while the request is open.
  if (theirs.length > 0 && !rejects) return refusal("already-voted", "Your answer has been counted already.");
  if (attempt.problems?.length && !rejects) return invalid(attempt.problems);
  if (!form.ok) return invalid(form.problems);

  const vote: Vote = { by, title, value, fields: form.fields, at: new Date(kernel.now()).toISOString(), via };
  const votes = [...choice.votes, vote];
  if (rejects || votes.length >= request.rule.needed) {
    await settle(kernel, tx, choice, { status: "answered", votes, ...vote });
  } else {
    const voted = { ...choice, votes };
    await choices.save(tx, voted);
    await relist(tx, choice, voted);
    await record(kernel, tx, "voted", subjectOf(choice), by, auditDetailOf(vote));
    await queueEdit(kernel, tx, request.where, cardOf(voted));
  }
  return { outcome: "accepted" };
}

const sameJson = (one: object, other: object) => JSON.stringify(one) === JSON.stringify(other);
