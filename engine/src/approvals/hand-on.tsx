// Moving a seat to someone else: by the approver who has it, or by an operator.

import { buttonId, HAND_ON } from "../cards/buttons.ts";
import { Button, Input, Text } from "../cards/components.ts";
import { toTree } from "../cards/tree.ts";
import { record } from "../kernel/audit.ts";
import type { ConnectedKernel, Kernel } from "../kernel/kernel.ts";
import { lookedUp, withLookUps } from "../kernel/look-ups.ts";
import type { People } from "../kernel/people.ts";
import { english, explained, type Words, wordsFor } from "../languages/index.ts";
import type { Incoming } from "../messaging/activities.ts";
import { queueNotice } from "../messaging/outbox.ts";
import {
  checkWho,
  EMAIL,
  identify,
  isSomeoneElse,
  type Person,
  type PersonRef,
  samePerson,
  type Who,
} from "../people/person.ts";
import type { RequestSpec, Vote } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as requests from "../store/requests.ts";
import type { RequestRow } from "../store/tables.ts";
import { type DialogReply, withProblem } from "./dialog-reply.tsx";
import { nameOf, subjectOf } from "./endings.ts";
import { confirmSeat, copyFor, isUsed, rosterOf, type Seat, seatsOf, whoMayAnswer, withCopyFor } from "./roster.ts";
import { nearOf, saveRoster } from "./routing.ts";
import { isExcluded } from "./rule.ts";
import { type Refusal, refusal, unconfirmed, type Verdict } from "./votes.ts";

/** Someone who is to get a seat. `seesCard` means that they are where the request's own card is. */
export type Recipient = { person: PersonRef; seesCard: boolean };

/** Undefined unless Teams knows them, since a card could not reach them otherwise. */
export async function findRecipient(people: People, spec: RequestSpec, who: Who): Promise<Recipient | undefined> {
  const person = await people.find(who, nearOf(spec));
  if (!person?.id) return undefined;
  return { person: identify(person), seesCard: !spec.rule.askIn && (await people.isIn(spec.where, person)) };
}

/** The seats that someone could give away. A stand-in has only borrowed theirs. */
export function seatsToGive(request: RequestRow, person: PersonRef): Seat[] {
  const isBorrowed = ({ holder }: Seat) =>
    request.roster?.deputies.some((one) => one.how === "stand-in" && one.for === holder);
  if (request.votes.some(({ by }) => samePerson(by, person))) return [];
  return seatsOf(request, person).filter((seat) => !isUsed(seat, request.votes) && !isBorrowed(seat));
}

/**
 * Hands an approver's part in a request to someone else. The caller has checked that `by` can see the request. A
 * refusal's `explanation` is fit to show.
 */
export function handOn(
  kernel: ConnectedKernel,
  id: string,
  by: Person,
  to: Who,
  via: Vote["via"],
  t: Words = english,
): Promise<Verdict> {
  const who = checkWho(to);
  return withLookUps(kernel, async (tx) => {
    const request = await requests.lock(tx, id);
    return request
      ? handOnLocked(kernel, tx, request, by, who, via, t)
      : refusal("unknown", t("There is no such request."));
  });
}

async function handOnLocked(
  kernel: Kernel,
  tx: Transaction,
  request: RequestRow,
  by: Person,
  to: Who,
  via: Vote["via"],
  t: Words,
) {
  const verdict = await attempt();
  if (verdict.outcome === "refused")
    await record(kernel, tx, "refused", subjectOf(request), by, { reason: verdict.reason, via, action: "hand on" });
  return verdict;

  async function attempt(): Promise<Verdict> {
    const seat = seatToHandOn(kernel, tx, request, by, t);
    if ("outcome" in seat) return seat;
    const { value: recipient, failure } = lookedUp(tx, "recipient", (people) =>
      findRecipient(people, request.spec, to),
    );
    if (failure)
      return refusal(
        "invalid",
        t("I could not look that person up: {reason}.", { reason: explained(t, failure.message) }),
      );
    if (!recipient)
      return refusal("invalid", t("I cannot find that person. They must share a chat or a team with me."));
    const { requester } = request.spec;
    if (requester && !samePerson(seat.holder, recipient.person) && !isSomeoneElse(requester, recipient.person))
      return refusal("invalid", t("A request cannot be handed to the person who made it."));
    const problem = await transfer(kernel, tx, request, { from: by, seat, recipient, via }, t);
    return problem ? refusal("invalid", problem) : { outcome: "accepted" };
  }
}

function seatToHandOn(kernel: Kernel, tx: Transaction, request: RequestRow, by: Person, t: Words): Seat | Refusal {
  if (!request.spec.rule.handOn) return refusal("not-offered", t("This request cannot be handed on."));
  if (request.answer || request.expires_at <= kernel.now())
    return refusal("late", t("This request is already settled."));
  const { seat, failure } = confirmSeat(tx, request, seatsToGive(request, by));
  if (seat) return seat;
  if (failure) return unconfirmed(failure, t);
  return refusal(
    "not-an-approver",
    t("Only an approver who has not answered can hand this on, and no stand-in. It is open to {approvers}.", {
      approvers: whoMayAnswer(request, t),
    }),
  );
}

/** With no `seat`, the recipient gets a new one. With no `via`, it is an operator's doing. */
type Transfer = { from?: PersonRef; seat?: Seat; recipient: Recipient; via?: Vote["via"]; reason?: string };

/** Returns why it cannot be done, if it cannot. The caller has locked the request. */
export async function transfer(
  kernel: Kernel,
  tx: Transaction,
  request: RequestRow,
  change: Transfer,
  t: Words = english,
) {
  const {
    from,
    seat,
    recipient: { person, seesCard },
    via,
    reason,
  } = change;
  const name = person.name || t("That person");
  if (isExcluded(request.spec, person))
    return t("{name} made this request, or cannot be told from whoever did.", { name });
  if (request.votes.some(({ by }) => samePerson(by, person))) return t("{name} has answered already.", { name });
  const isOpenToAll = typeof request.spec.rule.approvers === "string";
  if (
    (from && samePerson(from, person)) ||
    ((!isOpenToAll || seesCard) && seatsToGive(request, person).some(({ groups }) => !groups))
  )
    return t("{name} is an approver already, and nobody counts twice.", { name });

  let roster = rosterOf(request);
  const holder = seat && identify(seat.holder);
  const deputies = roster.deputies.filter((deputy) => !(holder && samePerson(deputy.for, holder)));
  if (holder && !samePerson(holder, person))
    deputies.push({ person, for: holder, groups: seat.groups, how: via ? "handed-on" : "reassigned" });
  const named = holder ? roster.named : [...roster.named, person];
  roster = { ...roster, named, deputies, isPosted: roster.isPosted || seesCard };
  if (!seesCard) roster = withCopyFor(request.id, roster, person);
  const saved = await saveRoster(kernel, tx, request, roster);

  const detail = { from: from && identify(from), to: person, onBehalfOf: holder, via, reason };
  await record(kernel, tx, via ? "handed-on" : "reassigned", subjectOf(request), via && from, detail);
  if (seesCard && !copyFor(saved, person)) {
    await queueNotice(kernel, tx, request.spec.where, handedOn(request, change));
  }
  return undefined;
}

/** The dialog behind a card's "Hand on" button. */
export async function handOnDialog(
  kernel: Kernel,
  tx: Transaction,
  request: RequestRow,
  { kind, from, conversation, detail: { values } }: Incoming<"dialog-open" | "dialog-submit">,
): Promise<DialogReply> {
  const t = wordsFor(conversation);
  const ask = (problem?: string) => {
    const form = toTree([
      <Text>{t("They will answer in your place, and you no longer can.")}</Text>,
      <Input name="email" label={t("Their e-mail address")} required maxLength={320} />,
      <Button onClick={{ id: buttonId(request.id, HAND_ON.key) }}>{t("Hand on")}</Button>,
    ]);
    return { title: t("Hand on"), card: kernel.renderer.card(withProblem(form, problem ? values : {}, problem), t) };
  };
  if (kind === "dialog-open") {
    const seat = seatToHandOn(kernel, tx, request, from, t);
    return "outcome" in seat ? { message: seat.explanation } : ask();
  }
  const email = String(values.email ?? "").trim();
  if (!EMAIL.test(email)) return ask(t("Enter one e-mail address, such as ben@example.com."));
  const verdict = await handOnLocked(kernel, tx, request, from, checkWho({ email }), "dialog", t);
  if (verdict.outcome !== "refused") return undefined;
  return verdict.reason === "invalid" ? ask(verdict.explanation) : { message: verdict.explanation };
}

function handedOn(request: RequestRow, { from, recipient, via }: Transfer): string {
  const t = wordsFor(request.spec.where);
  const who = via ? from?.name || t("An approver") : t("An operator");
  return t("{who} has handed the request {request} to {name}.", {
    who,
    request: nameOf(request, t),
    name: recipient.person.name || t("That person"),
  });
}
