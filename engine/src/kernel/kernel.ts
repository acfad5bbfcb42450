import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Renderer } from "../cards/renderer.ts";
import { type Database, DatabaseUnavailableError, type Transaction } from "../store/index.ts";
import type { ClaimedRun } from "../store/tables.ts";
import type { People } from "./people.ts";
import type { Transport } from "./transport.ts";

/** What every part of the runtime works with. */
export interface Kernel {
  readonly db: Database;
  readonly log: Logger;
  readonly renderer: Renderer;
  now(): number;
  /** Absent in the operator command, which leaves the work that it causes to a running bot. */
  readonly worker?: Worker;
}

/** This process, as the owner of work. A transaction claims the work, and hands it over after its commit. */
export interface Worker {
  readonly id: string;
  /** Aborted once the process has stopped working. */
  readonly stopped: AbortSignal;
  deliver(conversation: string): void;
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
