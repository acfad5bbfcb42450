import { type Effect, persist, type WorkingKernel } from "../kernel/kernel.ts";
import { because, type Words } from "../languages/index.ts";
import type { JournalEvent, RunOutcome } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as instances from "../store/instances.ts";
import * as runs from "../store/runs.ts";
import * as signals from "../store/signals.ts";
import type { ClaimedRun, RunRow, SignalRow } from "../store/tables.ts";
import { abandonWaits, afterFinish, claimFor, report, reportStop, wakeRun } from "./lifecycle.ts";

export type Signal = Omit<SignalRow, "run_id">;

/** Something that a flow does: what the journal says of it, and what it changes in the store. */
export type Change = { event: JournalEvent; effect?: Effect };

type News = { isStopped: boolean; signals?: Signal[] };
type Ending = { status: RunRow["status"]; outcome: RunOutcome | null; hasOpenWaits: boolean; owesExits: boolean };

/** What has happened whether or not the run was cancelled meanwhile. The rest would be a new beginning. */
const isFact = ({ event }: Change) => event.type === "result" || event.type === "failure" || event.type === "exit";

/**
 * Collects what a flow does, and commits it in one piece with the journal events that say it was done. A commit
 * writes nothing once the lease on the run is lost, as it is when this instance has been taken for dead.
 */
export class Checkpoints {
  #changes: Change[] = [];
  /** How many events this pass has added. */
  added = 0;
  /** An earlier try at this commit took the run's news. It may have gone through, with only its answer lost. */
  #mayHaveMissedNews = false;

  constructor(
    private readonly kernel: WorkingKernel,
    public run: ClaimedRun,
    private position: number,
  ) {}

  add(change: Change): void {
    this.#changes.push(change);
    this.added++;
  }

  get isEmpty(): boolean {
    return this.#changes.length === 0;
  }

  /** Keeps the lease. Resolves with undefined if it is lost. */
  save(): Promise<News | undefined> {
    return this.#commit(async (tx, write) => {
      if (this.#mayHaveMissedNews || !(await runs.keepIfQuiet(tx, { ...this.#lease, status: this.run.status })))
        return this.#keep(tx, write);
      await write(false);
      return { isStopped: false };
    });
  }

  /** Lets go of the run until `wakeAt` or a signal. If it has news instead, it is kept, as by `save`. */
  suspend(wakeAt: number | null): Promise<News | "suspended" | undefined> {
    return this.#commit(async (tx, write) => {
      if (this.#mayHaveMissedNews || !(await runs.suspend(tx, { ...this.#lease, wake_at: wakeAt })))
        return this.#keep(tx, write);
      await write(false);
      // It is being handed over.
      if (wakeAt === 0) tx.afterCommit(() => this.kernel.db.notify());
      return "suspended";
    });
  }

  /** Lets go of a run that has been stopped, until `wakeAt`. */
  leave(wakeAt: number | null): Promise<unknown> {
    return this.#commit(async (tx, write) => {
      const now = await runs.keep(tx, this.#lease);
      if (!now) return;
      await write(false);
      await runs.leave(tx, { ...this.#lease, wake_at: now.wake_at ?? wakeAt, declined_by: null });
    });
  }

  /** Takes a suspended run back for this same pass. If another pass has moved it on, a new one begins instead. */
  reclaim(): Promise<Signal[] | undefined> {
    const { kernel, position } = this;
    const { id } = this.run;
    const claim = claimFor(kernel);
    return persist(kernel, async (tx) => {
      const run = await runs.wake(tx, { id, ...claim });
      if (run?.fence !== claim.fence) return undefined;
      this.run = run;
      if (run.status === "running" && (await runs.readJournal(tx, { id })).length === position) {
        return signals.ofRun(tx, { id });
      }
      tx.afterCommit(() => kernel.worker.execute(run, { isNew: false }));
      return undefined;
    });
  }

  /**
   * Leaves the run to the instances that have not tried it, whose code may fit it better. Returns false if there are
   * none, unless `ifNobodyCan` is given: then the run waits for a new instance, and that is reported.
   */
  decline(ifNobodyCan?: string): Promise<boolean> {
    const { kernel, run } = this;
    return persist(kernel, async (tx) => {
      await instances.lock(tx);
      const now = await runs.keep(tx, this.#lease);
      if (!now || now.status !== run.status) return !now;
      const declined_by = [...new Set([...(now.declined_by?.split(" ") ?? []), kernel.worker.id])].join(" ");
      const isLast = (await instances.all(tx, {})).every(({ id }) => declined_by.includes(id));
      if (isLast && !ifNobodyCan) return false;
      if (isLast && run.outcome?.error !== ifNobodyCan) {
        await runs.amend(tx, { id: run.id, status: "waiting", outcome: { error: ifNobodyCan }, finished_at: null });
        tx.afterCommit(() => kernel.log.error({ run: run.id, flow: run.flow }, "no instance can run this flow"));
        const notice = (t: Words) =>
          t(
            "The “{flow}” flow is missing from this version of the bot. Nothing is lost: it goes on once the flow is back.",
            { flow: run.flow },
          );
        await report(kernel, tx, run, "run-stranded", {}, notice);
      }
      await runs.leave(tx, { ...this.#lease, wake_at: 0, declined_by });
      if (!isLast) tx.afterCommit(() => kernel.db.notify());
      return true;
    });
  }

  /** Ends the run, or learns that it was stopped meanwhile. It has finished once it owes no exits. False if the lease is lost. */
  end({ status, outcome, hasOpenWaits, owesExits }: Ending): Promise<boolean> {
    const { kernel, run } = this;
    const isOurDoing = run.status === "running";
    return this.#commit(async (tx, write) => {
      const finished_at = owesExits ? null : kernel.now();
      const now = await this.#endAs(tx, { status, outcome }, finished_at);
      if (!now) return false;
      const wasStopped = now.status !== status || Boolean(now.outcome?.isRestored) || status === "cancelled";
      // A completed run is never replayed, unless for its exits, so the last of its events need no journal.
      await write(isOurDoing && wasStopped, owesExits || now.status !== "completed");
      const ended = { ...run, ...now };
      if (isOurDoing && !wasStopped) {
        if (status !== "completed") await reportStop(kernel, tx, ended, outcome ?? {});
        else if (hasOpenWaits) await abandonWaits(kernel, tx, run.id, { reason: because("it is no longer needed") });
      }
      if (isOurDoing && !wasStopped) await kernel.hooks.runEnded(kernel, tx, ended);
      await (owesExits ? wakeRun(kernel, tx, run.id) : afterFinish(kernel, tx, ended));
      return true;
    });
  }

  /** A run that was stopped meanwhile stays as it was stopped. Resolves with how it stands, unless the lease is lost. */
  async #endAs(tx: Transaction, ending: Pick<RunRow, "status" | "outcome">, finished_at: number | null) {
    const end = (from: RunRow["status"], as: typeof ending) =>
      runs.end(tx, { ...this.#lease, ...as, from, finished_at });
    if (this.run.status === "running" && (await end("running", ending))) return ending;
    const now = await runs.keep(tx, this.#lease);
    if (!now) return undefined;
    const standing = now.status === "running" ? ending : { status: now.status, outcome: now.outcome };
    await end(now.status, standing);
    return standing;
  }

  get #lease() {
    return { id: this.run.id, fence: this.run.fence };
  }

  async #keep(tx: Transaction, write: Write): Promise<News | undefined> {
    const now = await runs.keep(tx, this.#lease);
    if (!now) return undefined;
    const isStopped = this.run.status === "running" && now.status !== "running";
    await write(isStopped);
    if (now.wake_at === null && !this.#mayHaveMissedNews) return { isStopped };
    this.#mayHaveMissedNews = true;
    await runs.clearNews(tx, this.#lease);
    return { isStopped, signals: await signals.ofRun(tx, { id: this.run.id }) };
  }

  #commit<T>(work: (tx: Transaction, write: Write) => Promise<T>): Promise<T> {
    const changes = this.#changes.splice(0);
    const position = changes.length > 0 ? this.position++ : undefined;
    this.#mayHaveMissedNews = false;
    return persist(this.kernel, (tx) =>
      work(tx, async (onlyFacts, isJournalled = true) => {
        if (position === undefined) return;
        const kept = onlyFacts ? changes.filter(isFact) : changes;
        const page = { run_id: this.run.id, position, events: kept.map(({ event }) => event) };
        // The page is there already if an earlier try went through and only its answer was lost.
        if (isJournalled && !(await runs.appendJournal(tx, page))) return;
        for (const { effect } of kept) await effect?.(tx);
      }),
    );
  }
}

type Write = (onlyFacts: boolean, isJournalled?: boolean) => Promise<void>;
