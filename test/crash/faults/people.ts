import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Person } from "#engine/people/person.ts";
import type { Wire } from "#engine/testing/connector.ts";
import { ann, type Button, bob, type Chats, deliver, eve, requester, type Shown } from "../rig/chats.ts";
import type { Fleet } from "./fleet.ts";
import type { Click } from "./observation.ts";
import type { Random } from "./random.ts";
import type { Tally } from "./tally.ts";

const CONVERSATIONS = 500;
const CARD_PATIENCE_MS = 180_000;

/** Everyone who asks and clicks, with Teams redelivering whatever was not acknowledged to any instance. */
export class People {
  /** By job, from the moment that its request was acknowledged. */
  readonly clicks = new Map<string, Click[]>();

  constructor(
    private readonly chats: Chats,
    private readonly fleet: Fleet,
    private readonly tally: Tally,
    private readonly routing: Random,
    private readonly deadline: AbortSignal,
  ) {}

  /** Asks and answers. Returns false if the bot posted no card. */
  async play(job: string, random: Random): Promise<boolean> {
    const request = this.chats.command("order", job, `19:chat${random.between(0, CONVERSATIONS)}`);
    await Promise.all([this.#send(request), random.chance(0.1) && this.#send(request, "redelivered messages")]);
    this.clicks.set(job, []);
    const card = await this.#cardOf(job);
    if (!card) return false;

    const [first, second] = random.chance(0.5) ? [ann, bob] : [bob, ann];
    const [choice, opposite]: [Button, Button] = random.chance(0.8) ? ["Approve", "Reject"] : ["Reject", "Approve"];
    const click = (by: Person, button: Button, kind?: string, id?: string) =>
      this.click(job, card, by, button, kind, id);
    const id = randomUUID();
    if (random.chance(0.1)) await click(random.pick([eve, requester]), opposite, "wrong-person clicks");
    await Promise.all([
      random.chance(0.05) && click(eve, opposite, "wrong-person clicks"),
      click(first, choice, undefined, id),
      random.chance(0.15) && click(first, choice, "duplicate clicks, same id", id),
      random.chance(0.15) && click(first, choice, "duplicate clicks, new id"),
      random.chance(0.2) && click(second, opposite, "racing clicks"),
    ]);
    if (random.chance(0.1)) await click(second, opposite, "late clicks");
    return true;
  }

  async click(job: string, card: Shown, by: Person, button: Button, kind?: string, id: string = randomUUID()) {
    const sentAt = performance.now();
    await this.#send({ ...this.chats.click(card, by, button), id }, kind);
    this.clicks.get(job)?.push({ id, card: card.id, by: by.name, button, sentAt, acknowledgedAt: performance.now() });
  }

  async #cardOf(job: string): Promise<Shown | undefined> {
    for (const until = Date.now() + CARD_PATIENCE_MS; Date.now() < until && !this.deadline.aborted; await sleep(100)) {
      if (this.chats.about(job).length > 0) break;
    }
    return this.chats.openCards(job)[0];
  }

  async #send(activity: Wire, kind?: string): Promise<void> {
    if (kind) this.tally.add(kind);
    for (; ; await sleep(this.routing.between(100, 600))) {
      this.deadline.throwIfAborted();
      if (this.fleet.serving.size === 0) continue;
      const status = await deliver(this.routing.pick([...this.fleet.serving]), activity);
      if (status === 200) return;
      if (status !== 0 && status !== 503) throw new Error(`The bot answered ${status}.`);
      this.tally.add("unacknowledged deliveries");
    }
  }
}
