import type { JournalEvent, Result } from "../../store/documents.ts";
import { within } from "../deadline.ts";
import type { Effect } from "../kernel.ts";
import { settleMicrotasks } from "../microtasks.ts";
import type { Answered, Checkpoints } from "./checkpoints.ts";
import { ReplayError } from "./errors.ts";
import type { Entry, History } from "./history.ts";

const ANSWER_POLL_MS = 1000;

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

export type Ending = { value: unknown } | { error: unknown };
type Pending = Wait & { give(result: Result): void };

/**
 * Drives one pass over a flow's function. Results go to the flow one at a time, in the order in which they first
 * did, so that `Promise.all` and `Promise.race` come out the same on every replay.
 */
export class Execution {
  /** Whether anything has happened in this pass that the journal does not hold. */
  isLive = false;
  #recorded: Pending[] = [];
  #requested: Pending[] = [];
  #arrived: Array<[Pending, Result]> = [];
  readonly #openChoices = new Map<string, Pending>();
  #working = 0;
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
    return this.history.hasUnmet || this.#recorded.length > 0;
  }

  get hasOpenChoices(): boolean {
    return this.#openChoices.size > 0;
  }

  /** Whether the code running now was woken by something other than a result, while a step is under way. */
  get mayBeInStep(): boolean {
    return this.#working > 0 && !this.#isFlowsTurn;
  }

  waitFor(wait: Wait): Promise<Result> {
    this.#wake();
    return new Promise((give) => (wait.recorded ? this.#recorded : this.#requested).push({ give, ...wait }));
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
      if (this.#giveRecorded()) continue;
      const unmet = this.history.firstUnmet;
      if (unmet && this.#ending && "error" in this.#ending) return this.#ending;
      if (unmet && (this.#ending || this.#requested.length > 0)) {
        return { error: new ReplayError(`The flow no longer reaches "${unmet}" before it goes on.`) };
      }

      const asked = new Set(this.#openChoices.keys());
      const toWork = this.#begin(asked);
      this.#receive(answers);
      if (toWork.length === 0 && this.#giveArrived()) continue;

      const isIdle = this.#working === 0 && toWork.length === 0;
      if (isIdle && this.#ending) return this.#ending;
      if (isIdle && this.hasOpenChoices) return void (await this.checkpoints.suspend([...asked]));
      if (toWork.length === 0 && this.checkpoints.isEmpty) {
        await this.#nextEvent();
        continue;
      }
      const news = await this.checkpoints.save([...asked]);
      if (!news) return undefined;
      this.#receive(news);
      for (const pending of toWork) this.#work(pending);
    }
  }

  /** An answer does not wake a run that is running, and must not have to wait for a long step beside it. */
  async #nextEvent(): Promise<void> {
    if (!this.hasOpenChoices) await this.#woken();
    else if (await within(ANSWER_POLL_MS, this.#woken(), () => true))
      this.#receive(await this.checkpoints.lookFor([...this.#openChoices.keys()]));
  }

  #woken(): Promise<unknown> {
    return new Promise<void>((resolve) => {
      this.#wake = resolve;
    });
  }

  /** Steps that are under way are seen out, so that their results are not lost with the run. */
  async #fail(error: ReplayError): Promise<Ending> {
    while (this.#working > 0) await this.#woken();
    for (const [pending, result] of this.#arrived) this.checkpoints.add(eventOf(pending, result));
    return { error };
  }

  #giveRecorded(): boolean {
    const next = this.#recorded.sort((one, other) => (other.recorded?.order ?? 0) - (one.recorded?.order ?? 0)).pop();
    if (next?.recorded?.result) this.#give(next, next.recorded.result);
    return next !== undefined;
  }

  #giveArrived(): boolean {
    const [pending, result] = this.#arrived.shift() ?? [];
    if (!pending || !result) return false;
    this.isLive = true;
    this.checkpoints.add(eventOf(pending, result));
    this.#give(pending, result);
    return true;
  }

  #give(pending: Pending, result: Result): void {
    this.#isFlowsTurn = true;
    pending.give(result);
  }

  /** Adds the choices that an earlier pass asked to `asked`, and returns the waits that have work to do. */
  #begin(asked: Set<string>): Pending[] {
    const requested = this.#requested.splice(0);
    for (const pending of requested) {
      if (pending.begin) this.checkpoints.add(pending.begin.event, pending.begin.effect);
      if (pending.choice) this.#openChoices.set(pending.choice, pending);
      if (pending.choice && !pending.begin) asked.add(pending.choice);
    }
    return requested.filter((pending) => pending.work);
  }

  #receive(answers: Answered[]): void {
    if (this.#openChoices.size === 0) return;
    for (const { id, answer } of answers) {
      const pending = this.#openChoices.get(id);
      if (pending && this.#openChoices.delete(id)) this.#arrived.push([pending, { value: answer }]);
    }
  }

  #work(pending: Pending): void {
    this.isLive = true;
    this.#working++;
    void pending.work?.().then((result) => {
      this.#working--;
      this.#arrived.push([pending, result]);
      this.#wake();
    });
  }
}

const eventOf = ({ name, choice }: Wait, result: Result): JournalEvent =>
  choice ? { type: "answered", name } : { type: "result", name, result };
