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
