import type { WorkingKernel } from "../kernel/kernel.ts";
import type { Transaction } from "../store/database.ts";
import * as instances from "../store/instances.ts";
import * as runs from "../store/runs.ts";

/** With a beat a second, a dead instance's work is taken over after about this many seconds. */
const SILENT_BEATS = 10;
/** A beat that queued behind other work would make a busy instance look dead. */
const URGENT = { urgent: true };

/**
 * Keeps this instance on the list of the living, and strikes off those that have gone silent. Silence is counted in
 * our own beats, so neither clocks that disagree nor an outage of the database makes anyone look dead.
 */
export class Heartbeat {
  #heard = new Map<string, { beats: number; silentFor: number }>();

  constructor(private readonly kernel: WorkingKernel) {}

  async beat(): Promise<void> {
    const { db, worker, log } = this.kernel;
    const listed = await db.transaction(async (tx) => {
      await instances.beat(tx, { id: worker.id, pid: process.pid });
      return instances.all(tx, {});
    }, URGENT);
    const before = this.#heard;
    this.#heard = new Map();
    for (const { id, pid, beats } of listed) {
      if (id === worker.id) continue;
      const last = before.get(id);
      const silentFor = last?.beats === beats ? last.silentFor + 1 : 0;
      this.#heard.set(id, { beats, silentFor });
      // A SQLite file is used from one machine, where a missing process need not be waited for.
      if (silentFor < SILENT_BEATS && (db.dialect !== "sqlite" || exists(pid))) continue;
      log.warn({ instance: id }, "taking over from a dead instance");
      await db.transaction((tx) => strikeOff(tx, id), URGENT);
    }
  }

  async leave(): Promise<void> {
    await this.kernel.db.transaction((tx) => strikeOff(tx, this.kernel.worker.id));
  }
}

/** A run that others had left to this instance is theirs to decide on now. */
async function strikeOff(tx: Transaction, id: string): Promise<void> {
  await instances.lock(tx);
  await instances.remove(tx, { id });
  await runs.forgetDeclines(tx, {});
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}
