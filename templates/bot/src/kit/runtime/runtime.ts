import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Conversation } from "../model.ts";
import * as conversations from "../store/conversations.ts";
import type { Bot } from "./bot.ts";
import { executeRun } from "./flows/runner.ts";
import { type Handled, runHandler } from "./handlers/run.ts";
import { outsideScope } from "./handlers/scope.ts";
import type { Incoming } from "./inbox/incoming.ts";
import { receive } from "./inbox/receive.ts";
import { overloaded } from "./inbox/refused.ts";
import type { ConnectedKernel } from "./kernel.ts";
import { Courier } from "./outbox/courier.ts";
import { InlineReplies } from "./outbox/inline.ts";
import { Tasks } from "./tasks.ts";
import { Thread } from "./thread.ts";
import { takeDueWork } from "./upkeep/due.ts";
import { Membership } from "./upkeep/membership.ts";
import { Recovery } from "./upkeep/recovery.ts";
import { Routine } from "./upkeep/routine.ts";
import { sweep } from "./upkeep/sweep.ts";

type RuntimeOptions = Omit<ConnectedKernel, "worker"> & {
  /** Handlers, flows and conversations being sent to, all together. */
  maxConcurrent: number;
  retentionDays: number;
  /** Replays each flow once more when it ends, and fails it on any difference. For tests. */
  strictReplay?: boolean;
};

/** One process's share of a bot's work. Any number can run on one PostgreSQL database. */
export class Runtime {
  readonly kernel: ConnectedKernel;
  readonly inlineReplies: InlineReplies;
  readonly #stop = new AbortController();
  readonly #tasks: Tasks;
  /** Activities that are being stored, whose handlers a drain must wait for too. */
  readonly #arriving = new Set<Promise<unknown>>();
  #isDraining = false;
  readonly #membership: Membership;
  readonly #routines: Record<"beat" | "work" | "sweep", Routine>;

  constructor(
    readonly bot: Bot,
    private readonly options: RuntimeOptions,
  ) {
    const { db, log, now, transport, env, strictReplay } = options;
    const scrutiny = strictReplay ? "strict" : "lenient";
    const tasks = new Tasks(log);
    const kernel: ConnectedKernel = {
      db,
      log,
      now,
      transport,
      env,
      worker: {
        id: randomUUID(),
        stopped: this.#stop.signal,
        deliver: (conversation) => courier.deliver(conversation),
        execute: (run, { isNew }) =>
          void this.#start(run.id, run.launch.conversation, executeRun(kernel, bot, run, { isNew, scrutiny })),
      },
    };
    const courier = new Courier(kernel, tasks);
    const recovery = new Recovery(kernel, tasks);
    this.kernel = kernel;
    this.inlineReplies = new InlineReplies(db);
    this.#tasks = tasks;
    this.#membership = new Membership(kernel);
    this.#routines = {
      beat: new Routine(log, 1000, () => this.#membership.beat()),
      work: new Routine(log, 1000, async () => {
        await recovery.run();
        // Half of the room is kept for people who are waiting for an answer now.
        while (await takeDueWork(kernel, Math.ceil(options.maxConcurrent / 2) - tasks.count));
      }),
      sweep: new Routine(log, 3_600_000, () => sweep(kernel, options.retentionDays)),
    };
  }

  async start(): Promise<void> {
    await this.#membership.beat();
    this.#routines.beat.schedule();
    this.#routines.work.schedule(0);
    this.#routines.sweep.schedule(60_000);
  }

  /**
   * Resolves once the activity, and any decision that it makes, is committed. Its handler runs detached, unless an
   * invoke needs its reply.
   */
  async receive(incoming: Incoming): Promise<Handled> {
    const { kernel, bot } = this;
    if (incoming.kind === "typing" && !bot.handlerOf(incoming)) return {};
    if (this.#isDraining || this.#tasks.count >= this.options.maxConcurrent) throw overloaded();
    const storing = kernel.db.transaction((tx) => receive(kernel, bot, tx, incoming));
    this.#arriving.add(storing);
    try {
      const { handler, reply, handlerReplies } = await storing;
      const handled =
        handler && this.#start(incoming.key, incoming.conversation, runHandler(kernel, bot, incoming, handler));
      return handled && handlerReplies ? handled : { reply };
    } finally {
      this.#arriving.delete(storing);
    }
  }

  #start<T>(key: string, conversation: Conversation, work: Promise<T>): Promise<T> {
    this.#tasks.start(key, work);
    this.inlineReplies.track(conversation, work);
    return work;
  }

  /** A conversation that the bot has been in, for code outside any turn. */
  async thread(id: string): Promise<Thread | undefined> {
    const known = await this.kernel.db.read((tx) => conversations.find(tx, { id }));
    return known && new Thread(outsideScope(this.kernel, this.bot), known.address);
  }

  /** Does at once whatever is due, without waiting for the next round. */
  async catchUp(): Promise<void> {
    await this.#routines.work.run();
    await this.#routines.sweep.run();
  }

  /** Resolves when nothing is running. */
  idle(): Promise<void> {
    return this.#tasks.idle();
  }

  /** Lets running work finish for up to `drainMs`, and leaves the rest to the next instance. */
  async stop(drainMs: number): Promise<void> {
    const { beat, work, sweep } = this.#routines;
    this.#isDraining = true;
    const drained = Promise.allSettled([work.stop(), sweep.stop(), ...this.#arriving]).then(() => this.idle());
    await Promise.race([drained, sleep(drainMs, undefined, { signal: this.#stop.signal })]);
    this.#stop.abort();
    await beat.stop();
    await this.#membership.leave().catch((err) => this.kernel.log.warn({ err }, "could not sign off"));
  }
}
