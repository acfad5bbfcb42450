import type { Logger } from "pino";
import type { Database, Transaction } from "../store/database.ts";
import * as instances from "../store/instances.ts";
import * as runs from "../store/runs.ts";

/** With a beat a second, a dead instance's work is taken over after about this many seconds. */
const SILENT_BEATS = 10;
/** An instance that has not beaten for this long may have been struck off by the time that its next commit lands. */
const DOUBT_MS = 5000;
/** A beat that queued behind other work would make a busy instance look dead. */
const URGENT = { urgent: true };

/**
 * Keeps this instance on the list of the living, and strikes off those that have gone silent. Silence is counted in
 * our own beats, so neither clocks that disagree nor an outage of the database makes anyone look dead.
 */
export class Heartbeat {
  #heard = new Map<string, { beats: number; silentFor: number }>();
  /** When the last beat that went through began. Undefined before the first, and after leaving. */
  #beatAt: number | undefined;
  #renewing: Promise<unknown> | undefined;

  constructor(
    private readonly db: Database,
    private readonly id: string,
    private readonly log: Logger,
  ) {}

  /**
   * The database, for work that takes leases. The leases of an instance that is not on the list are anybody's, so after
   * a freeze or an outage a transaction waits until this one is back on it.
   */
  whileListed(): Database {
    const { db } = this;
    return {
      ...db,
      transaction: (work, options) => {
        if (this.#beatAt === undefined || performance.now() - this.#beatAt < DOUBT_MS)
          return db.transaction(work, options);
        this.#renewing ??= this.#announce().finally(() => {
          this.#renewing = undefined;
        });
        return this.#renewing.then(() => db.transaction(work, options));
      },
    };
  }

  /** Resolves with all the instances on the list. */
  async #announce() {
    const startedAt = performance.now();
    const listed = await this.db.transaction(async (tx) => {
      await instances.beat(tx, { id: this.id, pid: process.pid });
      return instances.all(tx, {});
    }, URGENT);
    this.#beatAt = startedAt;
    return listed;
  }

  async beat(): Promise<void> {
    const { db, log } = this;
    const listed = await this.#announce();
    const before = this.#heard;
    this.#heard = new Map();
    for (const { id, pid, beats } of listed) {
      if (id === this.id) continue;
      const last = before.get(id);
      const silentFor = last?.beats === beats ? last.silentFor + 1 : 0;
      this.#heard.set(id, { beats, silentFor });
      // A SQLite file is used from one machine, where a missing process need not be waited for.
      if (silentFor < SILENT_BEATS && (db.dialect !== "sqlite" || exists(pid))) continue;
      log.warn({ instance: id }, "taking over from a dead instance");
      await db.transaction((tx) => strikeOff(tx, id, beats), URGENT);
    }
  }

  async leave(): Promise<void> {
    this.#beatAt = undefined;
    await this.db.transaction((tx) => strikeOff(tx, this.id, Number.MAX_SAFE_INTEGER));
    this.db.notify();
  }
}

/** A run that others had left to this instance is theirs to decide on now. */
async function strikeOff(tx: Transaction, id: string, beats: number): Promise<void> {
  await instances.lock(tx);
  await instances.remove(tx, { id, beats });
  await runs.forgetDeclines(tx, {});
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}
