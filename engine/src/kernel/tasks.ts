import type { Logger } from "pino";

/** The background work of this process: what counts against its limit, and what it waits for when it stops. */
export class Tasks {
  readonly #running = new Map<Promise<void>, string>();
  #recent = new Set<string>();

  constructor(private readonly log: Logger) {}

  /** `key` is the id of the row that the task has claimed. */
  start(key: string, work: Promise<unknown>): void {
    const end = () => void this.#running.delete(task);
    const task: Promise<void> = work.then(end, (err) => {
      end();
      if (err?.name !== "AbortError") this.log.error({ err }, "background work failed");
    });
    this.#running.set(task, key);
    this.#recent.add(key);
  }

  get count(): number {
    return this.#running.size;
  }

  /** The keys of the tasks that have run at any time since the last call. */
  takeRecentKeys(): Set<string> {
    const recent = this.#recent;
    this.#recent = new Set(this.#running.values());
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
  #isStopped = false;

  constructor(
    private readonly log: Logger,
    private readonly pauseMs: number,
    private readonly job: () => Promise<void>,
  ) {}

  /** Runs the job now, or as soon as the round under way has ended. */
  run(): Promise<void> {
    this.#last = this.#last.then(async () => {
      clearTimeout(this.#timer);
      if (this.#isStopped) return;
      await this.job().catch((err) => this.log.error({ err }, "upkeep failed"));
      this.schedule();
    });
    return this.#last;
  }

  schedule(delayMs = this.pauseMs): void {
    if (!this.#isStopped) this.#timer = setTimeout(() => this.run(), delayMs).unref();
  }

  stop(): Promise<void> {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    return this.#last;
  }
}
