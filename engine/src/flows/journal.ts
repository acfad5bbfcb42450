import type { JournalEvent, Result } from "../store/documents.ts";
import type { Answered } from "./checkpoints.ts";
import { ReplayError } from "./errors.ts";

type EffectEvent = Extract<JournalEvent, { type: "effect" }>;
type Begun = Extract<JournalEvent, { type: "step" | "choice" }>;

/** `order` is the place of the result among all that the flow has been given. */
export type Entry = { event: Begun; starts: number; result?: Result; order: number; retry?: boolean };

/** A run's journal, checked off as the replay meets each part of it again. */
export class History {
  readonly #entries = new Map<string, Entry>();
  readonly #met = new Set<string>();
  readonly #unmet = new Set<string>();
  /** Newest first, so that the oldest is popped. */
  readonly #effectsByDigest = new Map<string, EffectEvent[]>();
  readonly #unmatchedPosts = new Set<EffectEvent>();
  readonly #standIns: string[] = [];

  constructor(events: JournalEvent[], answers: Answered[]) {
    const answerTo = new Map(answers.map(({ id, answer }) => [id, answer]));
    for (const [order, event] of events.entries()) {
      if (event.type === "effect") {
        if (event.kind === "post") this.#unmatchedPosts.add(event);
        continue;
      }
      const entry = this.#entries.get(event.name);
      if (event.type === "step" || event.type === "choice") {
        this.#entries.set(event.name, { event, order, starts: (entry?.starts ?? 0) + 1 });
        this.#unmet.add(event.name);
      } else if (entry) {
        entry.order = order;
        entry.retry = event.type === "retry";
        if (entry.event.type === "choice") entry.result = { value: answerTo.get(entry.event.id) };
        else entry.result = "result" in event ? event.result : undefined;
      }
    }
    for (const event of events.toReversed()) {
      if (event.type !== "effect") continue;
      const alike = this.#effectsByDigest.get(event.digest) ?? [];
      this.#effectsByDigest.set(event.digest, alike);
      alike.push(event);
    }
  }

  /** What the journal holds on this step or question, if anything. */
  meet(type: Begun["type"], name: string): Entry | undefined {
    if (typeof name !== "string" || !name) throw new TypeError("Every step and question needs a `name`.");
    if (this.#met.has(name))
      throw new Error(`"${name}" is used twice in one run. In a loop, add the index to the name.`);
    this.#met.add(name);
    this.#unmet.delete(name);
    const entry = this.#entries.get(name);
    if (entry && entry.event.type !== type)
      throw new ReplayError(`"${name}" was a ${entry.event.type}, and is now a ${type}.`);
    return entry;
  }

  /** A question's id is part of its card, so it is needed before the question can be compared. */
  requestId(name: string): string | undefined {
    const event = this.#entries.get(name)?.event;
    return event?.type === "choice" ? event.id : undefined;
  }

  get firstUnmet(): string | undefined {
    return this.#unmet.size > 0 ? this.#unmet.values().next().value : undefined;
  }

  get hasUnmet(): boolean {
    return this.#unmet.size > 0;
  }

  /** The id under which this very effect was performed, if it was. */
  match(digest: string): string | undefined {
    const event = this.#effectsByDigest.get(digest)?.pop();
    if (event) this.#unmatchedPosts.delete(event);
    return event?.id;
  }

  /** Notes a post of the past that the journal lacks: it is new code, or an old post reworded. */
  standIn(id: string): void {
    this.#standIns.push(id);
  }

  /** Pairs reworded posts with the originals in order, so that editing one still edits the message in the chat. */
  originalOf(id: string): string {
    const index = this.#standIns.indexOf(id);
    return (index >= 0 && [...this.#unmatchedPosts][index]?.id) || id;
  }
}
