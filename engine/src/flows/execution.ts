import type { Effect } from "../kernel/kernel.ts";
import type { JournalEvent, Result } from "../store/documents.ts";
import { settleMicrotasks, within } from "../support/time.ts";
import type { Answered, Checkpoints } from "./checkpoints.ts";
import { ReplayError } from "./errors.ts";
import type { Entry, History } from "./journal.ts";

/** Something that the flow waits for, and where its result is to come from. */
export type Wait = {
  name: string;
  /** The journal's entry, if it holds the result. */
  recorded?: Entry;
  /** The choice whose answer is the result. */
  choice?: string;
  /** Committed before anything else happens for this wait. */
  begin?: { event: JournalEvent; effect?: Effect };
  /** Produces the result once `begin` is on disk. It never rejects. */
  work?: () => Promise<Result>;
};

export type Pending = Wait & { give(result: Result): void };
export type Ready = { pending: Pending; result: Result };

/** What a flow is waiting for, from the moment it asks until there is a result to give it. */
export class Waits {
  /** Not begun yet. */
  readonly requested: Pending[] = [];
  /** Results that the journal does not hold yet, oldest first. */
  readonly arrived: Ready[] = [];
  readonly openChoices = new Map<string, Pending>();
  readonly #recorded: Array<Ready & { order: number }> = [];
  #isSorted = true;

  add(pending: Pending): void {
    const { result, order = 0 } = pending.recorded ?? {};
    if (!result) return void this.requested.push(pending);
    this.#recorded.push({ pending, result, order });
    this.#isSorted = false;
  }

  get hasRecorded(): boolean {
    return this.#recorded.length > 0;
  }

  /** Of the journal's results that the flow is waiting for, the one that it was given first. */
  takeRecorded(): Ready | undefined {
    if (!this.#isSorted) this.#recorded.sort((one, other) => other.order - one.order);
    this.#isSorted = true;
    return this.#recorded.pop();
  }

  receive(answers: Answered[]): void {
    if (this.openChoices.size === 0) return;
    for (const { id, answer } of answers) {
      const pending = this.openChoices.get(id);
      if (pending && this.openChoices.delete(id)) this.arrived.push({ pending, result: { value: answer } });
    }
  }
}

export const eventOf = ({ pending: { name, choice }, result }: Ready): JournalEvent =>
  choice ? { type: "answered", name } : { type: "result", name, result };

const ANSWER_POLL_MS = 1000;

export type Ending = { value: unknown } | { error: unknown };

/**
 * Drives one pass over a flow's function. Results go to the flow one at a time, in the order in which they first
 * did, so that `Promise.all` and `Promise.race` come out the same on every replay.
 */
export class Execution {
  /** Whether anything has happened in this pass that the journal does not hold. */
  isLive = false;
  readonly #waits = new Waits();
  /** The names of the steps that are under way. */
  readonly #working = new Set<string>();
  #isFlowsTurn = true;
  #ending: Ending | undefined;
  #fault: ReplayError | undefined;
  #wake = () => {};

  constructor(
    private readonly history: History,
    private readonly checkpoints: Checkpoints,
  ) {}

  /** Whether the flow is at a point that an earlier pass went beyond. */
  get isInThePast(): boolean {
    return this.history.hasUnmet || this.#waits.hasRecorded;
  }

  get hasOpenChoices(): boolean {
    return this.#waits.openChoices.size > 0;
  }

  /**
   * The steps under way, unless the code running now was woken by a result, as a flow's own code is.
   * `AsyncLocalStorage` could name the caller, but slows every promise in the process before Node 24.
   */
  get stepsThatMayBeCalling(): string[] {
    return this.#isFlowsTurn ? [] : [...this.#working];
  }

  waitFor(wait: Wait): Promise<Result> {
    this.#wake();
    return new Promise((give) => this.#waits.add({ give, ...wait }));
  }

  perform(event: JournalEvent, effect: Effect): void {
    if (!this.#fault) this.checkpoints.add(event, effect);
    this.#wake();
  }

  /** Stops the pass in a way that the flow cannot catch. */
  halt(fault: ReplayError): Promise<never> {
    this.#fault ??= fault;
    this.#wake();
    return new Promise(() => {});
  }

  /** Returns how the flow ended, or undefined if it now waits or is no longer ours. `answers` have come already. */
  async drive(flow: Promise<unknown>, answers: Answered[]): Promise<Ending | undefined> {
    const end = (ending: Ending) => {
      this.#ending = ending;
      this.#wake();
    };
    flow.then(
      (value) => end({ value }),
      (error) => end({ error }),
    );

    for (;;) {
      await settleMicrotasks();
      this.#isFlowsTurn = false;
      if (this.#fault) return this.#fail(this.#fault);
      if (this.#give(this.#waits.takeRecorded())) continue;
      const unmet = this.history.firstUnmet;
      if (unmet && this.#ending && "error" in this.#ending) return this.#ending;
      if (unmet && (this.#ending || this.#waits.requested.length > 0)) {
        return { error: new ReplayError(`The flow no longer reaches "${unmet}" before it goes on.`) };
      }

      const asked = new Set(this.#waits.openChoices.keys());
      const toWork = this.#begin(asked);
      this.#waits.receive(answers);
      if (toWork.length === 0 && this.#give(this.#waits.arrived.shift())) continue;

      const isIdle = this.#working.size === 0 && toWork.length === 0;
      if (isIdle && this.#ending) return this.#ending;
      if (isIdle && this.hasOpenChoices) return void (await this.checkpoints.suspend([...asked]));
      if (toWork.length === 0 && this.checkpoints.isEmpty) {
        await this.#nextEvent();
        continue;
      }
      const news = await this.checkpoints.save([...asked]);
      if (!news) return undefined;
      this.#waits.receive(news);
      for (const pending of toWork) this.#work(pending);
    }
  }

  /** An answer does not wake a run that is running, and must not have to wait for a long step beside it. */
  async #nextEvent(): Promise<void> {
    if (!this.hasOpenChoices) await this.#woken();
    else if (await within(ANSWER_POLL_MS, this.#woken(), () => true))
      this.#waits.receive(await this.checkpoints.lookFor([...this.#waits.openChoices.keys()]));
  }

  #woken(): Promise<unknown> {
    return new Promise<void>((resolve) => {
      this.#wake = resolve;
    });
  }

  /** Steps that are under way are seen out, so that their results are not lost with the run. */
  async #fail(error: ReplayError): Promise<Ending> {
    while (this.#working.size > 0) await this.#woken();
    for (const ready of this.#waits.arrived) this.checkpoints.add(eventOf(ready));
    return { error };
  }

  /** Returns false if there was nothing to give. */
  #give(ready: Ready | undefined): boolean {
    if (!ready) return false;
    if (!ready.pending.recorded) {
      this.isLive = true;
      this.checkpoints.add(eventOf(ready));
    }
    this.#isFlowsTurn = true;
    ready.pending.give(ready.result);
    return true;
  }

  /** Adds the choices that an earlier pass asked to `asked`, and returns the waits that have work to do. */
  #begin(asked: Set<string>): Pending[] {
    const requested = this.#waits.requested.splice(0);
    for (const pending of requested) {
      if (pending.begin) this.checkpoints.add(pending.begin.event, pending.begin.effect);
      if (pending.choice) this.#waits.openChoices.set(pending.choice, pending);
      if (pending.choice && !pending.begin) asked.add(pending.choice);
    }
    return requested.filter((pending) => pending.work);
  }

  #work(pending: Pending): void {
    this.isLive = true;
    this.#working.add(pending.name);
    void pending.work?.().then((result) => {
      this.#working.delete(pending.name);
      this.#waits.arrived.push({ pending, result });
      this.#wake();
    });
  }
}
