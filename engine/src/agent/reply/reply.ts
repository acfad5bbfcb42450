import { setTimeout as sleep } from "node:timers/promises";
import { type OutboundMessage, textMessage } from "../../cards/renderer.ts";
import { type ConnectedKernel, persist } from "../../kernel/kernel.ts";
import { queuePost } from "../../messaging/outbox.ts";
import type { Conversation } from "../../people/person.ts";
import type { Transaction } from "../../store/index.ts";
import * as messages from "../../store/messages.ts";
import { newId } from "../../support/ids.ts";
import { drafts } from "../memory.ts";
import { Preview } from "./preview.ts";

type Finishing = {
  /** An earlier attempt may have sent these messages. */
  isRepeat?: boolean;
  /** Committed with the messages. If it returns false, they are another attempt's to send. */
  commit?: (tx: Transaction, isStopped: boolean) => Promise<boolean>;
};

/** The agent's messages in one turn. Each begins as a preview and arrives once, even if another process ends it. */
export class Reply {
  readonly preview: Preview;
  #recovered: Promise<void> | undefined;

  constructor(
    private readonly kernel: ConnectedKernel,
    private readonly to: Conversation,
    private readonly run: string,
  ) {
    this.preview = new Preview(kernel, to, {
      whenClear: (ended) => this.#whenClear(ended),
      onOpened: (draft) => persist(kernel, (tx) => drafts.write(tx, to, { run, ...draft })),
    });
  }

  /** The first message takes the place of what has been shown so far. Whatever is not yet sent goes to the outbox. */
  async finish([first, ...rest]: OutboundMessage[], { isRepeat = false, commit }: Finishing = {}) {
    const { kernel, to, run, preview } = this;
    await this.#settle();
    const left = first && (await preview.draft.finish(first, isRepeat));
    const { isStopped } = preview.draft;
    const unsent = [...(left ? [{ body: first, ...left }] : []), ...(isStopped ? [] : rest.map((body) => ({ body })))];
    const outgoing = unsent.map((message) => ({ ...message, id: newId(kernel.now()), run }));
    await persist(kernel, async (tx) => {
      if (commit && !(await commit(tx, isStopped))) return;
      await drafts.remove(tx, to);
      for (const message of outgoing) await queuePost(kernel, tx, to, message);
    });
    preview.clear();
    return { isStopped };
  }

  /** Before a wait for a person. A stream of progress lines would spin all that time, and only a message ends it. */
  async pause(): Promise<{ isStopped: boolean }> {
    await this.#settle();
    return this.preview.draft.activityId
      ? this.finish([textMessage("I need a decision to go on.")])
      : { isStopped: false };
  }

  async #settle(): Promise<void> {
    await Promise.all([this.preview.quiet, this.#recover()]);
  }

  #recover(): Promise<void> {
    this.#recovered ??= persist(this.kernel, (tx) => drafts.lock(tx, this.to)).then((open) => {
      if (open?.run === this.run) this.preview.draft.adopt(open);
    });
    return this.#recovered;
  }

  async #whenClear(ended: AbortSignal): Promise<void> {
    await this.#recover();
    // Nothing may overtake what is already in line for this chat.
    const next = () => persist(this.kernel, (tx) => messages.nextToSend(tx, { conversation: this.to.id }));
    for (let waitMs = 2; (await next())?.due_at === 0; waitMs = Math.min(waitMs * 2, 1000))
      await sleep(waitMs, undefined, { signal: ended });
  }
}
