import { record } from "../kernel/audit.ts";
import type { ConnectedKernel, Kernel } from "../kernel/kernel.ts";
import { lookUpFailureOf } from "../kernel/people.ts";
import { personHolder } from "../kernel/state.ts";
import { explained, wordsFor } from "../languages/index.ts";
import type { Turn } from "../messaging/handlers.ts";
import {
  type Conversation,
  checkWho,
  EMAIL,
  identify,
  isByEmail,
  isSomeoneElse,
  type PersonRef,
  samePerson,
  type Who,
} from "../people/person.ts";
import type { Deputy, Roster } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as state from "../store/state.ts";
import type { RequestRow } from "../store/tables.ts";
import { EngineError } from "../support/errors.ts";
import { rosterOf, withCopyFor } from "./roster.ts";
import { routedTo, saveRoster } from "./routing.ts";

/** Who answers for someone, from one instant up to another, in milliseconds since 1970. */
export type StandIn = { person: PersonRef; from: number; until: number };

/**
 * A stand-in that cannot be named. Its message is fit to show to whoever tried.
 *
 * @example
 * if (error instanceof StandInError) await thread.post(error.message);
 */
export class StandInError extends EngineError {
  override name = "StandInError";
}

const LONGEST_MS = 366 * 86_400_000;

/** A rule may know someone by either id. */
const keysOf = ({ id, aadObjectId }: PersonRef) =>
  [aadObjectId?.toLowerCase(), id].flatMap((id) => (id ? { holder: personHolder({ id }), name: "kit:stand-in" } : []));

/** Undefined if they have none, now or to come. */
export async function standInOf(kernel: Kernel, tx: Transaction, person: PersonRef): Promise<StandIn | undefined> {
  const rows = await Promise.all(keysOf(person).map((key) => state.read(tx, key)));
  const standIn = rows.find(Boolean)?.stored.value as StandIn | undefined;
  return standIn && standIn.until > kernel.now() ? standIn : undefined;
}

/**
 * Names someone's stand-in, or with `undefined` ends the arrangement. Their open requests follow at once.
 * `near` is any conversation in their tenant.
 */
export async function setStandIn(
  kernel: ConnectedKernel,
  near: Conversation,
  absent: PersonRef,
  wanted: { person: Who; from?: number; until: number } | undefined,
): Promise<StandIn | undefined> {
  const owner = identify((await kernel.people.find(absent, [near]).catch(() => absent)) ?? absent);
  const standIn = wanted && (await checked(kernel, near, owner, wanted));
  await kernel.db.transaction(async (tx) => {
    for (const key of keysOf(owner))
      await (standIn ? state.write(tx, { ...key, stored: { value: standIn } }) : state.remove(tx, key));
    const detail = standIn && { to: standIn.person, from: isoOf(standIn.from), until: isoOf(standIn.until) };
    await record(
      kernel,
      tx,
      standIn ? "stand-in-named" : "stand-in-removed",
      { conversation: "" },
      owner,
      detail ?? {},
    );
    for await (const request of routedTo(tx, near.tenantId, owner))
      await saveRoster(kernel, tx, request, rosterOf(request));
  });
  return standIn;
}

const isoOf = (time: number) => new Date(time).toISOString();

async function checked(
  kernel: ConnectedKernel,
  near: Conversation,
  owner: PersonRef,
  { person: who, from = kernel.now(), until }: { person: Who; from?: number; until: number },
): Promise<StandIn> {
  const t = wordsFor(near);
  if (!(from < until && until > kernel.now()))
    throw new StandInError(t("Give an end that is after the start, and still to come."));
  if (until - kernel.now() > LONGEST_MS) throw new StandInError(t("A stand-in can be named for up to a year ahead."));
  if (isByEmail(who) && !EMAIL.test(String(who.email).trim()))
    throw new StandInError(t("Give one e-mail address, such as ben@example.com."));
  const person = await kernel.people.find(checkWho(who), [near]).catch((error) => {
    throw new StandInError(
      t("I could not look that person up: {reason}.", { reason: explained(t, lookUpFailureOf(error).message) }),
      { cause: error },
    );
  });
  if (!person?.id) throw new StandInError(t("I cannot find that person. They must share a chat or a team with me."));
  if (!isSomeoneElse(person, owner)) throw new StandInError(t("Name someone other than yourself."));
  return { person: identify(person), from, until };
}

/** The roster with the stand-ins who hold now. Only people asked by name have one: a group covers for itself. */
export async function withStandIns(
  kernel: Kernel,
  tx: Transaction,
  request: RequestRow,
  roster: Roster,
): Promise<Roster> {
  const { rule, requester } = request.spec;
  if (!rule.handOn) return roster;
  const now = kernel.now();
  const deputies: Deputy[] = roster.deputies.filter(({ how }) => how !== "stand-in");
  const changes: number[] = [];
  let current = roster;
  const standIns = await Promise.all(roster.named.map((holder) => standInOf(kernel, tx, holder)));
  for (const [index, holder] of roster.named.entries()) {
    const isTheirs = (deputy: Deputy) => samePerson(deputy.for, holder);
    const standIn = deputies.some(isTheirs) ? undefined : standIns[index];
    // Nobody approves their own request by standing in.
    if (!standIn || (requester && !isSomeoneElse(requester, standIn.person))) continue;
    const { person, from, until } = standIn;
    changes.push(from > now ? from : until);
    if (from > now) continue;
    deputies.push({ person, for: holder, how: "stand-in" });
    if (roster.deputies.some((deputy) => isTheirs(deputy) && samePerson(deputy.person, person))) continue;
    current = withCopyFor(request.id, current, person);
  }
  const { standIn: _, ...due } = roster.due;
  return { ...current, deputies, due: changes.length > 0 ? { ...due, standIn: Math.min(...changes) } : due };
}

/**
 * The stand-in of whoever sent this activity, who answers in their place on requests that allow `handOn`. `set` throws
 * a `StandInError` if the person cannot be found or the dates make no sense.
 *
 * @example
 * await standInFor(turn).set({ email: "cy@example.com" }, { until: new Date("2027-08-15T00:00+02:00") });
 */
export function standInFor({ thread: { scope, conversation }, from }: Pick<Turn, "thread" | "from">) {
  const { kernel } = scope;
  return {
    get: (): Promise<StandIn | undefined> => kernel.db.read((tx) => standInOf(kernel, tx, from)),
    /** From now, unless `from` is given. It replaces any earlier one. */
    set: (person: Who, period: { from?: Date; until: Date }): Promise<StandIn | undefined> =>
      setStandIn(kernel, conversation, from, { person, from: period.from?.getTime(), until: period.until.getTime() }),
    remove: async (): Promise<void> => void (await setStandIn(kernel, conversation, from, undefined)),
  };
}
