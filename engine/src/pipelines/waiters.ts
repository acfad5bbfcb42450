import { type Report, reportOf } from "../bot/callers.ts";
import type { WorkingKernel } from "../kernel/kernel.ts";
import { Routine } from "../kernel/tasks.ts";
import { overloaded } from "../messaging/activities.ts";
import * as runs from "../store/runs.ts";

/** Under the 230 s after which Azure's front ends drop a silent request. */
export const LONGEST_WAIT_SECONDS = 120;
const POLL_MS = 250;

type Waiter = { report: Report; end(): void };

/** Holds requests until their runs settle. It reads the database, and so sees what any instance has done. */
export class Waiters {
  readonly #waiting = new Set<Waiter>();
  #poll: Routine | undefined;

  constructor(
    private readonly kernel: WorkingKernel,
    private readonly most: number,
  ) {
    kernel.worker.stopped.addEventListener("abort", () => {
      for (const waiter of this.#waiting) waiter.end();
    });
  }

  /** Resolves with the latest report when it is settled, the time is up, the caller has gone or the bot stops. */
  async wait(report: Report, seconds: number, gone: AbortSignal): Promise<Report> {
    if (report.settled || seconds === 0 || gone.aborted || this.kernel.worker.stopped.aborted) return report;
    if (this.#waiting.size >= this.most) throw overloaded();
    return new Promise((resolve) => {
      const end = () => {
        clearTimeout(timer);
        gone.removeEventListener("abort", end);
        this.#waiting.delete(waiter);
        if (this.#waiting.size === 0) {
          void this.#poll?.stop();
          this.#poll = undefined;
        }
        resolve(waiter.report);
      };
      const waiter = { report, end };
      const timer = setTimeout(end, Math.min(seconds, LONGEST_WAIT_SECONDS) * 1000);
      gone.addEventListener("abort", end);
      this.#waiting.add(waiter);
      if (this.#poll) return;
      this.#poll = new Routine(this.kernel.log, POLL_MS, () => this.#look());
      this.#poll.schedule();
    });
  }

  async #look(): Promise<void> {
    const waiters = [...this.#waiting];
    const ids = [...new Set(waiters.map(({ report }) => report.id))];
    const rows = await this.kernel.db.read((tx) => runs.progressOf(tx, ids));
    const reports = new Map(rows.map((row) => [row.id, reportOf(row)]));
    for (const waiter of waiters) {
      waiter.report = reports.get(waiter.report.id) ?? waiter.report;
      if (waiter.report.settled) waiter.end();
    }
  }
}
