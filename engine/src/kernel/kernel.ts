import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Renderer } from "../cards/renderer.ts";
import type { Conversation, PersonRef } from "../people/person.ts";
import type { RequestSpec, Vote } from "../store/documents.ts";
import { type Database, DatabaseUnavailableError, type Transaction } from "../store/index.ts";
import type { AuditRow, ClaimedRun } from "../store/tables.ts";
import type { People } from "./people.ts";
import type { Alarms } from "./tasks.ts";
import type { Transport } from "./transport.ts";

/** What every part of the runtime works with. */
export interface Kernel {
  readonly db: Database;
  readonly log: Logger;
  readonly renderer: Renderer;
  readonly hooks: Hooks;
  /** Who is at the operator command. */
  readonly operator?: { name: string };
  now(): number;
  /** Absent in the operator command, which leaves the work that it causes to a running bot. */
  readonly worker?: Worker;
}

/** Why something is being ended, and by which person or run. With `mayResume`, an operator may take the run up again. */
export type Cancellation = { by?: PersonRef; byRun?: string; reason?: string; via?: Vote["via"]; mayResume?: true };

type Hook<Args extends unknown[]> = (kernel: Kernel, tx: Transaction, ...args: Args) => Promise<unknown>;

/** How flows and the outbox reach what is built on them, without knowing it. bot/hooks.ts fills these in. */
export interface Hooks {
  tell: Hook<[to: Conversation, text: string]>;
  withdrawRequests: Hook<[runId: string, why: Cancellation]>;
  /** The run has ended or is held, though its exits may be yet to run. */
  runEnded: Hook<[run: ClaimedRun]>;
  /** The run has ended, and so have its exits. */
  runFinished: Hook<[run: ClaimedRun]>;
  /** A message will never arrive. */
  undeliverable: Hook<[messageId: string, reason: string]>;
  /** The chat may show an older version of a message than the store has. */
  outdated: Hook<[messageId: string]>;
  /** A page about a new request. The link is stored, so any process can redraw the card. */
  linkTo?(requestId: string, spec: RequestSpec): RequestSpec["link"];
  /** An entry of the audit trail has been committed. */
  recorded?(entry: AuditRow): void;
  /** Runs one try of a step or an exit, while telemetry is on. `signal` is aborted at its time-out. */
  timeStep?<T>(run: ClaimedRun, name: string, signal: AbortSignal, work: () => Promise<T>): Promise<T>;
}

/** This process, as the owner of work. A transaction claims the work, and hands it over after its commit. */
export interface Worker {
  readonly id: string;
  /** Aborted once the process has stopped working. */
  readonly stopped: AbortSignal;
  /** It is about to stop, and begins no more steps. */
  readonly isDraining: boolean;
  readonly alarms: Alarms;
  /** Counts work as this process's own, so that a stop waits for it. `key` is the id of the row that it has claimed. */
  track(key: string, work: Promise<unknown>): void;
  /** Tells a run that is running here that something has come for it. */
  nudge(runId: string): void;
  deliver(conversation: string): void;
  /** Looks up the approvers of a request. */
  route(request: string): void;
  execute(run: ClaimedRun, options: { isNew: boolean }): void;
}

export type WorkingKernel = Kernel & { readonly worker: Worker };

/** The kernel of a process that can reach chats, which the operator command cannot. */
export type ConnectedKernel = WorkingKernel & {
  readonly transport: Transport;
  readonly people: People;
  /** For parts above the runtime that have settings of their own. */
  readonly env: Readonly<Record<string, string | undefined>>;
};

/** A change to the store that is committed together with whatever caused it. */
export type Effect = (tx: Transaction) => Promise<unknown>;

type Work<T> = (tx: Transaction) => Promise<T>;

/** Commits work that has no caller to fail to, waiting out an outage. Committing it twice must be harmless. */
export const persist = <T>(kernel: WorkingKernel, work: Work<T>): Promise<T> =>
  untilAvailable(kernel, () => kernel.db.transaction(work));

/** The same for a read. */
export const retrieve = <T>(kernel: WorkingKernel, work: Work<T>): Promise<T> =>
  untilAvailable(kernel, () => kernel.db.read(work));

async function untilAvailable<T>({ worker }: WorkingKernel, attempt: () => Promise<T>): Promise<T> {
  for (let delay = 50; ; delay = Math.min(delay * 2, 1000)) {
    worker.stopped.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof DatabaseUnavailableError)) throw error;
      await sleep(delay);
    }
  }
}
