import type { PersonRef } from "../../model.ts";
import * as handlers from "../../store/handlers.ts";
import { newId } from "../../store/ids.ts";
import type { Transaction } from "../../store/index.ts";
import type { Bot } from "../bot.ts";
import type { ConnectedKernel } from "../kernel.ts";
import { type Effect, persist } from "../kernel.ts";
import { settleMicrotasks } from "../microtasks.ts";
import type { Scope } from "../thread.ts";

/** Commits what a handler does behind its back, and together when it does several things without a pause. */
export class HandlerScope implements Scope {
  readonly #effects: Effect[] = [];
  #committing: Promise<void> | undefined;
  #commits = 0;
  #state: "open" | "closing" | "closed" = "open";

  constructor(
    readonly kernel: ConnectedKernel,
    readonly bot: Bot,
    readonly actor: PersonRef,
    private readonly key: string,
  ) {}

  async perform(_kind: string, _content: unknown, prepare: (id: string) => Effect): Promise<string> {
    const id = newId(this.kernel.now());
    void this.add(prepare(id));
    return id;
  }

  /** Resolves when this and all earlier effects have been committed. */
  add(effect: Effect): Promise<void> {
    this.#effects.push(effect);
    this.#committing ??= this.#commit();
    return this.#committing;
  }

  /** Marks the activity as handled, together with the last of its effects. */
  close(): Promise<void> {
    this.#state = "closing";
    return this.add(async () => {});
  }

  /** Whether the next commit may be made: not if its answer was merely lost, nor once the handler was given up on. */
  #nextGuard(): (tx: Transaction) => Promise<number | boolean> {
    const id = this.key;
    const commits = ++this.#commits;
    if (this.#state === "open") return (tx) => handlers.advance(tx, { id, commits });
    // Code that kept the thread may go on using it after the handler has returned.
    if (this.#state === "closed") return async () => true;
    this.#state = "closed";
    return (tx) => handlers.close(tx, { id });
  }

  async #commit(): Promise<void> {
    while (this.#effects.length > 0) {
      await settleMicrotasks();
      const effects = this.#effects.splice(0);
      const guard = this.#nextGuard();
      await persist(this.kernel, async (tx) => {
        if (await guard(tx)) for (const effect of effects) await effect(tx);
      }).catch((err) => {
        if (!this.kernel.worker.stopped.aborted) this.kernel.log.error({ err }, "a handler's work could not be stored");
      });
    }
    this.#committing = undefined;
  }
}

/** For code outside any turn: each call resolves when it has been committed, and rejects if it could not be. */
export const outsideScope = (kernel: ConnectedKernel, bot: Bot): Scope => ({
  kernel,
  bot,
  async perform(_kind, _content, prepare) {
    const id = newId(kernel.now());
    await kernel.db.transaction(prepare(id));
    return id;
  },
});
