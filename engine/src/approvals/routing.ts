// Takes a stored request to its approvers: looks them up, gives each a card that they can see, and escalates. The
// look-ups run between transactions and are safe to repeat, so neither a crash nor an outage loses the request.

import { isDeepStrictEqual } from "node:util";
import { record } from "../kernel/audit.ts";
import { type ConnectedKernel, type Kernel, persist, retrieve } from "../kernel/kernel.ts";
import { localeOf } from "../kernel/locales.ts";
import { lookUpFailureOf, type Near, type People } from "../kernel/people.ts";
import { because, explained, wordsFor } from "../languages/index.ts";
import { queueEdit, queueNotice, queuePost } from "../messaging/outbox.ts";
import { DirectoryError } from "../people/directory.ts";
import { isByEmail, type PersonRef, samePerson, type Who } from "../people/person.ts";
import type { Approver, RequestSpec, Roster } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as requests from "../store/requests.ts";
import type { RequestRow } from "../store/tables.ts";
import { cardIn } from "./card.tsx";
import { endUndelivered, nameOf, remind, subjectOf, tellRequester, tellWhoHasIt } from "./endings.ts";
import { relist } from "./listings.ts";
import { canBeMet, cardsOf, copyFor, EMPTY_ROSTER, rosterOf, whoMayAnswer, withCopyFor } from "./roster.ts";
import { nameOfApprover } from "./rule.ts";
import { withStandIns } from "./stand-ins.ts";

/** After this long, another process repeats the look-ups. */
const LEASE_MS = 60_000;
const RETRY = { firstMs: 2000, longestMs: 15 * 60_000, quietTimes: 4 };
/** A larger group is asked in a channel. */
const MOST_COPIES = 100;

type Pending = Roster["pending"][number];

export const nearOf = ({ where, origin }: RequestSpec): Near => (origin ? [where, origin] : [where]);

/** Stands in for posting the card of a request that needs a roster. */
export function startRouting(kernel: Kernel, tx: Transaction, request: RequestRow): Promise<RequestRow> {
  const { spec, created_at } = request;
  const { approvers } = spec.rule;
  const pending = typeof approvers === "string" ? [] : approvers.map((approver) => ({ approver }));
  const due = {
    lookUp: startLookUps(kernel, tx, request.id),
    reminder: spec.remindEveryMs && created_at + spec.remindEveryMs,
    escalation: escalationTime(request, 0),
  };
  return saveRoster(kernel, tx, request, { ...EMPTY_ROSTER, pending, due });
}

function escalationTime({ spec, created_at }: RequestRow, index: number): number | undefined {
  const next = spec.rule.escalate?.[index];
  return next && created_at + next.afterMs;
}

function startLookUps({ worker, now }: Kernel, tx: Transaction, id: string): number {
  tx.afterCommit(() => worker?.route(id));
  return now() + (worker ? LEASE_MS : 0);
}

/** The one way that a roster changes. The lists, the deadline and every card follow from it. */
export async function saveRoster(kernel: Kernel, tx: Transaction, before: RequestRow, changed: Roster) {
  const roster = await withLocales(tx, before, await withStandIns(kernel, tx, before, changed));
  const times = Object.values(roster.due).filter((time) => time !== undefined);
  const after = { ...before, roster, due_at: Math.min(before.expires_at, ...times) };
  if (after.due_at === before.due_at && isDeepStrictEqual(roster, before.roster)) return before;
  await requests.saveRoster(tx, after);
  await relist(tx, before, after);

  const isNew = !before.roster && !roster.isPosted;
  const posted = new Set(isNew ? [] : cardsOf(before).map(({ id }) => id));
  // An edit would empty a form that someone is filling in.
  const readsDifferently = whoMayAnswer(before) !== whoMayAnswer(after);
  for (const card of cardsOf(after)) {
    if (!posted.has(card.id))
      await queuePost(kernel, tx, card.where, { run: after.run_id, ...cardIn(kernel, after, card) });
    else if (readsDifferently) await queueEdit(kernel, tx, card.where, cardIn(kernel, after, card));
  }
  return after;
}

/** Does whatever is due for an open request with a roster, short of its expiry. */
export async function meetRosterDeadlines(kernel: Kernel, tx: Transaction, request: RequestRow): Promise<void> {
  const now = kernel.now();
  const { spec } = request;
  const roster = structuredClone(rosterOf(request));
  const { due } = roster;
  const isDue = (time: number | undefined) => time !== undefined && time <= now;
  while (isDue(due.escalation)) {
    const add = spec.rule.escalate?.[roster.escalations++]?.add ?? [];
    roster.pending.push(...add.map((approver) => ({ approver, isLate: true }) as const));
    Object.assign(due, { escalation: escalationTime(request, roster.escalations), lookUp: now });
    await record(kernel, tx, "escalated", subjectOf(request), undefined, { add });
  }
  if (isDue(due.lookUp)) due.lookUp = startLookUps(kernel, tx, request.id);
  const reminds = isDue(due.reminder);
  if (reminds) due.reminder = spec.remindEveryMs && now + spec.remindEveryMs;
  await saveRoster(kernel, tx, request, roster);
  if (reminds) await remind(kernel, tx, request);
}

/** Whom one entry of the rule has led to. `members` is missing for a group too large to list. */
type Found = { members?: PersonRef[]; needCopies: PersonRef[] };
type Outcome = Pending & ({ found: Found } | { failure: DirectoryError });

/** Makes a request's pending look-ups, and stores what they found. */
export async function route(kernel: ConnectedKernel, id: string): Promise<void> {
  const request = await retrieve(kernel, (tx) => requests.find(tx, { id }));
  if (!request?.roster || request.answer) return;
  const outcomes: Outcome[] = [];
  for (const pending of request.roster.pending) {
    try {
      outcomes.push({ ...pending, found: await lookUp(kernel.people, request.spec, pending) });
    } catch (err) {
      kernel.log.warn({ err, request: id }, "look-up failed");
      outcomes.push({ ...pending, failure: lookUpFailureOf(err) });
    }
  }
  await persist(kernel, async (tx) => {
    const locked = await requests.lock(tx, id);
    if (locked && !locked.answer) await applyOutcomes(kernel, tx, locked, outcomes);
  });
}

const final = (why: string) => new DirectoryError(why, "final");

async function lookUp(people: People, spec: RequestSpec, { approver, isLate }: Pending): Promise<Found> {
  const { where, rule, requester } = spec;
  const near = nearOf(spec);
  const isExcluded = (person: PersonRef) => rule.excludeRequester && requester && samePerson(requester, person);
  const seesCard = async (person: PersonRef) => !rule.askIn && (await people.isIn(where, person));
  // Ids that are given identify someone already. The rest of them are welcome, and not worth waiting for.
  const find = (who: Who) => (isByEmail(who) ? people.find(who, near) : people.find(who, near).catch(() => who));

  if (!("group" in approver)) {
    const named = await ("managerOf" in approver ? people.find(approver.managerOf, near) : find(approver));
    if (!named) throw final(because("nobody with that address shares a chat or a team with this bot"));
    const person = "managerOf" in approver ? await people.managerOf(named, near) : named;
    if (!person) throw final(because("the directory names no manager who can be asked"));
    if (isExcluded(person)) return { members: [], needCopies: [] };
    return { members: [person], needCopies: (await seesCard(person)) ? [] : [person] };
  }

  const listed = await people.membersOf(approver.group, MOST_COPIES, where);
  if (!listed) throw final(because("the directory has no such group"));
  const hasSharedCard = !rule.askIn && where.type !== "personal";
  if (listed.length > MOST_COPIES) {
    if (hasSharedCard) return { needCopies: [] };
    throw final(
      because("a group of more than {most} people must be asked in a channel or group chat", { most: MOST_COPIES }),
    );
  }
  const members: PersonRef[] = [];
  for (const who of listed) {
    const person = isByEmail(who) || !hasSharedCard ? await find(who) : who;
    if (person && !isExcluded(person)) members.push(person);
  }
  if (members.length === 0) throw final(because("the group has no member who may answer"));
  const outside: PersonRef[] = [];
  let present = 0;
  for (const person of members) {
    if (!(await seesCard(person))) outside.push(person);
    // Enough of them have the card in front of them, so the rest need not be disturbed.
    else if (++present >= rule.needed && hasSharedCard && !isLate) return { members, needCopies: [] };
  }
  return { members, needCopies: outside };
}

async function applyOutcomes(kernel: Kernel, tx: Transaction, request: RequestRow, outcomes: Outcome[]) {
  const { id, spec } = request;
  let roster = structuredClone(rosterOf(request));
  const problems: string[] = [];
  const retried: { what: string; failure: DirectoryError }[] = [];
  let isEscalated = false;

  for (const outcome of outcomes) {
    const { approver } = outcome;
    // Another process may have got there first.
    const index = roster.pending.findIndex((pending) => isDeepStrictEqual(pending.approver, approver));
    if (index < 0) continue;
    if ("failure" in outcome) {
      const { failure } = outcome;
      const what = notLookedUp(approver, failure.message);
      if (failure.kind === "passing" || failure.kind === "setup") {
        retried.push({ what, failure });
        continue;
      }
      problems.push(what);
      await record(kernel, tx, "unreachable", subjectOf(request), undefined, { approver, reason: failure.message });
    } else {
      const { members, needCopies } = outcome.found;
      if ("group" in approver) roster.groups.push({ ...approver, members });
      else roster.named.push(...(members ?? []).filter((one) => !roster.named.some((other) => samePerson(one, other))));
      for (const person of needCopies) roster = withCopyFor(id, roster, person);
      isEscalated ||= Boolean(outcome.isLate) && needCopies.length !== members?.length;
      // With the address beside the ids, an erasure finds both.
      const people = members?.map((person) => ("email" in approver ? { ...person, email: approver.email } : person));
      await record(kernel, tx, "routed", subjectOf(request), undefined, { approver, people });
    }
    roster.pending.splice(index, 1);
  }

  roster.problems.push(...problems);
  roster.isPosted ||= !spec.rule.askIn && roster.named.length + roster.groups.length > 0;
  roster.failures = retried.length > 0 ? roster.failures + 1 : 0;
  const backOff = Math.min(RETRY.firstMs * 2 ** (roster.failures - 1), RETRY.longestMs);
  const waits = retried.map(({ failure }) => Math.max(backOff, failure.options.retryAfterMs ?? 0));
  // An escalation that came during these look-ups has begun its own.
  if (waits.length > 0) roster.due.lookUp = kernel.now() + Math.ceil(Math.max(...waits));
  else if (roster.pending.length === 0) roster.due.lookUp = undefined;

  const lasting = retried.find(({ failure }) => failure.kind === "setup" || roster.failures > RETRY.quietTimes);
  const explains = lasting && !roster.isDelayExplained;
  roster.isDelayExplained = retried.length > 0 && (roster.isDelayExplained || Boolean(lasting));
  const saved = await saveRoster(kernel, tx, request, roster);
  if (explains)
    await tellRequester(kernel, tx, saved, (t) =>
      t("{problem}. I will keep trying, for the request {request}.", {
        problem: explained(t, lasting.what),
        request: nameOf(saved, t),
      }),
    );
  if (isEscalated && request.roster?.isPosted) await remind(kernel, tx, saved, { isEscalation: true });
  const isRouted = roster.pending.length === 0 && request.roster?.pending.some(({ isLate }) => !isLate);
  if (isRouted && (spec.origin || !roster.isPosted) && canBeMet(saved)) await tellWhoHasIt(kernel, tx, saved);
  await endOrExplain(kernel, tx, saved, problems);
}

function notLookedUp(approver: Approver, reason: string): string {
  if ("group" in approver)
    return because("The group {name} could not be looked up: {reason}", {
      name: approver.name || approver.group,
      reason,
    });
  if ("managerOf" in approver) {
    const name = nameOfApprover(approver.managerOf);
    return name
      ? because("The manager of {name} could not be looked up: {reason}", { name, reason })
      : because("The manager of the person named could not be looked up: {reason}", { reason });
  }
  const name = "email" in approver ? approver.email : approver.name;
  return name
    ? because("{name} could not be looked up: {reason}", { name, reason })
    : because("An approver could not be looked up: {reason}", { reason });
}

/** Ends a request that too few people can answer. One that can still be met goes on, and the requester is told. */
export async function endOrExplain(kernel: Kernel, tx: Transaction, request: RequestRow, news: string[]) {
  if (!canBeMet(request)) {
    const problems = request.roster?.problems
      .slice(0, 3)
      .join("; ")
      .replace(/^(The|An) /, (word) => word.toLowerCase());
    return endUndelivered(kernel, tx, request, problems || because("too few different people may answer it"));
  }
  if (news.length === 0) return;
  await tellRequester(kernel, tx, request, (t) =>
    t("{problem}. I am still waiting for an answer to the request {request}.", {
      problem: news
        .slice(0, 3)
        .map((one) => explained(t, one))
        .join(". "),
      request: nameOf(request, t),
    }),
  );
}

/** Locks, one at a time, the open requests with a roster that wait for this person. */
export async function* routedTo(tx: Transaction, tenant: string, { id, aadObjectId }: PersonRef) {
  for (const party of [aadObjectId?.toLowerCase(), id]) {
    for (const found of party ? await requests.routedTo(tx, { tenant, party }) : []) {
      const request = await requests.lock(tx, found.id);
      if (request && !request.answer) yield request;
    }
  }
}

/** Someone has removed the bot, and with it their own cards. */
export async function failCopiesOf(kernel: Kernel, tx: Transaction, tenant: string, person: PersonRef) {
  for await (const request of routedTo(tx, tenant, person)) {
    const copy = copyFor(request, person);
    if (copy) await failCopy(kernel, tx, request, copy.id, because("they have removed this app"));
  }
}

/** Notes that someone's own card was refused for good. Whatever was handed to them goes back. */
export async function failCopy(kernel: Kernel, tx: Transaction, request: RequestRow, id: string, reason: string) {
  const roster = structuredClone(rosterOf(request));
  const copy = roster.copies.find((one) => one.id === id);
  if (!copy || copy.failure) return;
  copy.failure = reason;
  const returned = roster.deputies.filter(({ person, how }) => how !== "stand-in" && samePerson(person, copy.to));
  roster.deputies = roster.deputies.filter((deputy) => !returned.includes(deputy));
  const { name } = copy.to;
  const problem = name
    ? because("{name} could not be reached: {reason}", { name, reason })
    : because("An approver could not be reached: {reason}", { reason });
  roster.problems.push(problem);
  await record(kernel, tx, "unreachable", subjectOf(request), undefined, { approver: copy.to, reason });
  const saved = await saveRoster(kernel, tx, request, roster);
  for (const { for: holder } of returned) {
    const theirs =
      cardsOf(saved).find(({ person }) => person && samePerson(person, holder)) ??
      cardsOf(saved).find(({ person }) => !person);
    const t = wordsFor(theirs?.where);
    if (theirs)
      await queueNotice(
        kernel,
        tx,
        theirs.where,
        t("{problem}. So the request {request} is back with {name}.", {
          problem: explained(t, problem),
          request: nameOf(saved, t),
          name: holder.name || t("its approver"),
        }),
      );
  }
  await endOrExplain(kernel, tx, saved, returned.length > 0 ? [] : [problem]);
}

/** A new copy is in its reader's language, and stays so. */
async function withLocales(tx: Transaction, before: RequestRow, roster: Roster): Promise<Roster> {
  const known = before.roster?.copies.length ?? 0;
  const added = roster.copies.slice(known).map(async (copy) => {
    const locale = await localeOf(tx, copy.to);
    return locale ? { ...copy, locale } : copy;
  });
  return { ...roster, copies: [...roster.copies.slice(0, known), ...(await Promise.all(added))] };
}
