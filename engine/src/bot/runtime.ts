import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { route } from "../approvals/routing.ts";
import { noticeRestore } from "../flows/restore.ts";
import { Runner } from "../flows/runner.ts";
import { Scheduler } from "../flows/schedules.ts";
import type { ConnectedKernel } from "../kernel/kernel.ts";
import { withLookUps } from "../kernel/look-ups.ts";
import { People } from "../kernel/people.ts";
import { Alarms, Routine, Tasks } from "../kernel/tasks.ts";
import { type Incoming, overloaded } from "../messaging/activities.ts";
import { type Handled, outsideScope, runHandler } from "../messaging/handler-runner.ts";
import { InlineReplies } from "../messaging/inline-replies.ts";
import { Sender } from "../messaging/sender.ts";
import { Thread } from "../messaging/thread.ts";
import { type Directory, withOwnParts } from "../people/directory.ts";
import type { Conversation } from "../people/person.ts";
import * as conversations from "../store/conversations.ts";
import type { DatabaseSettings } from "../store/index.ts";
import * as requests from "../store/requests.ts";
import * as runs from "../store/runs.ts";
import { InFlight } from "../support/in-flight.ts";
import type { Bot } from "./bot.ts";
import { takeDueWork } from "./due-work.ts";
import { programOf } from "./flow.ts";
import { Heartbeat } from "./heartbeat.ts";
import { createHooks } from "./hooks.ts";
import type { Receiver } from "./platform.ts";
import { receive } from "./receive.ts";
import { Recovery } from "./recovery.ts";
import { sweep } from "./retention.ts";

type RuntimeOptions = Omit<ConnectedKernel, "worker" | "renderer" | "people" | "hooks"> & {
  database: DatabaseSettings;
  /** Answers what the bot's own `directory` does not. */
  directory: Directory;
  /** Handlers, flows and conversations being sent to, all together. */
  maxConcurrent: number;
  retentionDays: number;
  /** Replays each flow once more when it ends, and fails it on any difference. For tests. */
  strictReplay?: boolean;
};

/** One process's share of a bot's work. Any number can run on one PostgreSQL database. */
export class Runtime implements Receiver {
  readonly kernel: ConnectedKernel;
  readonly log: Logger;
  readonly #inlineReplies: InlineReplies;
  readonly #stop = new AbortController();
  readonly #tasks: Tasks;
  readonly #sender: Sender;
  /** Activities that are being stored, whose handlers a drain must wait for too. */
  readonly #arriving = new InFlight();
  #isDraining = false;
  readonly #scheduler: Scheduler;
  readonly #heartbeat: Heartbeat;
  readonly #routines: Record<"beat" | "upkeep" | "due" | "sweep", Routine>;

  constructor(
    readonly bot: Bot,
    private readonly options: RuntimeOptions,
  ) {
    const { log, now, transport, env, strictReplay } = options;
    const id = randomUUID();
    this.#heartbeat = new Heartbeat(options.db, id, log);
    const db = this.#heartbeat.whileListed();
    const tasks = new Tasks(log);
    const isDraining = () => this.#isDraining;
    const kernel: ConnectedKernel = {
      hooks: createHooks(),
      db,
      log,
      now,
      transport,
      env,
      people: new People(db, transport, withOwnParts(options.directory, bot.directory), now),
      renderer: bot.platform.renderer,
      worker: {
        id,
        stopped: this.#stop.signal,
        get isDraining() {
          return isDraining();
        },
        alarms: new Alarms(now),
        track: (key, work) => tasks.start(key, work),
        nudge: (id) => runner.nudge(id),
        deliver: (conversation) => sender.deliver(conversation),
        route: (request) => tasks.start(`route ${request}`, route(kernel, request)),
        execute: (run, { isNew }) => void this.#start(run.id, run.launch.conversation, runner.execute(run, { isNew })),
      },
    };
    const runner = new Runner(kernel, programOf(bot), strictReplay ? "strict" : "lenient");
    const sender = new Sender(kernel, tasks);
    const recovery = new Recovery(kernel, tasks);
    this.kernel = kernel;
    this.log = log;
    this.#inlineReplies = new InlineReplies(db);
    this.#tasks = tasks;
    this.#sender = sender;
    this.#scheduler = new Scheduler(kernel);
    this.#routines = {
      beat: new Routine(log, 1000, () => this.#heartbeat.beat()),
      upkeep: new Routine(log, 1000, async () => {
        await recovery.run();
        tasks.age();
        await this.#scheduler.run();
        await this.#routines.due.run();
      }),
      due: new Routine(log, undefined, async () => {
        // One batch is taken however busy the bot is. Half of the room is kept for people who want an answer now.
        while ((await takeDueWork(kernel)) && tasks.count < options.maxConcurrent / 2 && !this.#isDraining);
      }),
      sweep: new Routine(log, 3_600_000, () => sweep(kernel, options.retentionDays)),
    };
  }

  async start(): Promise<void> {
    await noticeRestore(this.kernel, this.options.database);
    this.kernel.db.listen(() => void this.#routines.due.run());
    await this.#heartbeat.beat();
    await this.#scheduler.load(this.bot.schedules);
    this.#routines.beat.schedule();
    this.#routines.upkeep.schedule(0);
    this.#routines.sweep.schedule(60_000);
  }

  /**
   * Resolves once the activity, and any decision that it makes, is committed. Its handler runs detached, unless an
   * invoke needs its reply.
   */
  async receive(incoming: Incoming): Promise<Handled> {
    const { kernel, bot } = this;
    if (incoming.kind === "typing" && !bot.handlerOf(incoming)) return {};
    if (this.#isDraining) throw overloaded();
    this.#sender.heardFrom(incoming.conversation.id);
    const isBusy = this.#tasks.count >= this.options.maxConcurrent;
    const storing = withLookUps(kernel, (tx) => receive(kernel, bot, tx, incoming, { isBusy }));
    const { handler, reply, handlerReplies } = await this.#arriving.add(storing);
    const handled =
      handler && this.#start(incoming.key, incoming.conversation, runHandler(kernel, bot, incoming, handler));
    return handled && handlerReplies ? handled : { reply };
  }

  takeReplies(conversation: Conversation): Promise<object[]> {
    return this.#inlineReplies.take(conversation);
  }

  #start<T>(key: string, conversation: Conversation, work: Promise<T>): Promise<T> {
    this.#tasks.start(key, work);
    this.#inlineReplies.track(conversation, work);
    return work;
  }

  /** A conversation that the bot has been in, for code outside any turn. */
  async thread(id: string): Promise<Thread | undefined> {
    const known = await this.kernel.db.read((tx) => conversations.find(tx, { id }));
    return known && new Thread(outsideScope(this.kernel, this.bot), known.address);
  }

  /** Does at once whatever is due, without waiting for the next round. */
  async catchUp(): Promise<void> {
    this.kernel.worker.alarms.check();
    await this.#routines.upkeep.run();
    await this.#routines.sweep.run();
  }

  /** The next time at which a timer, an expiry or a schedule comes due, for a clock that a test moves. */
  async nextDueTime(): Promise<number> {
    const after = this.kernel.now();
    const stored = await this.kernel.db.read(async (tx) => [
      await runs.nextWake(tx, { after }),
      await requests.nextExpiry(tx, { after }),
    ]);
    return Math.min(
      ...[...stored.map((row) => row?.at ?? 0), ...this.#scheduler.dueTimes].filter((time) => time > after),
    );
  }

  /** Resolves when nothing is running. */
  idle(): Promise<void> {
    return this.#tasks.idle();
  }

  /** Lets the steps and handlers under way finish for up to `drainMs`, and leaves the rest to the next instance. */
  async stop(drainMs: number): Promise<void> {
    const { beat, upkeep, due, sweep } = this.#routines;
    this.#isDraining = true;
    this.#sender.throttle.stop();
    const drained = Promise.allSettled([upkeep.stop(), due.stop(), sweep.stop(), this.#arriving.idle()]).then(() =>
      this.idle(),
    );
    await Promise.race([drained, sleep(drainMs, undefined, { signal: this.#stop.signal })]);
    this.#stop.abort();
    await beat.stop();
    await this.#heartbeat.leave().catch((err) => this.kernel.log.warn({ err }, "could not sign off"));
  }
}
