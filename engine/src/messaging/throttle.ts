// Finds the rate that Teams allows a tenant, and hands out turns at that rate. Until Teams throttles, it does nothing.
import { persist, type WorkingKernel } from "../kernel/kernel.ts";
import type { Tasks } from "../kernel/tasks.ts";
import type { DeliveryError } from "../kernel/transport.ts";
import type { Conversation } from "../people/person.ts";
import * as sendQueues from "../store/send-queues.ts";
import * as throttles from "../store/throttles.ts";

/** A tenant is throttled when this many conversations are refused within so many calls. Fewer have hit their own limit. */
const EVIDENCE = { conversations: 5, calls: 25 };
/** In calls a minute. Teams documents 50 a second. */
const RATE = { first: 40 * 60, lowest: 60 };
const SLOWDOWN = 0.75;
/** Refusals within this time of a slowdown belong to the rate before it. */
const SETTLING_MS = 1000;
/** As many as the adapter has connections. Calls that queued for one could not be held back when a throttle begins. */
const MOST_AT_ONCE = 100;
const ROUND_MS = 200;
/** Pacing ends when nothing has had to wait for this long. */
const LINGER_MS = 10_000;

/** A tenant's calls in this process. Each that is waiting is told whether it may go ahead. */
type Calls = { active: number; slowdowns: number; waiting: Array<(mayGo: boolean) => void> };

/**
 * While a tenant is throttled its conversations wait in the database, where they cost no memory and any instance can
 * serve them. Each round takes the most urgent of them, as many as the rate allows, for one call each. The rate falls
 * by a quarter when Teams refuses, and climbs while it does not.
 */
export class Throttle {
  readonly #evidence = new Map<string, { calls: number; refused: Set<string> }>();
  /** The tenants for which this process has a round under way or planned. */
  readonly #pacing = new Set<string>();
  readonly #calls = new Map<string, Calls>();
  #isStopped = false;

  constructor(
    private readonly kernel: WorkingKernel,
    private readonly tasks: Tasks,
    private readonly giveTurn: (conversation: string) => void,
  ) {}

  /** Makes a call and learns from it. Resolves with undefined, and no call, if Teams throttled while it waited. */
  async call<Result extends { error?: DeliveryError }>(
    { id, tenantId: tenant }: Conversation,
    { wasPaced }: { wasPaced: boolean },
    send: () => Promise<Result>,
  ): Promise<Result | undefined> {
    const calls = this.#calls.get(tenant) ?? { active: 0, slowdowns: 0, waiting: [] };
    this.#calls.set(tenant, calls);
    if (calls.active < MOST_AT_ONCE && calls.slowdowns === 0) calls.active++;
    else if (!(await new Promise((resolve) => calls.waiting.push(resolve)))) return undefined;
    try {
      const result = await send();
      if (this.observe(tenant, id, result.error?.status === 429)) {
        calls.slowdowns++;
        await this.slowDown(tenant, { wasPaced }).finally(() => {
          calls.slowdowns--;
          for (const tell of calls.waiting.splice(0)) tell(false);
        });
      }
      return result;
    } finally {
      const next = calls.slowdowns === 0 && calls.waiting.shift();
      if (next) next(true);
      else calls.active--;
    }
  }

  /** Takes note of a call, and returns whether it shows the tenant to be throttled. */
  observe(tenant: string, conversation: string, wasThrottled: boolean): boolean {
    const evidence =
      this.#evidence.get(tenant) ?? (wasThrottled ? { calls: 0, refused: new Set<string>() } : undefined);
    if (!evidence) return false;
    if (wasThrottled) evidence.refused.add(conversation);
    const isEnough = evidence.refused.size >= EVIDENCE.conversations;
    if (isEnough || ++evidence.calls >= EVIDENCE.calls) this.#evidence.delete(tenant);
    else this.#evidence.set(tenant, evidence);
    return isEnough;
  }

  /** A call that was made before pacing began says nothing of the present rate. */
  slowDown(tenant: string, { wasPaced }: { wasPaced: boolean }): Promise<void> {
    return persist(this.kernel, async (tx) => {
      const known = await throttles.lock(tx, tenant);
      const now = this.kernel.now();
      const current = known && known.ends_at > now ? known : undefined;
      if (current && (!wasPaced || now - current.slowed_at < SETTLING_MS)) return;
      const per_minute = current ? Math.max(Math.round(current.per_minute * SLOWDOWN), RATE.lowest) : RATE.first;
      await throttles.save(tx, { tenant, per_minute, spent_until: now, slowed_at: now, ends_at: now + LINGER_MS });
      tx.afterCommit(() => this.kernel.log.warn({ tenant, perSecond: per_minute / 60 }, "throttled by Teams"));
    });
  }

  /** Makes sure that rounds are held for as long as the tenant is throttled. */
  pace(tenant: string): void {
    if (this.#pacing.has(tenant)) return;
    this.#pacing.add(tenant);
    this.tasks.start(`throttle:${tenant}`, this.#holdRound(tenant));
  }

  async #holdRound(tenant: string): Promise<void> {
    const turns = await this.#takeTurns(tenant).catch((error) => {
      this.#pacing.delete(tenant);
      throw error;
    });
    if (!turns) return void this.#pacing.delete(tenant);
    for (const { id } of turns) this.giveTurn(id);
    setTimeout(() => {
      this.#pacing.delete(tenant);
      if (!this.#isStopped) this.pace(tenant);
    }, ROUND_MS).unref();
  }

  /** What is still waiting is left to other instances. */
  stop(): void {
    this.#isStopped = true;
  }

  /** Resolves with undefined once the throttle has ended. */
  #takeTurns(tenant: string) {
    return persist(this.kernel, async (tx) => {
      const throttle = await throttles.lock(tx, tenant);
      const now = this.kernel.now();
      if (!throttle || throttle.ends_at <= now) return undefined;
      const { per_minute, spent_until } = throttle;
      const gapMs = 60_000 / per_minute;
      // Turns that went unused are not saved up, or they would come as a burst.
      const from = Math.max(spent_until, now - Math.max(2 * ROUND_MS, Math.ceil(gapMs)));
      const limit = Math.floor((now - from) / gapMs);
      if (limit <= 0) return [];

      const turns = await sendQueues.claimTurns(tx, { tenant, now, limit, owner: this.kernel.worker.id });
      const spentMs = Math.floor(turns.length * gapMs);
      const isFull = turns.length === limit;
      // Each second at full rate adds a twentieth, and one call.
      const gain = isFull ? Math.ceil(((per_minute / 20 + 60) * spentMs) / 1000) : 0;
      await throttles.save(tx, {
        ...throttle,
        per_minute: per_minute + gain,
        spent_until: from + spentMs,
        ends_at: isFull ? now + LINGER_MS : throttle.ends_at,
      });
      return turns;
    });
  }
}
