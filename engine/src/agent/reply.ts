// What the chat sees of a turn: a preview while the agent works, then its messages.

import { setTimeout as sleep } from "node:timers/promises";
import { type ConversationTransaction, type Internals, newId, textMessage } from "../bot/internals.ts";
import { wordsFor } from "../languages/index.ts";
import { clip, inert, type OutboundMessage } from "../platform.ts";
import { storedValue } from "./context.ts";
import { Draft } from "./draft.ts";
import { STREAMED_LENGTH } from "./markdown.ts";

/** An answer that is whole within this time goes as one message. */
const TEXT_DELAY_MS = 10;
/** A progress line holds the text back for a second, so a quick tool gets none. */
const PROGRESS_DELAY_MS = 500;
const TYPING = JSON.stringify({ type: "typing" });
const TYPING_EVERY_MS = 3000;
/** Stop raises no event, so a quiet stream repeats itself to learn of it. */
const PROBE_EVERY_MS = 5000;

/** The message that a run is writing, so that another process can finish it rather than add a second. */
type OpenDraft = { run: string; activityId: string; isStream: boolean };

const drafts = storedValue<OpenDraft>("kit:agent-draft");

type Finishing = {
  /** An earlier attempt may have sent these messages. */
  isRepeat?: boolean;
  /** Committed with the messages. If it returns false, they are another attempt's to send. */
  commit?: (tx: ConversationTransaction, isStopped: boolean) => Promise<boolean>;
};

/** The agent's messages in one turn. Each begins as a preview and arrives once, even if another process ends it. */
export class Reply {
  readonly preview: Preview;
  #recovered: Promise<void> | undefined;

  constructor(
    private readonly engine: Internals,
    private readonly run: string,
  ) {
    this.preview = new Preview(engine, {
      whenClear: (ended) => this.#whenClear(ended),
      onOpened: (draft) => engine.transaction((tx) => drafts.write(tx, { run, ...draft })),
    });
  }

  /** The first message takes the place of what has been shown so far. Whatever is not yet sent goes to the outbox. */
  async finish([first, ...rest]: OutboundMessage[], { isRepeat = false, commit }: Finishing = {}) {
    const { engine, run, preview } = this;
    await this.#settle();
    const left = first && (await preview.draft.finish(first, isRepeat));
    const { isStopped } = preview.draft;
    const unsent = [...(left ? [{ body: first, ...left }] : []), ...(isStopped ? [] : rest.map((body) => ({ body })))];
    const outgoing = unsent.map((message) => ({ ...message, id: newId(engine.now()), run }));
    await engine.transaction(async (tx) => {
      if (commit && !(await commit(tx, isStopped))) return;
      await drafts.write(tx, undefined);
      for (const message of outgoing) await tx.send(message);
    });
    preview.clear();
    return { isStopped };
  }

  /** Before a wait for a person. A stream of progress lines would spin all that time, and only a message ends it. */
  async pause(): Promise<{ isStopped: boolean }> {
    const { isOpen } = await this.look();
    return isOpen
      ? this.finish([textMessage(wordsFor(this.engine.conversation)("I need a decision to go on."))])
      : { isStopped: false };
  }

  /** Whether the chat shows a preview that a message has yet to end. */
  async look(): Promise<{ isOpen: boolean }> {
    await this.#settle();
    return { isOpen: this.preview.draft.activityId !== undefined };
  }

  async #settle(): Promise<void> {
    await Promise.all([this.preview.quiet, this.#recover()]);
  }

  #recover(): Promise<void> {
    this.#recovered ??= this.engine
      .transaction((tx) => drafts.lock(tx))
      .then((open) => {
        if (open?.run === this.run) this.preview.draft.adopt(open);
      });
    return this.#recovered;
  }

  async #whenClear(ended: AbortSignal): Promise<void> {
    await this.#recover();
    // Nothing may overtake what is already in line for this chat.
    const isSending = () => this.engine.transaction((tx) => tx.isSending());
    for (let waitMs = 2; await isSending(); waitMs = Math.min(waitMs * 2, 1000))
      await sleep(waitMs, undefined, { signal: ended });
  }
}

type Hooks = {
  /** Nothing is shown until it resolves. */
  whenClear(ended: AbortSignal): Promise<void>;
  /** A draft has appeared in the chat. */
  onOpened(draft: { activityId: string; isStream: boolean }): Promise<unknown>;
};

/** What the chat sees while the agent works. These sends bypass the outbox, and none of them has to arrive. */
class Preview {
  readonly #stop = new AbortController();
  /** Aborted when the user has pressed Stop. */
  readonly stopped = this.#stop.signal;
  draft: Draft;
  /** Resolves once the work is over and no send is under way. */
  quiet: Promise<unknown> = Promise.resolve();
  #text = "";
  #progress: string | undefined;
  #jobs = 0;
  #end: AbortController | undefined;
  readonly #updates = new Throttle(
    () => (this.draft.mode === "whole" ? Number.POSITIVE_INFINITY : this.draft.readyAt),
    () => this.#update(),
  );

  constructor(
    private readonly engine: Internals,
    private readonly hooks: Hooks,
  ) {
    this.draft = new Draft(engine);
  }

  /** Looks busy for as long as the work takes, and no longer. */
  async during<T>(work: () => Promise<T>, progress?: string): Promise<T> {
    const line =
      progress ?? (this.engine.capabilities.typing ? undefined : wordsFor(this.engine.conversation)("Working on it…"));
    if (line) this.progress(line);
    this.#keepAlive();
    if (this.#jobs++ === 0) {
      this.#end = new AbortController();
      this.quiet = this.#show(this.#end.signal).catch(() => {});
    }
    try {
      return await work();
    } finally {
      if (--this.#jobs === 0) {
        this.#end?.abort();
        // A line that was never shown must not appear once its work is over.
        this.#updates.forget();
        this.#progress = undefined;
      }
    }
  }

  write(delta: string): void {
    if (this.#text.length < STREAMED_LENGTH) this.#text += delta.slice(0, STREAMED_LENGTH - this.#text.length);
    this.#updates.want(TEXT_DELAY_MS);
  }

  progress(line: string): void {
    this.#progress = inert(clip(line, 200));
    this.#updates.want(PROGRESS_DELAY_MS);
  }

  /** Begins the next message. */
  clear(): void {
    this.draft = new Draft(this.engine, this.draft.readyAt);
    this.#text = "";
    this.#progress = undefined;
  }

  async #show(ended: AbortSignal): Promise<void> {
    await this.quiet;
    await this.hooks.whenClear(ended);
    await Promise.all([this.#updates.run(ended), this.engine.capabilities.typing && this.#type(ended)]);
  }

  async #update(): Promise<void> {
    const { draft } = this;
    const wasOpen = draft.activityId !== undefined;
    await draft.show(this.#text, this.#progress);
    const { activityId, isStream, isStopped } = draft;
    if (isStopped) this.#stop.abort();
    if (activityId && !wasOpen) await this.hooks.onOpened({ activityId, isStream });
    this.#keepAlive();
  }

  #keepAlive(): void {
    const { keepAliveMs } = this.engine.capabilities;
    if (keepAliveMs) this.#updates.want(keepAliveMs);
    if (this.draft.isStream) this.#updates.want(PROBE_EVERY_MS);
  }

  async #type(ended: AbortSignal): Promise<void> {
    const { engine } = this;
    while (!ended.aborted && !engine.stopped.aborted && !this.draft.isStopped) {
      // A stream shows life by itself.
      const isStreaming = this.draft.mode === "stream" && this.draft.isStream;
      if (!isStreaming) await engine.transport.post(engine.conversation, TYPING).catch(() => {});
      await sleep(TYPING_EVERY_MS, undefined, { signal: ended, ref: false }).catch(() => {});
    }
  }
}

/** Does a job when it is wanted and allowed, one at a time. Wanting it again before then costs nothing. */
class Throttle {
  #wantedAt = Number.POSITIVE_INFINITY;
  #wake = () => {};

  constructor(
    private readonly allowedAt: () => number,
    private readonly job: () => Promise<void>,
  ) {}

  want(inMs: number): void {
    const at = performance.now() + inMs;
    if (at >= this.#wantedAt) return;
    this.#wantedAt = at;
    this.#wake();
  }

  forget(): void {
    this.#wantedAt = Number.POSITIVE_INFINITY;
  }

  /** Resolves once `ended` is aborted and no job is under way. */
  async run(ended: AbortSignal): Promise<void> {
    ended.addEventListener("abort", () => this.#wake());
    while (!ended.aborted) {
      const waitMs = Math.max(this.#wantedAt, this.allowedAt()) - performance.now();
      if (waitMs > 0) await this.#sleep(Math.min(waitMs, 60_000));
      else {
        this.forget();
        await this.job();
      }
    }
  }

  #sleep(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, milliseconds).unref();
      this.#wake = () => resolve(clearTimeout(timer));
    });
  }
}
