import type { Conversation } from "../people/person.ts";
import * as conversations from "../store/conversations.ts";
import type { Database, Transaction } from "../store/index.ts";
import * as messages from "../store/messages.ts";
import * as sendQueues from "../store/send-queues.ts";
import { within } from "../support/time.ts";

/** Channels give up on a request after 15 s. */
const LONGEST_WAIT_MS = 12_000;

/** Serves the clients that take replies only in the HTTP response (`expectReplies`). */
export class InlineReplies {
  readonly #running = new Map<string, Set<Promise<unknown>>>();

  constructor(private readonly db: Database) {}

  /** Notes a handler or flow that may yet reply. */
  track({ id, repliesInline }: Conversation, work: Promise<unknown>): void {
    if (!repliesInline) return;
    const running = (this.#running.get(id) ?? new Set()).add(work);
    this.#running.set(id, running);
    const end = () => running.delete(work) && running.size === 0 && this.#running.delete(id);
    work.then(end, end);
  }

  /** Waits for the conversation's handlers and flows, and takes what they have posted. */
  async take(conversation: Conversation): Promise<object[]> {
    await within(LONGEST_WAIT_MS, this.#quiet(conversation.id), () => {});
    return this.db.transaction((tx) => emptyQueue(tx, conversation));
  }

  async #quiet(id: string): Promise<void> {
    while (this.#running.has(id)) await Promise.allSettled(this.#running.get(id) ?? []);
  }
}

async function emptyQueue(tx: Transaction, { id, tenantId, channel }: Conversation): Promise<object[]> {
  const known = (await conversations.find(tx, { id }))?.address;
  if (!known?.repliesInline || known.tenantId !== tenantId || known.channel !== channel) return [];
  await sendQueues.lock(tx, id);
  const replies: object[] = [];
  for (;;) {
    const next = await messages.nextToSend(tx, { conversation: id });
    if (!next) return replies;
    if (next.body) replies.push(JSON.parse(next.body));
    await messages.markDone(tx, { id: next.id, revision: next.revision, activity_id: "" });
  }
}
