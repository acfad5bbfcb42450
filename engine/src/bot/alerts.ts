import type { WorkingKernel } from "../kernel/kernel.ts";
import * as backlog from "../store/backlog.ts";
import type { AuditRow } from "../store/tables.ts";
import { InFlight } from "../support/in-flight.ts";

const STUCK_MINUTES = 15;
const CHECK_MS = 60_000;
const PAGE_AGAIN_MS = 3_600_000;
const HANDLER_MS = 10_000;

/** The audit trail's events that need a person, and the outbox. */
export const SUMMARIES = {
  "run-failed": "A run has failed.",
  "run-held": "A run is held until an operator has looked at it.",
  "run-stranded": "A run is waiting for a flow that this version of the bot does not have.",
  "step-interrupted": "A step was interrupted, and may or may not have taken effect.",
  "exit-failed": "A clean-up has failed, and is being tried again.",
  "exit-missing": "A clean-up has not been done, and its code is gone.",
  undeliverable: "A request could not be delivered.",
  restored: "The database was restored, and its unfinished runs are held.",
  "outbox-stuck": `A message has been waiting to be sent for over ${STUCK_MINUTES} minutes.`,
} as const;

/**
 * Something that needs a person. It holds ids and the names of flows and steps, and no message or error text.
 *
 * @example
 * bot.onAlert(({ kind, summary, runId }: Alert) => console.error(kind, summary, runId));
 */
export type Alert = {
  readonly kind: keyof typeof SUMMARIES;
  /** One sentence, in English. */
  readonly summary: string;
  /** The same for the same trouble, on every instance. Give it to a pager as the key to deduplicate by. */
  readonly key: string;
  readonly runId?: string;
  readonly requestId?: string;
  readonly flow?: string;
  readonly step?: string;
};

export type AlertHandler = (alert: Alert, context: { readonly signal: AbortSignal }) => unknown;

const textOf = (value: unknown) => (typeof value === "string" ? value : undefined);

/** Logs what needs a person, in the lines that infra/alerts.bicep looks for, and tells the bot's `onAlert`. */
export class Alerts {
  /** Not the worker's tasks, where a handler that hangs would take the place of an approval. */
  readonly #calls = new InFlight();
  #pagedAt: number | undefined;
  #stopWatching = () => {};

  constructor(
    private readonly kernel: WorkingKernel,
    private readonly bot: { readonly alertHandler?: AlertHandler },
  ) {
    this.#watchOutbox();
  }

  recorded({ event, run_id, request_id, detail }: AuditRow): void {
    // A restore may hold thousands of runs, and has one alert for them all.
    if (!Object.hasOwn(SUMMARIES, event) || detail.restored) return;
    const kind = event as Alert["kind"];
    const [runId, requestId] = [run_id ?? undefined, request_id ?? undefined];
    const [flow, step] = [textOf(detail.flow), textOf(detail.step)];
    const key = [kind, requestId ?? runId, step].filter(Boolean).join(" ");
    this.kernel.log.error({ alert: kind, run: runId, request: requestId, flow }, "needs attention");
    this.#page({ kind, summary: SUMMARIES[kind], key, runId, requestId, flow, step });
  }

  /** Resolves once the handler's calls have ended. */
  async close(): Promise<void> {
    this.#stopWatching();
    await this.#calls.idle();
  }

  #watchOutbox(): void {
    const { worker, log } = this.kernel;
    this.#stopWatching = worker.alarms.set(this.kernel.now() + CHECK_MS, () => {
      this.#watchOutbox();
      const check = this.#checkOutbox().catch((err) => log.warn({ err }, "could not check the outbox"));
      worker.track("outbox check", check);
    });
  }

  async #checkOutbox(): Promise<void> {
    const { db, log } = this.kernel;
    const now = this.kernel.now();
    const unsent = await db.read((tx) => backlog.unsentMessages(tx, {}));
    const minutes = Math.floor((now - (unsent?.since ?? now)) / 60_000);
    if (minutes < STUCK_MINUTES) {
      this.#pagedAt = undefined;
      return;
    }
    const kind = "outbox-stuck";
    log.error({ alert: kind, minutes, unsent: unsent?.count }, "needs attention");
    if (this.#pagedAt !== undefined && now - this.#pagedAt < PAGE_AGAIN_MS) return;
    this.#pagedAt = now;
    this.#page({ kind, summary: SUMMARIES[kind], key: kind });
  }

  #page(alert: Alert): void {
    const handler = this.bot.alertHandler;
    if (!handler) return;
    const { worker, log } = this.kernel;
    const abort = new AbortController();
    const call = new Promise((resolve, reject) => {
      const cancel = worker.alarms.set(this.kernel.now() + HANDLER_MS, () => {
        abort.abort(new DOMException(`It took longer than ${HANDLER_MS / 1000} seconds.`, "TimeoutError"));
        reject(abort.signal.reason);
      });
      (async () => handler(alert, { signal: abort.signal }))().then(resolve, reject).finally(cancel);
    }).catch((err) => log.error({ err, kind: alert.kind, run: alert.runId }, "onAlert failed"));
    this.#calls.add(call);
  }
}
