import { randomUUID } from "node:crypto";
import { type ConnectedKernel, type Effect, type Kernel, persist } from "../kernel/kernel.ts";
import { conversationHolder, personHolder, State } from "../kernel/state.ts";
import { wordsFor } from "../languages/index.ts";
import type { PersonRef } from "../people/person.ts";
import * as conversations from "../store/conversations.ts";
import * as handlers from "../store/handlers.ts";
import type { Transaction } from "../store/index.ts";
import { newId } from "../support/ids.ts";
import { quote } from "../support/text.ts";
import { settleMicrotasks } from "../support/time.ts";
import type { Incoming } from "./activities.ts";
import type { Handler, Registry } from "./handlers.ts";
import { queueNotice } from "./outbox.ts";
import { type Scope, Thread } from "./thread.ts";

/** Someone who wrote or clicked expects a reply, and is told when none will come. Other activities fail quietly. */
const expectsReply = (kind: string) => ["message", "click", "dialog-submit", "file-consent"].includes(kind);

export type Handled = { reply?: unknown; problem?: "failed" | "late" };

export async function runHandler(
  kernel: ConnectedKernel,
  bot: Registry,
  incoming: Incoming,
  handler: Handler,
): Promise<Handled> {
  const { key, kind, conversation, from, activity } = incoming;
  const scope = new HandlerScope(kernel, bot, from, key);
  let handled: Handled = { problem: "failed" };
  try {
    const reply = await handler({
      thread: new Thread(scope, conversation),
      from,
      activity,
      conversationState: new State(kernel.db, conversationHolder(conversation.id)),
      userState: new State(kernel.db, personHolder(from)),
    });
    handled = { reply };
  } catch (err) {
    const reference = randomUUID().slice(0, 8);
    kernel.log.error({ err, kind, reference }, "handler failed");
    const notice = wordsFor(conversation)("Something went wrong, and I could not finish that. Reference: {reference}", {
      reference,
    });
    if (expectsReply(kind)) void scope.add((tx) => queueNotice(kernel, tx, conversation, notice));
  }
  await scope.close();
  return handled;
}

/** A handler may have done anything before it was cut short, so it is not run again. */
export async function abandonHandler(kernel: Kernel, tx: Transaction, id: string): Promise<void> {
  const { received, conversation = "" } = (await handlers.find(tx, { id })) ?? {};
  if (!(await handlers.close(tx, { id })) || !received) return;
  kernel.log.warn({ kind: received.kind }, "handler cut short");
  const known = expectsReply(received.kind) && (await conversations.find(tx, { id: conversation }));
  if (!known) return;
  const t = wordsFor(known.address);
  const what = received.text ? quote(received.text) : t(received.kind === "message" ? "a message" : "a click");
  await queueNotice(
    kernel,
    tx,
    known.address,
    t("I was interrupted while handling {what} from {name}. Please check the outcome, and try again if need be.", {
      what,
      name: received.from.name || t("you"),
    }),
  );
}

/** Commits what a handler does behind its back, and together when it does several things without a pause. */
export class HandlerScope implements Scope {
  readonly #effects: Effect[] = [];
  #committing: Promise<void> | undefined;
  #commits = 0;
  #state: "open" | "closing" | "closed" = "open";

  constructor(
    readonly kernel: ConnectedKernel,
    readonly bot: Registry,
    readonly actor: PersonRef,
    private readonly key: string,
  ) {}

  async perform(_kind: string, _content: unknown, prepare: (id: string) => Effect): Promise<string> {
    const id = newId(this.kernel.now());
    void this.add(prepare(id));
    return id;
  }

  /** Resolves when this and all earlier effects have been committed. */
  add(effect: Effect): Promise<void> {
    this.#effects.push(effect);
    this.#committing ??= this.#commit();
    return this.#committing;
  }

  /** Marks the activity as handled, together with the last of its effects. */
  close(): Promise<void> {
    this.#state = "closing";
    return this.add(async () => {});
  }

  /** Whether the next commit may be made: not if its answer was merely lost, nor once the handler was given up on. */
  #nextGuard(): (tx: Transaction) => Promise<number | boolean> {
    const id = this.key;
    const commits = ++this.#commits;
    if (this.#state === "open") return (tx) => handlers.advance(tx, { id, commits });
    // Code that kept the thread may go on using it after the handler has returned.
    if (this.#state === "closed") return async () => true;
    this.#state = "closed";
    return (tx) => handlers.close(tx, { id });
  }

  async #commit(): Promise<void> {
    while (this.#effects.length > 0) {
      await settleMicrotasks();
      const effects = this.#effects.splice(0);
      const guard = this.#nextGuard();
      await persist(this.kernel, async (tx) => {
        if (await guard(tx)) for (const effect of effects) await effect(tx);
      }).catch((err) => this.#giveUp(err));
    }
    this.#committing = undefined;
  }

  /** The activity was acknowledged, so its sender must hear that not all of it was done. */
  async #giveUp(err: unknown): Promise<void> {
    const { kernel } = this;
    if (kernel.worker.stopped.aborted) return;
    kernel.log.error({ err }, "a handler's work could not be stored");
    await persist(kernel, (tx) => abandonHandler(kernel, tx, this.key)).catch((err) =>
      kernel.log.error({ err }, "could not give up a handler"),
    );
  }
}

/** For code outside any turn: each call resolves when it has been committed, and rejects if it could not be. */
export const outsideScope = (kernel: ConnectedKernel, bot: Registry): Scope => ({
  kernel,
  bot,
  async perform(_kind, _content, prepare) {
    const id = newId(kernel.now());
    await kernel.db.transaction(prepare(id));
    return id;
  },
});
