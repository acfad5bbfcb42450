import { type Effect, persist, retrieve, type WorkingKernel } from "../kernel/kernel.ts";
import type { Answer, JournalEvent, RunOutcome } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as requests from "../store/requests.ts";
import * as runs from "../store/runs.ts";
import type { ClaimedRun } from "../store/tables.ts";
import { advanceQueue, cancelRequests, reportFailure, wakeRun } from "./lifecycle.ts";

export type Answered = { id: string; answer: Answer | null };
type Guard = (tx: Transaction) => Promise<number>;

/**
 * Collects what a flow does, and commits it in one piece with the journal entries that say it was done. A commit
 * writes nothing if the run is no longer ours: it was cancelled, or we were taken for dead.
 */
export class Checkpoints {
  #events: JournalEvent[] = [];
  #effects: Effect[] = [];

  constructor(
    private readonly kernel: WorkingKernel,
    private readonly run: ClaimedRun,
    private position: number,
  ) {}

  add(event: JournalEvent, effect?: Effect): void {
    this.#events.push(event);
    if (effect) this.#effects.push(effect);
  }

  get isEmpty(): boolean {
    return this.#events.length === 0;
  }

  /** Keeps the run. Returns the answers that have come for the `awaited` choices, or undefined if it is lost. */
  save(awaited: string[]): Promise<Answered[] | undefined> {
    const { id, fence } = this.run;
    return this.#commit(
      (tx) => runs.hold(tx, { id, fence }),
      (tx) => this.#answersTo(tx, awaited),
    );
  }

  /** The answers that have come for the `awaited` choices. */
  lookFor(awaited: string[]): Promise<Answered[]> {
    return retrieve(this.kernel, (tx) => this.#answersTo(tx, awaited));
  }

  /** Lets go of the run. An answer cannot slip by: it either shows here, or finds the run waiting. */
  suspend(awaited: string[]): Promise<unknown> {
    const { id, fence } = this.run;
    return this.#commit(
      (tx) => runs.suspend(tx, { id, fence }),
      async (tx) => (await this.#answersTo(tx, awaited)).length > 0 && wakeRun(this.kernel, tx, id),
    );
  }

  /** No card stays open for a run that has ended. */
  complete(outcome: RunOutcome, { hasOpenChoices }: { hasOpenChoices: boolean }): Promise<unknown> {
    const { kernel, run } = this;
    // It will never be replayed, so the last of its effects need no journal.
    this.#events = [];
    return this.#commit(this.#finishAs("completed", outcome), async (tx) => {
      if (hasOpenChoices) await cancelRequests(kernel, tx, run.id, { reason: "it is no longer needed" });
      await advanceQueue(kernel, tx, run);
    });
  }

  fail(outcome: RunOutcome): Promise<unknown> {
    return this.#commit(this.#finishAs("failed", outcome), async (tx) => {
      await reportFailure(this.kernel, tx, this.run, outcome.step);
      await advanceQueue(this.kernel, tx, this.run);
    });
  }

  #finishAs(status: "completed" | "failed", outcome: RunOutcome): Guard {
    const { id, fence } = this.run;
    return (tx) => runs.finish(tx, { id, fence, status, outcome, finished_at: this.kernel.now() });
  }

  #commit<T>(isStillOurs: Guard, last: (tx: Transaction) => Promise<T>): Promise<T | undefined> {
    const effects = this.#effects.splice(0);
    const events = this.#events.splice(0);
    const page = events.length > 0 && { run_id: this.run.id, position: this.position++, events };
    return persist(this.kernel, async (tx) => {
      if (!(await isStillOurs(tx))) return undefined;
      // The page is there already if an earlier try went through and only its answer was lost.
      if (!page || (await runs.appendJournal(tx, page))) for (const effect of effects) await effect(tx);
      return await last(tx);
    });
  }

  async #answersTo(tx: Transaction, awaited: string[]): Promise<Answered[]> {
    const settled = awaited.length > 0 ? await requests.answersOfRun(tx, { id: this.run.id }) : [];
    return settled.filter((choice) => awaited.includes(choice.id));
  }
}
