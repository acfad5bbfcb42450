import type { JournalEvent, Result } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as runs from "../store/runs.ts";
import { ReplayError } from "./errors.ts";

type EventOf<Type> = Extract<JournalEvent, { type: Type }>;
type Begun = EventOf<"step" | "wait">;
type Done = EventOf<"effect"> & { at: number; matched?: "exactly" | "by name" };

/** Failed tries so far, and when the next one is due. */
type Tries = { failures: number; retryAt?: number };

/** What the journal holds on one step or wait. `begunAt` and `order` are the places of its beginning and its result. */
export type Entry = Tries & {
  event: Begun;
  begunAt: number;
  order: number;
  result?: Result;
  /** How often it has begun since its last failure. For a wait, how often it has changed. */
  starts: number;
  /** It is to begin again. */
  isReopened?: boolean;
  /** It followed from a result that has since been replaced, so the flow may no longer come to it. */
  isSetAside?: boolean;
};

export type Exit = Tries & { name: string; isDone: boolean };

const kindOf = (event: Begun) => (event.type === "step" ? "step" : event.kind);

export async function readJournal(tx: Transaction, id: string): Promise<Journal> {
  return new Journal((await runs.readJournal(tx, { id })).map((page) => page.events));
}

/** What a run has done, checked off as a replay meets each part of it again. */
export class Journal {
  readonly entries = new Map<string, Entry>();
  /** In the order in which they were registered. */
  readonly exits = new Map<string, Exit>();
  /** How many events it held when it was read. */
  readonly length: number;
  readonly #met = new Set<string>();
  readonly #unmet: Set<Entry>;
  readonly #effects: Done[] = [];
  /** Newest first, so that the oldest is popped. */
  readonly #effectsByDigest = new Map<string, Done[]>();
  readonly #standIns: string[] = [];

  /** Each page is what one commit wrote. */
  constructor(readonly pages: JournalEvent[][]) {
    const events = pages.flat();
    this.length = events.length;
    for (const [at, event] of events.entries()) this.#read(event, at);
    this.#unmet = new Set([...this.entries.values()].filter((entry) => !entry.isSetAside));
    for (const effect of this.#effects.toReversed()) {
      const alike = this.#effectsByDigest.get(effect.digest) ?? [];
      this.#effectsByDigest.set(effect.digest, alike);
      alike.push(effect);
    }
  }

  #read(event: JournalEvent, at: number): void {
    if (event.type === "effect") return void this.#effects.push({ at, ...event });
    const { name } = event;
    if (event.type === "exit") return void this.exits.set(name, { name, isDone: false, failures: 0 });
    if (event.type === "step" || event.type === "wait") return void this.#begin(event, at);

    const [entry, exit] = [this.entries.get(name), this.exits.get(name)];
    if (event.type === "failure") {
      const tried = exit ?? entry;
      if (tried) Object.assign(tried, { failures: tried.failures + 1, retryAt: event.retryAt, starts: 0 });
    } else if (exit) {
      Object.assign(exit, { isDone: event.type === "result", failures: 0, retryAt: undefined });
    } else if (entry && event.type === "skip") {
      entry.isSetAside = true;
    } else if (entry) {
      const result = event.type === "result" ? event.result : undefined;
      if (entry.result && !(result && "interrupted" in result)) this.#setAsideAfter(entry.order);
      Object.assign(entry, { result, order: at, isReopened: !result, failures: 0, starts: result ? entry.starts : 0 });
    }
  }

  #begin(event: Begun, at: number): void {
    const earlier = this.entries.get(event.name);
    if (earlier?.result && !earlier.isSetAside) this.#setAsideAfter(earlier.order);
    const starts = (earlier?.starts ?? 0) + (event.type === "step" || event.isChanged ? 1 : 0);
    const isAnew = !earlier || earlier.isSetAside;
    if (isAnew) this.entries.delete(event.name);
    const begunAt = isAnew ? at : earlier.begunAt;
    this.entries.set(event.name, { event, begunAt, order: at, starts, failures: earlier?.failures ?? 0 });
  }

  /** Such as the steps in a `finally`. If the flow comes to them again, only the idempotent ones are repeated. */
  #setAsideAfter(order: number): void {
    for (const entry of this.entries.values()) {
      if (entry.begunAt < order) continue;
      entry.isSetAside = true;
      if (entry.event.type === "step" && entry.event.idempotent) {
        Object.assign(entry, { result: undefined, isReopened: true, starts: 0, failures: 0 });
      }
    }
  }

  /** Does now what reading the journal will do once this wait has begun anew. */
  reopen({ result, order }: Entry): void {
    if (result) this.#setAsideAfter(order);
    for (const entry of this.#unmet) if (entry.isSetAside) this.#unmet.delete(entry);
  }

  /** Claims a name for this pass. Steps, waits and exits share one set of names. */
  claim(name: string): void {
    if (typeof name !== "string" || !name) throw new TypeError("Every step, wait and request needs a `name`.");
    if (this.#met.has(name))
      throw new Error(`"${name}" is used twice in one run. In a loop, add the index to the name.`);
    this.#met.add(name);
  }

  /** What the journal holds on this step or wait, if anything. */
  meet(kind: string, name: string): Entry | undefined {
    this.claim(name);
    const entry = this.entries.get(name);
    const was = entry ? kindOf(entry.event) : this.exits.has(name) ? "exit" : kind;
    if (was !== kind) throw new ReplayError(`"${name}" was a ${was}, and is now a ${kind}.`);
    if (entry) this.#unmet.delete(entry);
    return entry;
  }

  get firstUnmet(): Entry | undefined {
    return this.#unmet.size > 0 ? this.#unmet.values().next().value : undefined;
  }

  get owedExits(): Exit[] {
    return [...this.exits.values()].filter((exit) => !exit.isDone);
  }

  /** Whether a step or another flow began after this entry's result was given. */
  hasWorkAfter({ result, order }: Entry): boolean {
    const isLater = ({ event, begunAt, isSetAside }: Entry) =>
      begunAt > order && !isSetAside && ["step", "flow"].includes(kindOf(event));
    const startsLater = ({ kind, at }: Done) => at > order && kind === "start";
    return Boolean(result) && ([...this.entries.values()].some(isLater) || this.#effects.some(startsLater));
  }

  /** The id under which this very effect was performed, if it was. */
  match(digest: string): string | undefined {
    const effect = this.#effectsByDigest.get(digest)?.pop();
    if (effect?.matched) throw new ReplayError(`The flow now starts "${effect.label}" for other inputs than it did.`);
    if (effect) effect.matched = "exactly";
    return effect?.id;
  }

  /** The run of this flow that was started with another input. Starting it again could carry it out twice. */
  matchStart(flow: string | undefined): string | undefined {
    const effect = this.#effects.find(
      ({ kind, label = flow, matched }) => kind === "start" && label === flow && !matched,
    );
    if (effect) effect.matched = "by name";
    return effect?.id;
  }

  /** Notes a post of the past that the journal lacks: it is new code, or an old post reworded. */
  standIn(id: string): void {
    this.#standIns.push(id);
  }

  /** Pairs reworded posts with the originals in order, so that editing one still edits the message in the chat. */
  originalOf(id: string): string {
    const index = this.#standIns.indexOf(id);
    return (index >= 0 && this.#effects.filter(({ kind, matched }) => kind === "post" && !matched)[index]?.id) || id;
  }
}
