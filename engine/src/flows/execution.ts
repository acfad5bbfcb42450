import type { Effect, WorkingKernel } from "../kernel/kernel.ts";
import type { Result } from "../store/documents.ts";
import { settleMicrotasks, within } from "../support/time.ts";
import type { Change, Checkpoints, Signal } from "./checkpoints.ts";
import { ReplayError } from "./errors.ts";
import type { Entry, Journal } from "./journal.ts";

/** A replay reads the whole journal, so a run may not grow for ever. */
export const LONGEST_JOURNAL = 10_000;
/** How long a replay waits for a branch that awaits something outside a step. */
const PATIENCE_MS = 30_000;

/** A result, with whatever must be committed along with it. */
export type Settled = { result: Result; effect?: Effect };

/** Something that the flow waits for. Its result comes from the journal, from `work`, from a signal or from the clock. */
export type Wait = {
  name: string;
  recorded?: Entry;
  /** Committed before anything else happens for this wait. */
  begin?: Change;
  /** Why it begins anew although the journal holds it, if that is because the flow has changed. */
  difference?: string;
  /** Starts once `begin` is on disk, and never rejects. It may hand over to another wait, as before a retry. */
  work?(): Promise<Settled | Wait>;
  key?: string;
  /** The wait that takes over if this signal will not do. */
  refuse?(signal: Signal): Wait | undefined;
  until?: number;
  /** Takes over at `until`. Without it, the result is a time-out. */
  afterwards?: Wait;
};

type Pending = { wait: Wait; give(result: Result): void };
type Arrival = Settled & { pending: Pending; at: number };

/** How a pass ended: as its function did, or because the run was stopped from outside. */
export type Ending = { value: unknown } | { error: unknown } | { stopped: true };

/**
 * Drives one pass over a flow's function. Results go to the flow one at a time, in the order in which they first
 * did, so that `Promise.all` and `Promise.race` come out the same on every replay.
 */
export class Execution {
  /** Whether anything has happened in this pass that the journal does not hold. */
  isLive = false;
  /** Whether the code running now was woken by a result, and not by something that it awaited outside a step. */
  isFlowsTurn = true;
  /** Asked for, and not begun yet. */
  readonly requested: Pending[] = [];
  /** Those whose result the journal holds, the earliest last once sorted. */
  readonly #recorded: Pending[] = [];
  #isSorted = true;
  readonly #open = new Set<Pending>();
  readonly #arrived: Arrival[] = [];
  /** The results of steps that are not on disk yet. */
  readonly unsaved: Array<{ name: string; result: Result }> = [];
  /** Changes that go after whatever has been asked for so far. */
  readonly #deferred: Change[] = [];
  readonly #signals = new Map<string, Signal[]>();
  #working = 0;
  #isHandingOver = false;
  #hasNews = false;
  #ending: Ending | undefined;
  #fault: ReplayError | undefined;
  #wake = () => {};

  constructor(
    private readonly kernel: WorkingKernel,
    private readonly journal: Journal,
    private readonly checkpoints: Checkpoints,
  ) {}

  /** Whether the flow is at a point that an earlier pass went beyond. */
  get isInThePast(): boolean {
    return Boolean(this.journal.firstUnmet) || this.#recorded.some(({ wait }) => !wait.recorded?.isSetAside);
  }

  get hasOpenWaits(): boolean {
    return this.#open.size > 0 || [...this.journal.entries.values()].some(({ isSetAside }) => isSetAside);
  }

  get hasSignals(): boolean {
    return this.#signals.size > 0;
  }

  signalFor(key: string): Signal | undefined {
    return this.#signals.get(key)?.[0];
  }

  receive(signals: Signal[]): void {
    this.#signals.clear();
    for (const signal of signals.sort((one, other) => one.at - other.at)) {
      this.#signals.set(signal.key, [...(this.#signals.get(signal.key) ?? []), signal]);
    }
    this.#collect(this.#open);
  }

  follow(flow: Promise<unknown>): void {
    const end = (ending: Ending) => {
      this.#ending = ending;
      this.#wake();
    };
    flow.then(
      (value) => end({ value }),
      (error) => end({ error }),
    );
  }

  waitFor(wait: Wait): Promise<Result> {
    this.#wake();
    this.#isSorted &&= !wait.recorded;
    return new Promise((give) => (wait.recorded ? this.#recorded : this.requested).push({ wait, give }));
  }

  perform(change: Change, { isDeferred = false } = {}): void {
    if (isDeferred) this.#deferred.push(change);
    else if (!this.#fault || change.event.type === "exit") this.checkpoints.add(change);
    this.#wake();
  }

  /** Stops the pass in a way that the flow cannot catch. */
  halt(fault: ReplayError): Promise<never> {
    this.#fault ??= fault;
    this.#wake();
    return new Promise(() => {});
  }

  /** Has a pass that is busy with steps look for signals, or find that its run was stopped. */
  nudge(): void {
    this.#hasNews = true;
    this.#wake();
  }

  /** Gives the flow all that the journal holds, and begins nothing. Returns an ending if the two do not fit. */
  async replay(): Promise<{ error: unknown } | undefined> {
    for (let isPatient = true; ;) {
      await settleMicrotasks();
      this.isFlowsTurn = false;
      if (this.#fault) return { error: this.#fault };
      const unmet = this.journal.firstUnmet;
      const mayStillCome = isPatient && !this.#ending && unmet?.event.isLate;
      if (this.#giveRecorded(mayStillCome ? unmet.begunAt : Number.POSITIVE_INFINITY)) continue;
      if (!unmet) return undefined;
      if (this.#ending && "error" in this.#ending) return this.#ending;
      if (!isPatient || this.#ending || (!mayStillCome && this.requested.length > 0)) {
        return { error: new ReplayError(`The flow no longer reaches "${unmet.event.name}" before it goes on.`) };
      }
      isPatient = await within(PATIENCE_MS, this.#woken(), () => false);
    }
  }

  /**
   * Returns how the pass ended, or undefined if the run waits or is no longer ours. If the flow's code stirs while the
   * run waits, because a branch was awaiting something outside a step, `resume` is called.
   */
  async drive(resume: () => void): Promise<Ending | undefined> {
    const { checkpoints, requested } = this;
    for (;;) {
      const mismatch = await this.replay();
      if (mismatch) return this.#seeOut(mismatch);
      if (!this.isLive && requested.some(({ wait }) => wait.difference) && (await checkpoints.decline()))
        return undefined;
      if (requested.length > 0 && this.journal.length + checkpoints.added >= LONGEST_JOURNAL)
        return this.#seeOut({ error: tooLong() });

      const toWork = this.#begin();
      if (toWork.length === 0 && (this.#giveArrived() || requested.length > 0)) continue;

      const isIdle = this.#working === 0 && toWork.length === 0;
      if (isIdle && this.#ending && !this.#isHandingOver) return this.#ending;
      const isSuspending = isIdle && (this.#open.size > 0 || this.#isHandingOver);
      if (!isSuspending && toWork.length === 0 && checkpoints.isEmpty && !this.#hasNews) {
        // Before a wait times out, the store is asked whether its signal has reached another instance.
        const isTimeUp = await this.#nextEvent();
        if (!isTimeUp) continue;
      }

      this.#hasNews = false;
      const ending = this.#ending;
      const news = await (isSuspending
        ? checkpoints.suspend(this.#isHandingOver ? 0 : this.#nextTime())
        : checkpoints.save());
      if (!news) return void (await this.#seeOut(undefined));
      this.unsaved.length = 0;
      if (news === "suspended") return this.#sleep(resume, ending);
      if (news.isStopped) return this.#seeOut({ stopped: true });
      if (news.signals) this.receive(news.signals);
      else this.#collect(this.#open);
      for (const pending of toWork) this.#work(pending);
    }
  }

  #sleep(resume: () => void, endingBefore: Ending | undefined): undefined {
    if (this.#isHandingOver) return;
    this.#wake = () => {
      this.#wake = () => {};
      resume();
    };
    const hasStirred = this.requested.length + this.#deferred.length > 0 || !this.checkpoints.isEmpty;
    if (hasStirred || this.#fault || this.#ending !== endingBefore) this.#wake();
  }

  /** Begins what has been asked for, and returns the waits that have work to do once that is on disk. */
  #begin(): Pending[] {
    const requested = this.requested.splice(0);
    // A process that is stopping could be cut off inside a new step, so it leaves that to the next one.
    const begun = this.kernel.worker.isDraining ? requested.filter(({ wait }) => !wait.work) : requested;
    this.#isHandingOver ||= begun.length < requested.length;
    for (const { wait } of begun) if (wait.begin) this.checkpoints.add(wait.begin);
    for (const change of this.#deferred.splice(0)) this.checkpoints.add(change);
    const opened = begun.filter(({ wait }) => !wait.work);
    for (const pending of opened) this.#open.add(pending);
    this.#collect(opened);
    return begun.filter(({ wait }) => wait.work);
  }

  /** Closes those of these waits whose signal or time has come. What came first is given first. */
  #collect(waits: Iterable<Pending>): void {
    const now = this.kernel.now();
    const before = this.#arrived.length;
    for (const pending of waits) {
      const { key = "", until = Number.POSITIVE_INFINITY, refuse, afterwards } = pending.wait;
      const first = this.signalFor(key);
      const signal = first && first.at <= until ? first : undefined;
      if (!signal && until > now) continue;
      this.#open.delete(pending);
      const next = signal ? refuse?.(signal) : afterwards;
      if (signal && next) this.#signals.get(key)?.shift();
      if (next) this.requested.push({ wait: next, give: pending.give });
      else this.#arrived.push({ pending, result: signal?.sent ?? { timeout: true }, at: signal?.at ?? until });
    }
    if (this.#arrived.length > before) this.#arrived.sort((one, other) => one.at - other.at);
  }

  #work(pending: Pending): void {
    this.isLive = true;
    this.#working++;
    void pending.wait.work?.().then((outcome) => {
      this.#working--;
      if ("result" in outcome) this.#arrived.push({ pending, at: this.kernel.now(), ...outcome });
      else this.requested.push({ wait: outcome, give: pending.give });
      this.#wake();
    });
  }

  #giveRecorded(before: number): boolean {
    const orderOf = ({ wait }: Pending) => wait.recorded?.order ?? 0;
    if (!this.#isSorted) this.#recorded.sort((one, other) => orderOf(other) - orderOf(one));
    this.#isSorted = true;
    const next = this.#recorded.at(-1);
    if (!next?.wait.recorded?.result || orderOf(next) > before) return false;
    this.#recorded.pop();
    this.isFlowsTurn = true;
    next.give(next.wait.recorded.result);
    return true;
  }

  #giveArrived(): boolean {
    const arrival = this.#arrived.shift();
    if (!arrival) return false;
    this.isLive = this.isFlowsTurn = true;
    this.#journal(arrival);
    arrival.pending.give(arrival.result);
    return true;
  }

  #journal({ pending: { wait }, result, effect }: Arrival): void {
    const event = { type: "result", name: wait.name, result } as const;
    this.checkpoints.add({ event, effect });
    if (wait.work) this.unsaved.push(event);
  }

  /** Steps that are under way are seen out, so that their results are not lost with the run. */
  async #seeOut<End>(ending: End): Promise<End> {
    while (this.#working > 0) await this.#woken();
    for (const arrival of this.#arrived.splice(0)) if (arrival.pending.wait.work) this.#journal(arrival);
    return ending;
  }

  #nextTime(): number | null {
    let next = Number.POSITIVE_INFINITY;
    for (const { wait } of this.#open) next = Math.min(next, wait.until ?? next);
    return Number.isFinite(next) ? next : null;
  }

  /** Returns whether the time of a wait has come. */
  async #nextEvent(): Promise<boolean> {
    const time = this.#nextTime();
    const cancel = time === null ? undefined : this.kernel.worker.alarms.set(time, () => this.#wake());
    await this.#woken();
    cancel?.();
    return time !== null && time <= this.kernel.now();
  }

  #woken(): Promise<boolean> {
    return new Promise((resolve) => {
      this.#wake = () => resolve(true);
    });
  }
}

const tooLong = () =>
  new RangeError(
    `This run has reached the limit of ${LONGEST_JOURNAL} journal events. Let a long loop carry on in a new run: ` +
      "every few hundred turns, call `thread.start` on the same flow with the loop's state as its input, and return.",
  );
