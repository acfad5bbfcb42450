import type { Logger } from "pino";

const SLOW_ROUNDS = 5;
const REPORT_ROUNDS = 60;
/** Hung work still takes memory, so there is a limit to it too. */
const MOST_SLOW_PER_PLACE = 10;

/** The background work of this process: what counts against its limit, and what it waits for when it stops. */
export class Tasks {
  readonly #running = new Map<Promise<void>, { key: string; round: number; isSlow?: true }>();
  #round = 0;
  #slow = 0;
  #recent = new Set<string>();

  constructor(private readonly log: Logger) {}

  /** `key` is the id of the row that the task has claimed. */
  start(key: string, work: Promise<unknown>): void {
    const end = () => {
      if (this.#running.get(task)?.isSlow) this.#slow--;
      this.#running.delete(task);
    };
    const task: Promise<void> = work.then(end, (err) => {
      end();
      if (err?.name !== "AbortError") this.log.error({ err }, "background work failed");
    });
    this.#running.set(task, { key, round: this.#round });
    this.#recent.add(key);
  }

  /** Those that have run for long are waiting on something else, and must not keep out new work. */
  get count(): number {
    return Math.max(this.#running.size - this.#slow, Math.ceil(this.#running.size / MOST_SLOW_PER_PLACE));
  }

  /** Call it once a round of upkeep. */
  age(): void {
    this.#round++;
    for (const task of this.#running.values()) {
      if (task.isSlow || this.#round - task.round < SLOW_ROUNDS) continue;
      task.isSlow = true;
      this.#slow++;
    }
    if (this.#slow > 0 && this.#round % REPORT_ROUNDS === 0)
      this.log.warn({ count: this.#slow }, "work is taking long");
  }

  /** The keys of the tasks that have run at any time since the last call. */
  takeRecentKeys(): Set<string> {
    const recent = this.#recent;
    this.#recent = new Set([...this.#running.values()].map(({ key }) => key));
    return recent;
  }

  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running.keys());
  }
}

/** A job that repeats and never overlaps itself. A failure is logged, and the next round tries again. */
export class Routine {
  #timer: NodeJS.Timeout | undefined;
  #last: Promise<void> = Promise.resolve();
  #isQueued = false;
  #isStopped = false;

  /** Without `pauseMs`, it runs only when it is told to. */
  constructor(
    private readonly log: Logger,
    private readonly pauseMs: number | undefined,
    private readonly job: () => Promise<void>,
  ) {}

  /** Runs the job now, or as soon as the round under way has ended. Calls that wait together share a round. */
  run(): Promise<void> {
    if (this.#isQueued) return this.#last;
    this.#isQueued = true;
    this.#last = this.#last.then(async () => {
      this.#isQueued = false;
      clearTimeout(this.#timer);
      if (this.#isStopped) return;
      await this.job().catch((err) => this.log.error({ err }, "upkeep failed"));
      this.schedule();
    });
    return this.#last;
  }

  schedule(delayMs = this.pauseMs): void {
    if (!this.#isStopped && delayMs !== undefined) this.#timer = setTimeout(() => this.run(), delayMs).unref();
  }

  stop(): Promise<void> {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    return this.#last;
  }
}

/** Timers on the bot's own clock, which a test can move. */
export class Alarms {
  readonly #set = new Set<{ time: number; check(): void }>();

  constructor(private readonly now: () => number) {}

  /** Returns the function that cancels it. */
  set(time: number, ring: () => void): () => void {
    let timer: NodeJS.Timeout;
    const cancel = () => {
      clearTimeout(timer);
      this.#set.delete(alarm);
    };
    const arm = () => {
      // Node takes a delay of more than 24 days for none.
      timer = setTimeout(alarm.check, Math.min(time - this.now(), 2 ** 30)).unref();
    };
    const alarm = {
      time,
      check: () => {
        clearTimeout(timer);
        if (this.now() < time) return arm();
        cancel();
        ring();
      },
    };
    this.#set.add(alarm);
    arm();
    return cancel;
  }

  /** For when the clock has been moved. */
  check(): void {
    for (const alarm of [...this.#set].sort((one, other) => one.time - other.time))
      if (this.#set.has(alarm)) alarm.check();
  }
}
