import { isDeepStrictEqual } from "node:util";
import { type OfferedButton, offeredButton } from "../cards/buttons.ts";
import { wireIdOf } from "../cards/fields.ts";
import { readFields } from "../cards/validation.ts";
import { record } from "../kernel/audit.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { english, explained, type Words } from "../languages/index.ts";
import { type Person, samePerson } from "../people/person.ts";
import type { Answer, Fields, RequestSpec, Vote } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as requests from "../store/requests.ts";
import type { RequestRow } from "../store/tables.ts";
import { clip } from "../support/text.ts";
import { describeAnswer } from "./card.tsx";
import { auditDetailOf, redraw, settle, subjectOf } from "./endings.ts";
import { relist } from "./listings.ts";
import { agreedFields, type Binding, bindingOf, countedVotes, differences, shownValue } from "./quorum.tsx";
import { confirmSeat, isUsed, seatsOf, whoMayAnswer } from "./roster.ts";
import { saveRoster } from "./routing.ts";
import { inWordsOf } from "./shown.ts";

/** Someone's try at answering. `key` names the button; `values` are the inputs as they come over the wire. */
export type Attempt = {
  by: Person;
  key: string;
  value?: unknown;
  values: Record<string, unknown>;
  /** Found in the input before it got here. */
  problems?: string[];
  via: Vote["via"];
  /** The language of whoever answers, for a refusal. */
  t?: Words;
};

export type Refusal = {
  outcome: "refused";
  reason:
    | "unknown"
    | "elsewhere"
    | "not-offered"
    | "not-an-approver"
    | "late"
    | "already-voted"
    | "invalid"
    | "differs"
    | "unconfirmed";
  explanation: string;
};
export type Verdict = { outcome: "accepted" | "repeated" } | Refusal;

export const refusal = (reason: Refusal["reason"], explanation: string): Refusal => ({
  outcome: "refused",
  reason,
  explanation,
});
export const notOffered = (t: Words) => refusal("not-offered", t("That is not one of the options on this card."));
export const unconfirmed = ({ message }: Error, t: Words) =>
  refusal(
    "unconfirmed",
    t("Nothing was submitted, because I could not check your groups: {reason}. Please try again.", {
      reason: explained(t, message),
    }),
  );
export const invalid = (problems: string[], t: Words) =>
  refusal("invalid", [t("Nothing was submitted."), ...problems].join(" "));

/**
 * The one place where an answer is judged, wherever it came from. The caller has locked the request, and has checked
 * that this person can see it. It may need the directory, so the transaction is one of `withLookUps`.
 */
export async function decide(kernel: Kernel, tx: Transaction, request: RequestRow, attempt: Attempt): Promise<Verdict> {
  let { answer } = request;
  if (!answer && request.expires_at <= kernel.now()) {
    answer = { status: "expired" };
    await settle(kernel, tx, request, answer);
  }
  // Stand-ins are those of this moment.
  const { roster, spec } = request;
  const current = !answer && roster && spec.rule.handOn ? await saveRoster(kernel, tx, request, roster) : request;
  const verdict = await count(kernel, tx, current, answer, attempt);
  if (verdict.outcome === "refused") {
    await record(kernel, tx, "refused", subjectOf(request), attempt.by, { reason: verdict.reason, via: attempt.via });
  }
  return verdict;
}

async function count(
  kernel: Kernel,
  tx: Transaction,
  request: RequestRow,
  ended: Answer | null,
  attempt: Attempt,
): Promise<Verdict> {
  const { spec } = request;
  const { by, via, t = english } = attempt;
  const binding = bindingOf(request);
  const sawBoundValues = attempt.key === binding?.key;
  const button = offeredButton(spec.buttons, sawBoundValues ? binding.original.key : attempt.key, attempt.value);
  if (!button || button.action) return notOffered(t);
  const { title, value, rejects } = button;
  const form = readForm(
    inWordsOf(t, request).spec,
    attempt.values,
    button,
    rejects || sawBoundValues ? binding : undefined,
    t,
  );

  const counted = ended ? request.votes : countedVotes(request);
  const theirs = counted.filter((vote) => samePerson(vote.by, by));
  const repeats = (vote: Vote) =>
    form.ok &&
    vote.title === title &&
    isDeepStrictEqual(vote.value, value) &&
    isDeepStrictEqual(vote.fields, form.fields);
  if (theirs.some(repeats)) return { outcome: "repeated" };
  if (ended)
    return refusal(
      "late",
      `${t("This request is already settled.")} ${describeAnswer(inWordsOf(t, request).answer ?? ended, t)}`,
    );
  const seats = seatsOf(request, by);
  const free = seats.filter((one) => !isUsed(one, counted));
  const { seat, failure } = confirmSeat(tx, request, [...free, ...seats.filter((one) => !free.includes(one))]);
  if (failure) return unconfirmed(failure, t);
  if (!seat)
    return refusal(
      "not-an-approver",
      t("This request is open only to {approvers}.", { approvers: whoMayAnswer(request, t) }),
    );
  // Having agreed does not take away the right to object while the request is open.
  if (theirs.length > 0 && !rejects) return refusal("already-voted", t("Your answer has been counted already."));
  if (!free.includes(seat) && !rejects)
    return refusal("already-voted", t("Someone has answered in this place already."));
  if (attempt.problems?.length && !rejects) return invalid(attempt.problems, t);
  const disagreement = binding && !rejects && form.ok && disagreementWith(binding, form.fields, t);
  // A form that is filled in wrongly is out of date too, if it still has the bound fields.
  if (binding && !sawBoundValues && (disagreement || !form.ok)) await redraw(kernel, tx, request);
  if (!form.ok) return invalid(form.problems, t);
  if (disagreement) return disagreement;

  const at = new Date(kernel.now()).toISOString();
  const vote: Vote = {
    by,
    title,
    value,
    fields: form.fields,
    at,
    via,
    ...(seat.isDeputy && { onBehalfOf: seat.holder }),
  };
  const votes = [...counted, vote];
  if (rejects || votes.length >= spec.rule.needed) {
    await settle(kernel, tx, request, {
      status: "answered",
      votes,
      ...vote,
      fields: rejects ? vote.fields : agreedFields(votes),
    });
  } else {
    const voted = { ...request, votes };
    await requests.save(tx, voted);
    await relist(tx, request, voted);
    await record(kernel, tx, "voted", subjectOf(request), by, auditDetailOf(vote));
    await redraw(kernel, tx, voted);
  }
  return { outcome: "accepted" };
}

/** A bound field has no input, so it is not sent. Agreeing takes its bound value, and rejecting leaves it out. */
function readForm(
  spec: RequestSpec,
  values: Attempt["values"],
  button: OfferedButton,
  binding: Binding | undefined,
  t: Words,
) {
  const unsent = binding?.fields.filter(({ name }) => !Object.hasOwn(values, wireIdOf(name))) ?? [];
  const sent = spec.fields.filter((field) => !unsent.includes(field));
  const form = readFields(sent, values, button, t);
  if (!form.ok || !binding || button.rejects) return form;
  const bound = Object.entries(binding.first.fields).filter(([name]) => unsent.some((field) => field.name === name));
  return { ...form, fields: { ...Object.fromEntries(bound), ...form.fields } };
}

function disagreementWith(binding: Binding, fields: Fields, t: Words): Refusal | undefined {
  const { by, fields: bound } = binding.first;
  const values = differences(binding, fields).map(
    (field) => `${clip(field.label, 60)}: ${clip(shownValue(field, bound, t) ?? t("(left blank)"), 200)}`,
  );
  if (values.length === 0) return undefined;
  return refusal(
    "differs",
    t(
      "Your answer was not counted. {name} has agreed to other values ({values}). Agree to those as they are shown now, or decline.",
      { name: by.name || t("Someone"), values: values.join("; ") },
    ),
  );
}
