import { LRUCache } from "lru-cache";
import { because } from "../languages/index.ts";
import { containerOf } from "../people/address.ts";
import { type Directory, DirectoryError, type LookUp } from "../people/directory.ts";
import {
  type Conversation,
  checkWho,
  identify,
  isByEmail,
  type Member,
  type PersonRef,
  samePerson,
  type Who,
} from "../people/person.ts";
import * as conversations from "../store/conversations.ts";
import type { Database } from "../store/index.ts";
import { within } from "../support/time.ts";
import { DeliveryError, type Transport } from "./transport.ts";

const TIMEOUT_MS = 20_000;
/** Someone who has clicked is waiting. */
const CLICK_TIMEOUT_MS = 3000;
/** Teams allows an app 50 calls a second in a tenant, so a long search is spread over several tries. */
const ROSTERS_PER_SEARCH = 100;
const ROSTER_MS = { shared: 10 * 60_000, personal: 24 * 3_600_000 };

/** The conversations to look in first. They are all in one tenant. */
export type Near = readonly [Conversation, ...Conversation[]];

/** Finds people through Teams and the directory. It calls the network, so never use it inside a transaction. */
export class People {
  readonly #rosters = new LRUCache<string, { at: number; members: Member[] }>({
    maxSize: 200_000,
    sizeCalculation: ({ members }) => members.length + 1,
  });
  readonly #teamsIds = new LRUCache<string, PersonRef>({ max: 10_000 });

  constructor(
    private readonly db: Database,
    private readonly transport: Transport,
    private readonly directory: Directory,
    private readonly now: () => number,
  ) {}

  /**
   * The person with as many of their ids as can be found. Undefined for an address that nobody has. Throws if it
   * cannot tell.
   */
  async find(who: Who, near: Near): Promise<PersonRef | undefined> {
    if (!isByEmail(who)) return this.#complete(who, near);
    const email = who.email.toLowerCase();
    const hasIt = (member: Member) => member.addresses.some((address) => address.toLowerCase() === email);
    const failures: unknown[] = [];
    const attempt = (search: Promise<PersonRef | undefined>) =>
      search.catch((error) => {
        // Addresses work without Graph, so a missing permission is no failure here.
        if (!(error instanceof DirectoryError) || error.kind === "passing") failures.push(error);
        else if (error.kind === "ambiguous") throw error;
        return undefined;
      });
    const listed = async () => {
      const person = await this.#ask(near[0], (lookUp) => this.directory.findByEmail(email, lookUp));
      return person && this.#complete(checkWho(person), near);
    };
    const person =
      (await attempt(this.#memberOf(near, email))) ??
      (await attempt(this.#search(near, hasIt, { isFresh: true }))) ??
      (await attempt(listed())) ??
      (await attempt(this.#installations(near[0]).then((places) => this.#search(places, hasIt))));
    if (!person && failures.length > 0) throw failures[0];
    return person;
  }

  async managerOf(person: PersonRef, near: Near): Promise<PersonRef | undefined> {
    const named = await this.#ask(near[0], (lookUp) => this.directory.managerOf(person, lookUp));
    const manager = named && (await this.find(checkWho(named), near));
    // Directories mark the top of an organisation by making someone their own manager.
    return manager && !samePerson(manager, person) ? manager : undefined;
  }

  /** Undefined if there is no such group. The members are as the directory names them: see `find`. */
  async membersOf(group: string, limit: number, near: Conversation): Promise<Who[] | undefined> {
    return (await this.#ask(near, (lookUp) => this.directory.membersOf(group, { ...lookUp, limit })))?.map(checkWho);
  }

  async isMember(person: PersonRef, group: string, near: Conversation): Promise<boolean> {
    return (
      (await this.#ask(near, (lookUp) => this.directory.isMember(person, group, lookUp), CLICK_TIMEOUT_MS)) === true
    );
  }

  /** Whether Teams says that they can see this conversation. */
  async isIn(conversation: Conversation, person: PersonRef): Promise<boolean> {
    const owner = conversation.with ?? conversation.member;
    if (owner) return samePerson(owner, person);
    return Boolean(await this.#memberOf([conversation], person.id ?? person.aadObjectId ?? ""));
  }

  /** Makes a call to a conversation, finding a person's Teams id first. An object id alone seldom opens their chat. */
  reach<T>(to: Conversation, call: (to: Conversation) => Promise<T>): Promise<T> {
    return to.member && !to.member.id ? this.#reachByTeamsId(to, to.member, call) : call(to);
  }

  async #reachByTeamsId<T>(to: Conversation, person: PersonRef, call: (to: Conversation) => Promise<T>): Promise<T> {
    const member = this.#teamsIds.get(to.id) ?? (await this.#complete(person, [to]).catch(() => undefined));
    if (member?.id) this.#teamsIds.set(to.id, member);
    return call({ ...to, member: member ?? person }).catch((error) => {
      // With the search unfinished, a refusal is not the last word.
      throw !member && error instanceof DeliveryError && error.status === 403 ? new DeliveryError(503) : error;
    });
  }

  async #complete(person: PersonRef, near: Near): Promise<PersonRef> {
    if (person.id && person.aadObjectId && person.name) return person;
    const isThem = (other: PersonRef) => samePerson(other, person);
    let found = await this.#memberOf(near, person.id ?? person.aadObjectId ?? "");
    if (!found || !isThem(found)) {
      const places = await this.#installations(near[0]);
      const shared = places.filter((place) => place.type !== "personal");
      found =
        places.find((place) => place.with && isThem(place.with))?.with ??
        (await this.#search(shared, isThem, { byId: true }));
    }
    if (!found) return person;
    return {
      ...found,
      aadObjectId: found.aadObjectId ?? person.aadObjectId,
      name: found.name || person.name,
    } as PersonRef;
  }

  /** `id` may be a Teams id, an object id or a user principal name. */
  async #memberOf(places: readonly Conversation[], id: string): Promise<PersonRef | undefined> {
    for (const place of places) {
      const member =
        place.member || place.isNowhere ? undefined : await this.transport.member(place, id).catch(unlessRefused);
      if (member) return member;
    }
    return undefined;
  }

  /** For an address, a remembered roster only says where to look, and is read again. */
  async #search(
    places: readonly Conversation[],
    matches: (member: Member) => boolean,
    { isFresh = false, byId = false } = {},
  ) {
    let allowance = ROSTERS_PER_SEARCH;
    let failure: unknown;
    for (const place of places) {
      if (place.member || place.isNowhere) continue;
      const key = `${place.tenantId} ${containerOf(place.id)}`;
      const known = isFresh ? undefined : this.#rosters.get(key);
      const maxAge = ROSTER_MS[place.type === "personal" ? "personal" : "shared"];
      if (known && this.now() - known.at < maxAge && !known.members.some(matches)) continue;
      // An address can pass to someone else, but two ids belong together for good.
      const remembered = byId ? known?.members.find(matches) : undefined;
      if (remembered) return identify(remembered);
      if (allowance-- === 0)
        throw new DirectoryError(because("the search of the bot's chats is not finished"), "passing");
      let members: Member[];
      try {
        members = (await this.transport.members(place).catch(unlessRefused)) ?? [];
      } catch (error) {
        if (error instanceof DeliveryError && error.status === 429) throw error;
        failure ??= error;
        continue;
      }
      this.#rosters.set(key, { at: this.now(), members });
      const [found, other] = members.filter(matches);
      if (other) throw new DirectoryError(because("more than one person has that address"), "ambiguous");
      if (found) return identify(found);
    }
    if (failure) throw failure;
    return undefined;
  }

  /** Every team and chat that has the bot, the shared ones first. */
  async #installations({ tenantId: tenant, channel }: Conversation): Promise<Conversation[]> {
    const rows = await this.db.read((tx) => conversations.onePerInstallation(tx, { tenant }));
    return rows
      .flatMap(({ address }) => (address.channel === channel && !address.member ? address : []))
      .map((address) => ({ ...address, id: address.teamId ?? address.id }))
      .sort((one, other) => Number(one.type === "personal") - Number(other.type === "personal"));
  }

  #ask<T>(near: Conversation, ask: (lookUp: LookUp) => Promise<T>, timeoutMs = TIMEOUT_MS): Promise<T> {
    const stop = new AbortController();
    return within(timeoutMs, ask({ tenantId: near.tenantId, signal: stop.signal }), () => {
      stop.abort();
      throw new DirectoryError(because("the directory did not answer in time"), "passing");
    });
  }
}

/** The bot has left that conversation, or may not list it. Asking again would not help. */
export const isRefusal = (error: unknown): boolean =>
  error instanceof DeliveryError && [400, 403, 404].includes(error.status);

function unlessRefused(error: unknown): undefined {
  if (isRefusal(error)) return undefined;
  throw error;
}

/** Why a look-up failed, in words fit to show. What a team's own directory throws may be anything, so it is not. */
export function lookUpFailureOf(error: unknown): DirectoryError {
  if (error instanceof DirectoryError) return error;
  if (!(error instanceof DeliveryError))
    return new DirectoryError(because("the directory failed"), "passing", { cause: error });
  const what = error.status
    ? because("Teams answered {status}", { status: error.status })
    : because("Teams could not be reached");
  return new DirectoryError(what, "passing", { retryAfterMs: error.answer.retryAfterMs, cause: error });
}
