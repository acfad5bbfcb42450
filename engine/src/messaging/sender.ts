import { endAsUndeliverable, redrawCard } from "../approvals/endings.ts";
import { type ConnectedKernel, persist, retrieve } from "../kernel/kernel.ts";
import type { Tasks } from "../kernel/tasks.ts";
import { DeliveryError, TYPING } from "../kernel/transport.ts";
import type { Transaction } from "../store/index.ts";
import * as messages from "../store/messages.ts";
import * as sendQueues from "../store/send-queues.ts";
import { capabilitiesOf } from "./channels.ts";
import { mayHaveArrived, reasonFor, retryDelay } from "./retry.ts";

type Message = NonNullable<Awaited<ReturnType<typeof messages.nextToSend>>>;
type Attempt = { message: Message; activityId: string | null; error?: DeliveryError };

/** Sends each conversation's messages one at a time, in order, for as long as this process owns that line. */
export class Sender {
  readonly #lines = new Map<string, { grown: boolean }>();

  constructor(
    private readonly kernel: ConnectedKernel,
    private readonly tasks: Tasks,
  ) {}

  deliver(conversation: string): void {
    const line = this.#lines.get(conversation);
    if (line) line.grown = true;
    else this.tasks.start(conversation, this.#serve(conversation));
  }

  async #serve(conversation: string): Promise<void> {
    const line = { grown: false };
    this.#lines.set(conversation, line);
    try {
      const first = await retrieve(this.kernel, (tx) => messages.nextToSend(tx, { conversation }));
      let attempt = first && this.#isReady(first) ? await this.#send(first) : undefined;
      do {
        const next = await persist(this.kernel, (tx) => {
          line.grown = false;
          return this.#advance(tx, conversation, attempt);
        });
        attempt = next && (await this.#send(next));
      } while (attempt || line.grown);
    } finally {
      this.#lines.delete(conversation);
    }
  }

  /** Records the last attempt, then returns the next message or gives up the line. */
  async #advance(tx: Transaction, id: string, attempt?: Attempt) {
    const owner = this.kernel.worker.id;
    await sendQueues.lock(tx, id);
    const pause = attempt && (await this.#record(tx, attempt));
    const next = await messages.nextToSend(tx, { conversation: id });
    if (next && !pause && this.#isReady(next)) return next;

    const paused_until = pause ?? next?.paused_until ?? 0;
    const wasOurs =
      next && !next.address.repliesInline
        ? await sendQueues.leave(tx, { id, owner, paused_until, due_at: Math.max(next.due_at ?? 0, paused_until) })
        : await sendQueues.close(tx, { id, owner });
    // If we were taken for dead, our edit may have landed on top of a newer one.
    if (!wasOurs && attempt?.message.activity_id) await redrawCard(this.kernel, tx, attempt.message.id);
    return undefined;
  }

  /** Where replies travel in the HTTP response, they wait for the next request to take them. */
  #isReady({ owner, due_at, paused_until, address }: Message): boolean {
    const isDue = Math.max(due_at ?? 0, paused_until ?? 0) <= this.kernel.now();
    return isDue && owner === this.kernel.worker.id && !address.repliesInline;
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
    const { id, revision } = message;
    // Typing means nothing later, so it is neither retried nor remembered.
    if (message.body === TYPING) return void (await messages.remove(tx, { id }));
    const isPost = message.activity_id === null;
    const counts = {
      failures: message.failures + 1,
      server_errors: message.server_errors + (error?.status === 500 ? 1 : 0),
    };
    const delay = error && retryDelay(error, counts);
    if (error && isPost && mayHaveArrived(error)) await messages.markUncertain(tx, { id });

    if (delay === undefined) {
      if (message.body) await messages.markDone(tx, { id, revision, activity_id: activityId });
      else await messages.remove(tx, { id });
      if (error) this.kernel.log.error({ message: id, status: error.status, code: error.answer.code }, "send given up");
      if (error && isPost) await endAsUndeliverable(this.kernel, tx, id, reasonFor(error));
      return undefined;
    }
    // A post keeps its place, so that order holds. An edit steps aside, so that it holds nothing up.
    const retryAt = this.kernel.now() + delay;
    await messages.markFailed(tx, { id, ...counts, due_at: isPost ? 0 : retryAt });
    return isPost || error?.answer.retryAfterMs ? retryAt : undefined;
  }
}
