// Whom a request's rule has led to so far, and so who may answer it now. A request whose rule names everyone by id,
// in one conversation, needs no roster.

import { lookedUp } from "../kernel/look-ups.ts";
import type { People } from "../kernel/people.ts";
import { english, type Words } from "../languages/index.ts";
import { personalChatOf } from "../people/address.ts";
import type { DirectoryError } from "../people/directory.ts";
import { type Conversation, type PersonRef, samePerson } from "../people/person.ts";
import type { Copy, Roster, Rule, Vote } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import type { RequestRow } from "../store/tables.ts";
import { describeApprovers, isExcluded, isPersonRef, mayAnswer, nameOfApprover } from "./rule.ts";

type Request = Pick<RequestRow, "spec" | "roster">;

export const needsRoster = ({ approvers, askIn, escalate, handOn }: Rule): boolean =>
  Boolean(askIn || escalate || handOn) || (typeof approvers !== "string" && !approvers.every(isPersonRef));

export const EMPTY_ROSTER: Roster = {
  named: [],
  groups: [],
  deputies: [],
  copies: [],
  isPosted: false,
  pending: [],
  problems: [],
  failures: 0,
  escalations: 0,
  due: {},
};

/** The request's roster, or the one that says the same as its rule. */
export function rosterOf({ roster, spec: { rule }, due_at }: Request & Pick<RequestRow, "due_at">): Roster {
  if (roster) return roster;
  const named = typeof rule.approvers === "string" ? [] : rule.approvers.filter(isPersonRef);
  return { ...EMPTY_ROSTER, named, isPosted: true, due: { reminder: due_at ?? undefined } };
}

/** One vote towards the quorum. With `groups`, its holder must be in one of them when it is used. */
export type Seat = { holder: PersonRef; isDeputy: boolean; groups?: readonly string[] };

const includes = (people: readonly PersonRef[], person: PersonRef) => people.some((one) => samePerson(one, person));

const hasGivenUp = ({ deputies }: Roster, person: PersonRef) =>
  deputies.some((deputy) => deputy.how !== "stand-in" && samePerson(deputy.for, person));

/** The seats that this person might use, their own first. */
export function seatsOf({ spec, roster }: Request, person: PersonRef): Seat[] {
  const own = { holder: person, isDeputy: false };
  if (!roster) return mayAnswer(spec, person) ? [own] : [];
  if (isExcluded(spec, person)) return [];
  const seats: Seat[] = [];
  if (!hasGivenUp(roster, person)) {
    if (typeof spec.rule.approvers === "string" || includes(roster.named, person)) seats.push(own);
    else if (roster.groups.length > 0) seats.push({ ...own, groups: roster.groups.map(({ group }) => group) });
  }
  for (const deputy of roster.deputies) {
    if (samePerson(deputy.person, person)) seats.push({ holder: deputy.for, isDeputy: true, groups: deputy.groups });
  }
  return seats;
}

export const isUsed = ({ holder }: Pick<Seat, "holder">, votes: readonly Vote[]): boolean =>
  votes.some((vote) => samePerson(vote.onBehalfOf ?? vote.by, holder));

/** The first of these seats that holds now, or why that is not known. The caller runs under `withLookUps`. */
export function confirmSeat(
  tx: Transaction,
  { spec }: Request,
  seats: Seat[],
): { seat?: Seat; failure?: DirectoryError } {
  let failure: DirectoryError | undefined;
  for (const seat of seats) {
    const { holder, groups } = seat;
    if (!groups) return { seat };
    const key = JSON.stringify([holder.id, holder.aadObjectId, groups]);
    const result = lookedUp(tx, key, (people) => isInAny(people, holder, groups, spec.where));
    if (result.value) return { seat };
    failure ??= result.failure;
  }
  return { failure };
}

/** One group that says yes is enough, even if another cannot be asked. */
async function isInAny(people: People, person: PersonRef, groups: readonly string[], near: Conversation) {
  const answers = await Promise.allSettled(groups.map((group) => people.isMember(person, group, near)));
  if (answers.some((answer) => answer.status === "fulfilled" && answer.value)) return true;
  for (const answer of answers) if (answer.status === "rejected") throw answer.reason;
  return false;
}

/** For deciding what to show someone. It may ask the directory, and throws if that fails. */
export async function hasSeat(people: People, request: Request, person: PersonRef): Promise<boolean> {
  const seats = seatsOf(request, person);
  if (seats.some(({ groups }) => !groups)) return true;
  for (const { holder, groups = [] } of seats)
    if (await isInAny(people, holder, groups, request.spec.where)) return true;
  return false;
}

/** Those who are asked by name, deputies included. Members of groups are not among them. */
export function approversOf({ spec: { rule }, roster }: Request): PersonRef[] {
  if (!roster) return typeof rule.approvers === "string" ? [] : rule.approvers.filter(isPersonRef);
  const named = roster.named.filter((person) => !hasGivenUp(roster, person));
  return [...named, ...roster.deputies.map(({ person }) => person).filter((person) => !includes(named, person))];
}

/** Everyone whom the request was ever put to. */
export function everyoneAsked(request: Request): PersonRef[] {
  const { roster } = request;
  if (!roster) return approversOf(request);
  const deputies = roster.deputies.flatMap((deputy) => [deputy.person, deputy.for]);
  return [...roster.named, ...roster.groups.flatMap(({ members = [] }) => members), ...deputies];
}

/** Whether the request still waits for this person. It takes a group's members as they were when it was asked. */
export const isAwaited = (request: Request & Pick<RequestRow, "votes">, person: PersonRef): boolean =>
  !request.votes.some(({ by }) => samePerson(by, person)) &&
  seatsOf(request, person).some((seat) => !isUsed(seat, request.votes));

export const actingFor = (person: { name?: string }, holder: { name?: string } | undefined, t: Words = english) => ({
  name: holder
    ? t("{name} (for {holder})", { name: person.name || t("someone"), holder: holder.name || t("another approver") })
    : person.name,
});

/** Who may answer now, as the subject of a sentence. */
export function whoMayAnswer({ spec, roster }: Request, t: Words = english): string {
  if (!roster) return describeApprovers(spec, t);
  const names = [
    ...(typeof spec.rule.approvers === "string" ? [{ name: describeApprovers(spec, t) }] : []),
    ...roster.named.filter((person) => !hasGivenUp(roster, person)),
    ...roster.deputies.map((deputy) => actingFor(deputy.person, deputy.for, t)),
    ...[...roster.groups, ...roster.pending.map(({ approver }) => approver)].map((one) => ({
      name: nameOfApprover(one, t),
    })),
  ];
  const approvers = names.map(({ name }) => ({ id: "", name }));
  return describeApprovers({ rule: { approvers, needed: 1 } }, t);
}

/** The card in this person's own chat, if they were sent one. */
export const copyFor = ({ roster }: Pick<RequestRow, "roster">, person: PersonRef): Copy | undefined =>
  roster?.copies.findLast(({ to }) => samePerson(to, person));

/** Whether they were sent a card of their own, and it was not refused. */
export function hasOwnCard(request: Pick<RequestRow, "roster">, person: PersonRef): boolean {
  const copy = copyFor(request, person);
  return Boolean(copy && !copy.failure);
}

/** The roster with a card for this person, unless they have one. */
export function withCopyFor(requestId: string, roster: Roster, to: PersonRef): Roster {
  const copy = copyFor({ roster }, to);
  if (copy && !copy.failure) return roster;
  return { ...roster, copies: [...roster.copies, { id: `${requestId}.${roster.copies.length}`, to }] };
}

/** Every card of a request that has been, or is being, posted: its message's id, and its conversation. */
export function cardsOf({ id, spec: { where }, roster }: Request & { id: string }) {
  const cards: { id: string; where: Conversation; person?: PersonRef }[] =
    roster?.isPosted === false ? [] : [{ id, where }];
  for (const { id, to, failure, locale = where.locale } of roster?.copies ?? [])
    if (!failure) cards.push({ id, where: personalChatOf(to, { ...where, locale }), person: to });
  return cards;
}

/** Whether enough people have a card, or may yet get one. */
export function canBeMet(request: RequestRow): boolean {
  const { spec, roster, votes } = request;
  if (!roster || typeof spec.rule.approvers === "string") return true;
  if (roster.pending.length > 0 || (roster.due.escalation ?? request.expires_at) < request.expires_at) return true;
  if (roster.groups.some(({ members }) => !members)) return true;
  const able: PersonRef[] = [];
  const seats: PersonRef[] = [];
  for (const person of everyoneAsked(request)) {
    if (copyFor(request, person)?.failure || includes(able, person) || !isAwaited(request, person)) continue;
    able.push(person);
    for (const seat of seatsOf(request, person))
      if (!isUsed(seat, votes) && !includes(seats, seat.holder)) seats.push(seat.holder);
  }
  return votes.length + Math.min(able.length, seats.length) >= spec.rule.needed;
}
