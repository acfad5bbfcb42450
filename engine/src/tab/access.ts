import { LRUCache } from "lru-cache";
import {
  type ConnectedKernel,
  countedVotes,
  everyoneAsked,
  hasOwnCard,
  idFrom,
  inWordsOf,
  isAwaited,
  lastChangeOf,
  listNames,
  partyOf,
  personalChatOf,
  quote,
  type RequestRow,
  type RequestStore,
  Routine,
  seatsOf,
} from "../bot/internals.ts";
import { type Words, wordsFor } from "../languages/index.ts";
import { type Conversation, type Person, type PersonRef, samePerson } from "../people/person.ts";
import { containerOf, DeliveryError, plainTextOf, type Transport, within } from "../platform.ts";
import type { Viewer } from "./shared.ts";

/** What the tab's server code works with. */
export type Tab = {
  store: RequestStore;
  members: Members;
  now(): number;
  appId?: string;
  /** In the locale of whoever is calling. */
  t: Words;
};

/** What one person has to do with one request. */
export type Access = {
  t: Words;
  person: Person;
  isRequester: boolean;
  /** The rule lets them answer, and they are where the card is. */
  isApprover: boolean;
  /** The request names them, or they have voted, wherever they are now. */
  isNamed: boolean;
  /** Neither they nor anyone in their place has answered, and they have not handed it on. */
  isAwaited: boolean;
  seesCard: boolean;
  /** Teams or the directory did not say whether they belong, so they count as not. */
  isUnconfirmed: boolean;
};

export const isTheirs = ({ isRequester, isApprover, isNamed }: Access): boolean => isRequester || isApprover || isNamed;

export const isInTenant = ({ spec: { where } }: RequestRow, viewer: Viewer): boolean =>
  where.channel === "msteams" && where.tenantId === viewer.tenantId;

/** A request with a roster sends a card to whoever cannot see its own, so nobody is absent from it. */
const namedIn = (request: RequestRow) => (request.roster ? [] : everyoneAsked(request));

/** The tab shows nobody a card that the chat does not. With `fresh`, no remembered membership counts. */
export async function accessTo(tab: Tab, viewer: Viewer, request: RequestRow, { fresh = false } = {}): Promise<Access> {
  const membership = await membershipFor(tab, viewer, request, fresh);
  const seesCard = isMember(membership);
  const person = seesCard ? membership : personOf(viewer);
  const isThem = (other?: PersonRef) => Boolean(membership && other && samePerson(other, person));
  const hasVoted = (request.answer ? request.votes : countedVotes(request)).some(({ by }) => isThem(by));
  const hasSeat = seesCard && (await holdsSeat(tab, request, person, fresh));
  return {
    t: tab.t,
    person,
    isRequester: isThem(request.spec.requester),
    isApprover: hasSeat === true,
    isNamed: hasVoted || everyoneAsked(request).some(isThem),
    isAwaited: request.roster ? isAwaited(request, person) : !hasVoted,
    seesCard,
    isUnconfirmed: membership === "unconfirmed" || hasSeat === "unconfirmed",
  };
}

/** Whether they are where one of the request's cards is. Undefined for another tenant's. */
async function membershipFor(tab: Tab, viewer: Viewer, request: RequestRow, fresh: boolean) {
  if (!isInTenant(request, viewer)) return undefined;
  if (hasOwnCard(request, viewer)) return personOf(viewer);
  if (request.roster?.isPosted === false) return "outside";
  return membershipIn(tab, viewer, request.spec.where, fresh ? Number.POSITIVE_INFINITY : lastChangeOf(request));
}

async function holdsSeat({ members }: Tab, request: RequestRow, person: Person, fresh: boolean) {
  const seats = seatsOf(request, person);
  if (seats.some(({ groups }) => !groups)) return true;
  if (request.answer) return false;
  const answers = await Promise.all(
    seats.map(({ holder, groups = [] }) => members.isInAny(holder, groups, request.spec.where, { fresh })),
  );
  return bestOf(answers);
}

type Finding = boolean | "unconfirmed";

const bestOf = (findings: Finding[]): Finding =>
  findings.includes(true) || (findings.includes("unconfirmed") && "unconfirmed");

export async function membershipIn(tab: Tab, viewer: Viewer, where: Conversation, since: number): Promise<Membership> {
  const owner = where.with ?? where.member;
  if (!owner || !viewer.id) return tab.members.confirm(viewer, where, since);
  return samePerson(owner, viewer) ? personOf({ ...viewer, name: viewer.name || (owner.name ?? "") }) : "outside";
}

const personOf = ({ id, name, aadObjectId }: Viewer): Person => ({ id, name, aadObjectId });

/**
 * A token names only an object id, so this adds the Teams id that mentions carry. Whoever has the tab has a personal
 * chat with the bot, so that is asked first.
 */
export async function withTeamsId({ store, members }: Tab, signedIn: Viewer) {
  const viewer = members.named(signedIn);
  const tenant = viewer.tenantId;
  if (viewer.id || !viewer.aadObjectId) return { viewer, incomplete: false };
  const [near] = await store.someConversations({ tenant });
  if (!near) return { viewer, incomplete: false };

  const own = await members.confirm(viewer, personalChatOf({ aadObjectId: viewer.aadObjectId }, near.address), 0);
  if (!isMember(own)) {
    const recent = (await store.latest({})).map(({ spec }) => spec.where).filter((where) => where.tenantId === tenant);
    const distinct = [...new Map(recent.map((where) => [containerOf(where.id), where])).values()];
    const unasked = distinct.filter((where) => !members.recall(viewer, containerOf(where.id)));
    await Promise.all(members.ration(unasked).map((where) => members.confirm(viewer, where, 0)));
  }
  const named = members.named(viewer);
  return { viewer: named, incomplete: !named.id && own === "unconfirmed" };
}

/** Each is looked up, so a very long list is not checked to its end. */
const MOST_CHECKED = 10;

/** Says which of the approvers who have yet to answer are not where the card is, if any. */
export async function absenceIn(tab: Tab, request: RequestRow): Promise<string | undefined> {
  const { spec, votes } = request;
  const awaited = namedIn(request).filter((person) => !votes.some(({ by }) => samePerson(by, person)));
  const found = await Promise.all(
    awaited.slice(0, MOST_CHECKED).map(async (person) => {
      const viewer = { id: "", name: "", tenantId: spec.where.tenantId, ...person };
      return (await membershipIn(tab, viewer, spec.where, 0)) === "outside" ? [person] : [];
    }),
  );
  const absent = found.flat();
  if (absent.length === 0) return undefined;
  const { t } = tab;
  const names = listNames(absent, "and", t) || t("An approver");
  const remedy =
    spec.where.type === "personal" ? t("Ask again in a chat that they are in.") : t("Add them, or cancel it.");
  return t("{names} cannot see this request, not being in the conversation where it was asked. {remedy}", {
    names,
    remedy,
  });
}

/** Most requests that can be answered at once have been by then, and cost no look-up. */
const ABSENCE_AFTER_MS = 30_000;
/** How far back a process looks as it starts, for what the one before it left. */
const ABSENCE_BACKLOG_MS = 10 * 60_000;

/** Tells the conversation that asked, once, when a request names someone who cannot see it. */
export function reportAbsences(tab: Tab, { log, worker }: ConnectedKernel): void {
  let since: number | string = tab.now() - ABSENCE_BACKLOG_MS;
  const routine = new Routine(log, 5000, async () => {
    const until = tab.now() - ABSENCE_AFTER_MS;
    const open = await tab.store.openSince({ since, until });
    if (open.length === 0) since = until - ABSENCE_AFTER_MS;
    for (const request of open) {
      const t = wordsFor(request.spec.origin ?? request.spec.where);
      const { where, origin, card } = inWordsOf(t, request).spec;
      const awaited = where.channel === "msteams" ? namedIn(request).slice(0, MOST_CHECKED) : [];
      if (worker.stopped.aborted || tab.members.ration(awaited).length < awaited.length) return;
      const absence = awaited.length > 0 && (await absenceIn({ ...tab, t }, request));
      // The conversation that asked may not read a card that went elsewhere.
      const notice = origin ? absence : `${quote(plainTextOf(card))}: ${absence}`;
      if (absence) await tab.store.postOnce(origin ?? where, idFrom("absence", request.id), notice);
      since = request.id;
    }
  });
  routine.schedule();
  worker.stopped.addEventListener("abort", () => routine.stop());
}

/** `unconfirmed` means that the look-up failed or is slow. It denies, as `outside` does. */
export type Membership = Person | "outside" | "unconfirmed";
type Check = { at: number; result: Promise<Membership>; settled?: Membership };

const TRUSTED_MS = 60_000;
const REMEMBERED_MS = 5 * 60_000;
const RETRY_MS = 10_000;
const PATIENCE_MS = 3000;
/** Teams allows an app 50 calls a second in a tenant, and the bot's messages need most of them. */
const SEARCH = { atOnce: 20, perSecond: 10, burst: 100 };

export const isMember = (membership?: Membership): membership is Person => typeof membership === "object";

/** Asks Teams who is in a conversation. Answers stay in memory, because the members API is rate-limited. */
export class Members {
  readonly #checks = new LRUCache<string, Check>({ max: 100_000 });
  readonly #teamsIds = new LRUCache<string, string>({ max: 10_000 });
  readonly #inGroup = new LRUCache<string, { at: number; result: Promise<Finding> }>({ max: 10_000 });
  #allowance = { calls: SEARCH.burst, at: 0 };

  constructor(
    private readonly kernel: Pick<ConnectedKernel, "log" | "now" | "people">,
    private readonly lookUp: Transport["member"],
  ) {}

  /**
   * Whether the viewer was in the conversation at some time after `since`. Pass the time of the newest thing to be
   * shown, and a remembered answer can never show someone what came after they left.
   */
  confirm(viewer: Viewer, conversation: Conversation, since: number): Promise<Membership> {
    const key = keyOf(viewer, containerOf(conversation.id));
    let check = this.#checks.get(key);
    if (!check || check.at <= since || this.#isOlder(check, TRUSTED_MS)) {
      const started: Check = { at: this.kernel.now(), result: this.#ask(viewer, conversation) };
      void started.result.then((settled) => Object.assign(started, { settled }));
      this.#checks.set(key, started);
      check = started;
    }
    return check.settled ? check.result : within<Membership>(PATIENCE_MS, check.result, () => "unconfirmed");
  }

  /** Whether the directory has them in one of these groups. An answer, or a failure, is kept for a while. */
  async isInAny(
    person: PersonRef,
    groups: readonly string[],
    near: Conversation,
    { fresh = false } = {},
  ): Promise<Finding> {
    const { people, log } = this.kernel;
    const check = async (group: string) => {
      const key = [near.tenantId, partyOf(person), group].join("\n");
      const known = fresh ? undefined : this.#inGroup.get(key);
      if (known && !this.#isOlder({ at: known.at, settled: await known.result }, TRUSTED_MS)) return known.result;
      const result = people.isMember(person, group, near).catch((err) => {
        log.warn({ err }, "could not look up a group");
        return "unconfirmed" as const;
      });
      this.#inGroup.set(key, { at: this.kernel.now(), result });
      return result;
    };
    return bestOf(await Promise.all(groups.map(check)));
  }

  /** The first few of the conversations that are to be asked on the off chance. All viewers share one allowance. */
  ration<Item>(wanted: Item[]): Item[] {
    const at = this.kernel.now();
    const earned = (Math.max(0, at - this.#allowance.at) / 1000) * SEARCH.perSecond;
    const calls = Math.min(SEARCH.burst, this.#allowance.calls + earned);
    const granted = wanted.slice(0, Math.min(SEARCH.atOnce, calls));
    this.#allowance = { calls: calls - granted.length, at };
    return granted;
  }

  /** A recent answer, to choose where to look for requests. It is too old to decide what is shown. */
  recall(viewer: Viewer, conversationId: string): Membership | undefined {
    const check = this.#checks.get(keyOf(viewer, conversationId));
    return check && !this.#isOlder(check, REMEMBERED_MS) ? (check.settled ?? "unconfirmed") : undefined;
  }

  /** The viewer with their Teams id, if any look-up has given it. It is the same in every conversation. */
  named(viewer: Viewer): Viewer {
    return { ...viewer, id: viewer.id || (this.#teamsIds.get(keyOf(viewer)) ?? "") };
  }

  #isOlder({ at, settled }: { at: number; settled?: Membership | Finding }, age: number): boolean {
    return this.kernel.now() - at > (settled === "unconfirmed" ? RETRY_MS : age);
  }

  async #ask(viewer: Viewer, conversation: Conversation): Promise<Membership> {
    try {
      const member = await this.lookUp(conversation, viewer.id || partyOf(viewer));
      if (!member || !samePerson(member, viewer)) return "outside";
      this.#teamsIds.set(keyOf(viewer), member.id);
      return { ...member, aadObjectId: viewer.aadObjectId ?? member.aadObjectId, name: member.name || viewer.name };
    } catch (err) {
      // The bot itself is not there, so asking again soon would not help.
      if (err instanceof DeliveryError && err.status === 403) return "outside";
      this.kernel.log.warn({ err }, "could not look up a member");
      return "unconfirmed";
    }
  }
}

const keyOf = (viewer: Viewer, conversationId = "") => `${viewer.tenantId}\n${partyOf(viewer)}\n${conversationId}`;

/** The Playground has one sender, so these stand in for the rest of a group chat or channel. */
export const COLLEAGUES = [1, 2].map((number) => ({
  id: `29:test-colleague-${number}`,
  name: `Test colleague ${number}`,
}));

/** Only for a bot with no credentials. */
export function withColleagues(member: Transport["member"]): Transport["member"] {
  return async (conversation, id) => {
    const colleague = COLLEAGUES.find((one) => one.id === id);
    if (!colleague) return member(conversation, id);
    return conversation.type === "personal" ? undefined : colleague;
  };
}
