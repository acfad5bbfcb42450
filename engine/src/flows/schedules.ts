import type { Cron } from "croner";
import type { z } from "zod";
import type { Kernel } from "../kernel/kernel.ts";
import * as conversations from "../store/conversations.ts";
import { DatabaseUnavailableError, type Transaction } from "../store/index.ts";
import * as state from "../store/state.ts";
import { messageOf } from "../support/errors.ts";
import { newId } from "../support/ids.ts";
import { type FlowSignature, storableInput } from "./define.ts";
import { startRun } from "./lifecycle.ts";

/**
 * When to start a flow, and where.
 *
 * @example
 * bot.schedule("digest", { cron: "0 9 * * MON", timeZone: "Europe/Berlin", flow: digest, conversation: channelId });
 */
export type Schedule<Schema extends z.ZodType = z.ZodType> = {
  /** Minute, hour, day of the month, month and day of the week. */
  cron: string;
  /** An IANA name, such as `"Europe/Berlin"` or `"UTC"`. */
  timeZone: string;
  flow: FlowSignature<Schema>;
  /** The id of a conversation that the bot has been in, as `operator conversations` lists them. Failures are told there. */
  conversation: string;
  /** Makes the flow's input from the time of the tick. */
  input?(tick: Date): z.input<Schema>;
};

type Clock = { name: string; schedule: Schedule; cron: Cron; dueAt: number };

const RETRY_MS = 60_000;

/** Starts each tick's run once, whichever instances are up. Of ticks that were missed, only the latest runs. */
export class Scheduler {
  #clocks: Clock[] = [];

  constructor(private readonly kernel: Kernel) {}

  async load(schedules: ReadonlyMap<string, Schedule>): Promise<void> {
    if (schedules.size === 0) return;
    const { Cron } = await import("croner");
    this.#clocks = [...schedules].map(([name, schedule]) => {
      try {
        if (!schedule.timeZone) throw new Error("It has no `timeZone`.");
        const cron = new Cron(schedule.cron, { timezone: schedule.timeZone });
        const first = cron.nextRun(new Date(this.kernel.now()));
        if (!first) throw new Error("Its time never comes.");
        storableInput(schedule.flow, schedule.input?.(first));
        return { name, schedule, cron, dueAt: 0 };
      } catch (cause) {
        throw new Error(`The schedule "${name}" cannot be used. ${messageOf(cause)}`, { cause });
      }
    });
    await this.run();
  }

  get dueTimes(): number[] {
    return this.#clocks.map(({ dueAt }) => dueAt);
  }

  async run(): Promise<void> {
    const { db, log } = this.kernel;
    for (const clock of this.#clocks) {
      const now = this.kernel.now();
      if (clock.dueAt > now) continue;
      clock.dueAt = await db
        .transaction((tx) => this.#tick(tx, clock, now))
        .catch((err) => {
          if (err instanceof DatabaseUnavailableError) throw err;
          log.error({ err, schedule: clock.name }, "schedule failed");
          return now + RETRY_MS;
        });
    }
  }

  /** Returns the time of the next tick. */
  async #tick(tx: Transaction, { name, schedule, cron }: Clock, now: number): Promise<number> {
    const mark = { holder: "schedules", name };
    const after = (time: number) => cron.nextRun(new Date(time))?.getTime() ?? Number.POSITIVE_INFINITY;
    await tx.lock(`schedule:${name}`);
    const doneUntil = (await state.read(tx, mark))?.stored.value as number | undefined;
    if (doneUntil !== undefined && after(doneUntil) > now) return after(doneUntil);

    await state.write(tx, { ...mark, stored: { value: now } });
    if (doneUntil === undefined) return after(now);
    let tick = Math.max(after(doneUntil), cron.previousRuns(1, new Date(now))[0]?.getTime() ?? 0);
    while (after(tick) <= now) tick = after(tick);

    const { flow, conversation: id } = schedule;
    const known = await conversations.find(tx, { id });
    if (!known) throw new Error(`The bot has not been in the conversation "${id}". Mention it there first.`);
    const launch = { input: storableInput(flow, schedule.input?.(new Date(tick))), conversation: known.address };
    await startRun(this.kernel, tx, { id: newId(now), flow: flow.name, launch });
    return after(now);
  }
}
