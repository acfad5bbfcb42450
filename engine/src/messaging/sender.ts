import { LRUCache } from "lru-cache";
import { record } from "../kernel/audit.ts";
import { type ConnectedKernel, persist, retrieve } from "../kernel/kernel.ts";
import type { Tasks } from "../kernel/tasks.ts";
import { DeliveryError, TYPING } from "../kernel/transport.ts";
import { wordsFor } from "../languages/index.ts";
import type { Transaction } from "../store/index.ts";
import * as messages from "../store/messages.ts";
import * as requests from "../store/requests.ts";
import * as sendQueues from "../store/send-queues.ts";
import { PRIORITY } from "../store/tables.ts";
import { capabilitiesOf } from "./channels.ts";
import { queueNotice } from "./outbox.ts";
import { blamesMessage, mayHaveArrived, plainerForm, reasonFor, retryDelay } from "./retry.ts";
import { Throttle } from "./throttle.ts";

type Message = NonNullable<Awaited<ReturnType<typeof messages.nextToSend>>>;
type Attempt = { message: Message; activityId: string | null; error?: DeliveryError };
/** `hasTurn` allows one call while the tenant is throttled. */
type Queue = { grown: boolean; hasTurn: boolean };

/** After this many failures a post lets requests pass, and after this many with status 500, everything. */
const PATIENCE = 3;
/** For this long after someone has written or clicked, what goes there is a reply. */
const REPLY_MS = 120_000;

/** Sends each conversation's messages one at a time, in order, for as long as this process owns its send queue. */
export class Sender {
  readonly throttle: Throttle;
  readonly #queues = new Map<string, Queue>();
  readonly #heardAt = new LRUCache<string, number>({ max: 10_000 });

  constructor(
    private readonly kernel: ConnectedKernel,
    private readonly tasks: Tasks,
  ) {
    this.throttle = new Throttle(kernel, tasks, (conversation) => this.deliver(conversation, true));
  }

  deliver(conversation: string, hasTurn = false): void {
    const queue = this.#queues.get(conversation);
    if (queue) Object.assign(queue, { grown: true, hasTurn: queue.hasTurn || hasTurn });
    else this.tasks.start(conversation, this.#serve(conversation, { grown: false, hasTurn }));
  }

  heardFrom(conversation: string): void {
    this.#heardAt.set(conversation, this.kernel.now());
  }

  async #serve(conversation: string, queue: Queue): Promise<void> {
    this.#queues.set(conversation, queue);
    try {
      let last: Attempt | undefined;
      for (;;) {
        const isGoingWell = !last?.error;
        const next =
          (isGoingWell && (await this.#peek(conversation, queue))) ||
          (await persist(this.kernel, (tx) => this.#advance(tx, conversation, queue, last)));
        last = next && (await this.#try(next, queue));
        if (last && !last.error && (await this.#finish(last, queue))) last = undefined;
        if (!last && !queue.grown) return;
      }
    } finally {
      this.#queues.delete(conversation);
    }
  }

  /** The next message, if there is nothing to do but send it. That needs no transaction. */
  async #peek(conversation: string, queue: Queue): Promise<Message | undefined> {
    const first = await retrieve(this.kernel, (tx) => messages.nextToSend(tx, { conversation }));
    return first && !first.reminds_of && this.#isReady(first, queue) ? first : undefined;
  }

  /** Records a success, and resolves with whether that emptied the queue. It reads nothing, so it can share a commit. */
  async #finish(attempt: Attempt, queue: Queue): Promise<boolean> {
    const { id } = attempt.message.address;
    let isEmpty = false;
    await persist(this.kernel, async (tx) => {
      queue.grown = false;
      await sendQueues.lock(tx, id);
      await this.#record(tx, attempt);
      await tx.afterCommitWith(sendQueues.closeIfEmpty(tx, { id, owner: this.kernel.worker.id }), (closed) => {
        isEmpty = closed > 0;
      });
    });
    return isEmpty;
  }

  /** Records the last attempt if it failed, then returns the next message or gives up the queue. */
  async #advance(tx: Transaction, id: string, queue: Queue, last?: Attempt) {
    queue.grown = false;
    await sendQueues.lock(tx, id);
    const pause = last?.error && (await this.#record(tx, last));
    const next = await this.#next(tx, id);
    if (next && !pause && this.#isReady(next, queue)) return next;

    const wasOurs =
      next && !next.address.repliesInline
        ? await this.#leave(tx, next, pause ?? next.paused_until ?? 0)
        : await sendQueues.close(tx, { id, owner: this.kernel.worker.id });
    // If we were taken for dead, our edit may have landed on top of a newer one.
    if (!wasOurs && last?.message.activity_id) await this.kernel.hooks.outdated(this.kernel, tx, last.message.id);
    return undefined;
  }

  async #next(tx: Transaction, conversation: string): Promise<Message | undefined> {
    for (;;) {
      const first = await messages.nextToSend(tx, { conversation });
      const isMoot = first?.reminds_of && (await requests.find(tx, { id: first.reminds_of }))?.answer !== null;
      if (isMoot) await messages.remove(tx, { id: first.id });
      else if (!first || first.failures < PATIENCE || first.retry_at <= this.kernel.now()) return first;
      else return (await messages.nextRequest(tx, { conversation })) ?? first;
    }
  }

  /** Leaves the queue until its next message is due, and under a throttle, until its turn comes. */
  async #leave(tx: Transaction, next: Message, paused_until: number): Promise<number> {
    const { id, tenantId } = next.address;
    const due_at = Math.max(next.due_at ?? 0, next.retry_at, paused_until);
    const left = { id, owner: this.kernel.worker.id, due_at, paused_until, throttled_in: null, priority: null };
    if (!this.#isThrottled(next)) return sendQueues.leave(tx, left);

    await this.#deferEdits(tx, next);
    const isReply = this.kernel.now() - (this.#heardAt.get(id) ?? Number.NEGATIVE_INFINITY) < REPLY_MS;
    const priority = Math.min(
      (await messages.mostUrgent(tx, { conversation: id }))?.priority ?? PRIORITY.housekeeping,
      isReply ? PRIORITY.reply : (next.queue_priority ?? PRIORITY.housekeeping),
    );
    tx.afterCommit(() => this.throttle.pace(tenantId));
    return sendQueues.leave(tx, {
      ...left,
      due_at: Math.max(due_at, this.kernel.now()),
      throttled_in: tenantId,
      priority,
    });
  }

  async #deferEdits(tx: Transaction, { address }: Message): Promise<void> {
    if (capabilitiesOf(address).updates) await messages.deferEdits(tx, { conversation: address.id });
  }

  #isThrottled({ throttled_until }: Message): boolean {
    return (throttled_until ?? 0) > this.kernel.now();
  }

  /** Where replies travel in the HTTP response, they wait for the next request to take them. */
  #isReady(message: Message, { hasTurn }: Queue): boolean {
    const { owner, due_at, retry_at, paused_until, address } = message;
    const isDue = Math.max(due_at ?? 0, retry_at, paused_until ?? 0) <= this.kernel.now();
    return (
      isDue && owner === this.kernel.worker.id && !address.repliesInline && (hasTurn || !this.#isThrottled(message))
    );
  }

  async #try(message: Message, queue: Queue): Promise<Attempt | undefined> {
    const attempt = await this.throttle.call(message.address, { wasPaced: queue.hasTurn }, () => {
      queue.hasTurn = false;
      return this.#send(message);
    });
    // It was held back, so the queue must be looked at again.
    if (!attempt) queue.grown = true;
    return attempt;
  }

  async #send(message: Message): Promise<Attempt> {
    const { address: to, body, activity_id: activityId } = message;
    const { transport, people } = this.kernel;
    const editable = capabilitiesOf(to).updates && activityId;
    try {
      if (editable)
        await people.reach(to, (chat) =>
          body ? transport.update(chat, editable, body) : transport.delete(chat, editable),
        );
      // An edit that the channel cannot make is posted anew, so that an outcome is always seen.
      const posted = !editable && body ? await people.reach(to, (chat) => transport.post(chat, body)) : undefined;
      return { message, activityId: activityId ?? posted ?? "" };
    } catch (err) {
      this.kernel.log.warn({ err, message: message.id, failures: message.failures + 1 }, "send failed");
      return { message, activityId, error: err instanceof DeliveryError ? err : new DeliveryError(0) };
    }
  }

  /** Returns the time until which the whole conversation must wait, if it must. */
  async #record(tx: Transaction, { message, activityId, error }: Attempt): Promise<number | undefined> {
    const { id, revision, body } = message;
    // Typing means nothing later, so it is neither retried nor remembered.
    if (body === TYPING) return void (await messages.remove(tx, { id }));
    const retry = error && (await this.#prepareRetry(tx, message, error));
    if (retry) return retry.pause;

    if (body) await messages.markDone(tx, { id, revision, activity_id: activityId });
    else await messages.remove(tx, { id });
    if (error) await this.#giveUp(tx, message, error);
    return undefined;
  }

  /** Resolves with undefined if the message is not to be tried again. */
  async #prepareRetry(
    tx: Transaction,
    message: Message,
    error: DeliveryError,
  ): Promise<{ pause?: number } | undefined> {
    const { id, revision, body } = message;
    const now = this.kernel.now();
    const isPost = message.activity_id === null;
    const counts = {
      failures: message.failures + 1,
      server_errors: message.server_errors + (error.status === 500 ? 1 : 0),
      failing_since: message.failing_since ?? now,
    };
    if (isPost && mayHaveArrived(error)) await messages.markUncertain(tx, { id });

    const plainer = body && blamesMessage(error, counts.server_errors) && plainerForm(JSON.parse(body));
    if (plainer) await messages.replaceBody(tx, { id, revision, body: JSON.stringify(plainer) });
    const delay = plainer ? 0 : retryDelay(error, counts, now - counts.failing_since);
    if (delay === undefined) return undefined;

    // A post keeps its place, so that order holds. An edit steps aside, and so does a post that is itself at fault.
    const retryAt = now + delay;
    const keepsPlace = plainer || (isPost && counts.server_errors < PATIENCE);
    const pauses = !plainer && (error.answer.retryAfterMs || (isPost && error.status === 429));
    await messages.markFailed(tx, {
      id,
      ...counts,
      due_at: keepsPlace ? 0 : retryAt,
      retry_at: keepsPlace && !pauses ? retryAt : 0,
    });
    if (error.status === 429) await this.#deferEdits(tx, message);
    return { pause: pauses ? retryAt : undefined };
  }

  async #giveUp(tx: Transaction, message: Message, error: DeliveryError): Promise<void> {
    const { id, address, run_id, priority, body } = message;
    const { kernel } = this;
    const { status } = error;
    const isPost = message.activity_id === null;
    kernel.log.error({ message: id, status, code: error.answer.code }, "send given up");
    if (isPost) await this.kernel.hooks.undeliverable(this.kernel, tx, id, reasonFor(error));
    // A request has an entry and a notice of its own.
    if (isPost && (priority === PRIORITY.request || priority === PRIORITY.broadcast)) return;

    const subject = { conversation: address.id, run: run_id ?? undefined };
    const kind = isPost ? "post" : body ? "edit" : "deletion";
    await record(kernel, tx, "message-dropped", subject, undefined, {
      message: id,
      kind,
      status,
      reason: reasonFor(error),
    });
    const notice = wordsFor(address)("One of my messages is missing here, because Teams refused it.");
    // After any other failure the notice would not arrive either.
    if (isPost && blamesMessage(error, PATIENCE) && !body?.includes(JSON.stringify(notice).slice(1, -1)))
      await queueNotice(kernel, tx, address, notice);
  }
}
