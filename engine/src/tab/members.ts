import { LRUCache } from "lru-cache";
import { partyOf } from "../approvals/listings.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { DeliveryError, type Transport } from "../kernel/transport.ts";
import { containerOf } from "../people/address.ts";
import { type Conversation, type Person, samePerson } from "../people/person.ts";
import { within } from "../support/time.ts";
import type { Viewer } from "./shared.ts";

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
  #allowance = { calls: SEARCH.burst, at: 0 };

  constructor(
    private readonly kernel: Kernel,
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

  /** The first few of the places that are to be asked on the off chance. All viewers share one allowance. */
  ration<Place>(places: Place[]): Place[] {
    const at = this.kernel.now();
    const earned = (Math.max(0, at - this.#allowance.at) / 1000) * SEARCH.perSecond;
    const calls = Math.min(SEARCH.burst, this.#allowance.calls + earned);
    const granted = places.slice(0, Math.min(SEARCH.atOnce, calls));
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

  #isOlder({ at, settled }: Check, age: number): boolean {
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
