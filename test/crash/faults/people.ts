import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Person } from "#engine/people/person.ts";
import type { Wire } from "#engine/testing/connector.ts";
import { personalChatIdOf, user } from "#engine/testing/people.ts";
import { APPROVERS, type Button, type Chats, deliver, eve, requester, type Shown } from "../rig/chats.ts";
import { isEntitled } from "./check.ts";
import type { Fleet } from "./fleet.ts";
import type { Sent } from "./observation.ts";
import { EVENT_WAIT_SECONDS, HOLD_SECONDS, planOf } from "./plan.ts";
import type { Random } from "./random.ts";
import type { Tally } from "./tally.ts";

const CONVERSATIONS = 500;
const CARD_PATIENCE_MS = 180_000;
/** For a card that may never come. */
const SHORT_PATIENCE_MS = 5000;

/** How often Teams sends an activity again that was not acknowledged. */
export const REDELIVERIES = { "until-acknowledged": Number.POSITIVE_INFINITY, once: 1 };

type Job = Sent & { conversation: string; approvers: typeof APPROVERS; isReleased?: boolean };

/** Everyone who asks and clicks, and the system that sends events. Each delivery goes to any instance. */
export class People {
  readonly jobs = new Map<string, Job>();
  readonly #events: Array<Promise<void>> = [];

  constructor(
    private readonly chats: Chats,
    private readonly fleet: Fleet,
    private readonly tally: Tally,
    private readonly routing: Random,
    private readonly redeliveries: number,
    private readonly deadline: AbortSignal,
  ) {}

  /** Asks and answers. Returns false if the bot posted no card. */
  async play(name: string, random: Random): Promise<boolean> {
    const chat = random.between(0, CONVERSATIONS);
    // Each chat has an Ann and a Bob of its own, so that their personal chats are as many.
    const approvers = APPROVERS.map((person) => ({ ...user(`${person.name}${chat}`), name: person.name }));
    const job: Job = { conversation: `19:chat${chat}`, approvers, isAcknowledged: false, clicks: [] };
    const request = this.chats.command("access", name, job.conversation, approvers);
    const sent = await Promise.all([
      this.#send(request),
      random.chance(0.1) && this.#send(request, "redelivered messages"),
    ]);
    job.isAcknowledged = sent.includes(true);
    this.jobs.set(name, job);
    await this.#waitUntil(
      () =>
        this.chats.about(name).some(({ text, actions }) => actions.length > 0 || text.startsWith("I was interrupted")),
      job.isAcknowledged ? CARD_PATIENCE_MS : SHORT_PATIENCE_MS,
    );
    const [card] = this.chats.openCards(name);
    if (!card) return false;

    const [first, second] = (random.chance(0.5) ? approvers : approvers.toReversed()) as [Person, Person];
    const [choice, opposite]: [Button, Button] = random.chance(0.8) ? ["Approve", "Reject"] : ["Reject", "Approve"];
    const hasCopies = Boolean(planOf(name).askIn);
    const copyOf = (by: Person) => this.chats.openCards(name).find((one) => one.conversation === personalChatIdOf(by));
    if (hasCopies) await this.#waitUntil(() => approvers.every(copyOf), CARD_PATIENCE_MS);
    const cards = new Map([first, second].map((by) => [by, copyOf(by)]));
    const click = (by: Person, button: Button, kind?: string, id?: string) =>
      this.click(name, cards.get(by) ?? card, by, button, kind, id);
    const id = randomUUID();
    if (choice === "Approve" && random.chance(0.8)) this.#sendEvent(name, card, random);
    if (random.chance(0.1)) await click(random.pick([eve, requester]), opposite, "wrong-person clicks");
    await Promise.all([
      random.chance(0.05) && click(eve, opposite, "wrong-person clicks"),
      click(first, choice, undefined, id),
      random.chance(0.15) && click(first, choice, "duplicate clicks, same id", id),
      random.chance(0.15) && click(first, choice, "duplicate clicks, new id"),
      random.chance(hasCopies ? 0.8 : 0.2) &&
        click(second, opposite, hasCopies ? "clicks racing across copies" : "racing clicks"),
    ]);
    while (!isAnswered(job)) {
      await sleep(1000);
      await click(first, choice, "clicks made again after an error");
    }
    if (random.chance(0.1)) await click(second, opposite, "late clicks");
    return true;
  }

  /** Clicks each open card that nobody has clicked: a copy, or the card of a message that Teams gave up on. */
  async clickLeftovers(name: string): Promise<void> {
    const { clicks, approvers } = this.jobs.get(name) as Job;
    for (const card of this.chats.openCards(name)) {
      if (clicks.some((one) => one.card === card.id && isEntitled(one.by) && Number.isFinite(one.acknowledgedAt)))
        continue;
      const by = approvers.find((one) => personalChatIdOf(one) === card.conversation) ?? (approvers[0] as Person);
      await this.click(name, card, by, "Reject", "clicks on a leftover card");
    }
  }

  /** Ends the runs that go on waiting after their last post, of those whose plan is `end`. */
  async release(end: "is cancelled" | "outlasts the deploy"): Promise<void> {
    for (const [name, job] of this.jobs) {
      if (job.isReleased || planOf(name).end !== end) continue;
      const shown = this.chats.about(name);
      if (!shown.some(({ text }) => text.includes(" and heard "))) continue;
      job.isReleased = true;
      const how = end === "is cancelled" ? { cancelIn: job.conversation } : { event: "over" };
      await this.#call({ runId: shown.map(runIdOn).find(Boolean), ...how });
      if (end === "is cancelled") job.cancelledAt = Date.now();
    }
  }

  async eventsSent(): Promise<void> {
    await Promise.all(this.#events);
  }

  async click(job: string, card: Shown, by: Person, button: Button, kind?: string, id: string = randomUUID()) {
    const sentAt = performance.now();
    const isAcknowledged = await this.#send({ ...this.chats.click(card, by, button), id }, kind);
    const acknowledgedAt = isAcknowledged ? performance.now() : Number.POSITIVE_INFINITY;
    this.jobs.get(job)?.clicks.push({ id, card: card.id, by: by.name, button, sentAt, acknowledgedAt });
  }

  /** It comes before its wait, during it or after it, and sometimes twice. */
  #sendEvent(name: string, card: Shown, random: Random): void {
    const event = { value: `word${name.slice("job".length)}`, acknowledgedAt: Number.POSITIVE_INFINITY };
    Object.assign(this.jobs.get(name) as Job, { event });
    const send = async (kind: string) => {
      await sleep(random.between(0, (HOLD_SECONDS + EVENT_WAIT_SECONDS + 2) * 1000));
      this.tally.add(kind);
      await this.#call({ runId: runIdOn(card), event: "done", value: event.value });
      event.acknowledgedAt = Math.min(event.acknowledgedAt, Date.now());
    };
    for (const kind of random.chance(0.2) ? ["events", "duplicate events"] : ["events"]) {
      const sending = send(kind);
      // `eventsSent` throws it.
      sending.catch(() => {});
      this.#events.push(sending);
    }
  }

  async #waitUntil(holds: () => boolean, patienceMs: number): Promise<void> {
    for (const until = Date.now() + patienceMs; !holds() && Date.now() < until; await sleep(100))
      this.deadline.throwIfAborted();
  }

  /** Returns whether it was acknowledged. */
  async #send(activity: Wire, kind?: string): Promise<boolean> {
    if (kind) this.tally.add(kind);
    const isAcknowledged = await this.#deliver(activity, undefined, this.redeliveries);
    if (!isAcknowledged) this.tally.add("activities that Teams gave up on");
    return isAcknowledged;
  }

  #call(body: Wire): Promise<boolean> {
    return this.#deliver(body, "/outside", Number.POSITIVE_INFINITY);
  }

  async #deliver(body: Wire, path: string | undefined, redeliveries: number): Promise<boolean> {
    for (let tries = 0; tries <= redeliveries; tries++) {
      if (tries > 0) await sleep(this.routing.between(100, 600));
      this.deadline.throwIfAborted();
      if (this.fleet.serving.size === 0) continue;
      const status = await deliver(this.routing.pick([...this.fleet.serving]), body, path);
      if (status === 200) return true;
      if (status !== 0 && status !== 503) throw new Error(`The bot answered ${status}.`);
      this.tally.add("unacknowledged deliveries");
    }
    return false;
  }
}

const isAnswered = ({ clicks }: Job) =>
  clicks.some(({ by, acknowledgedAt }) => isEntitled(by) && Number.isFinite(acknowledgedAt));
const runIdOn = ({ text }: Shown) => /job\d+ (\w{48})/.exec(text)?.[1];
