import { setTimeout as sleep } from "node:timers/promises";
import { inert } from "../../cards/literal.ts";
import type { ConnectedKernel } from "../../kernel/kernel.ts";
import { TYPING } from "../../kernel/transport.ts";
import { capabilitiesOf } from "../../messaging/channels.ts";
import type { Conversation } from "../../people/person.ts";
import { clip } from "../../support/text.ts";
import { Draft } from "./draft.ts";
import { STREAMED_LENGTH } from "./message.ts";
import { Pacer } from "./pacer.ts";

/** An answer that is whole within this time goes as one message. */
const TEXT_DELAY_MS = 10;
/** A progress line holds the text back for a second, so a quick tool gets none. */
const PROGRESS_DELAY_MS = 500;
const TYPING_EVERY_MS = 3000;
/** Stop raises no event, so a quiet stream repeats itself to learn of it. */
const PROBE_EVERY_MS = 5000;

type Hooks = {
  /** Nothing is shown until it resolves. */
  whenClear(ended: AbortSignal): Promise<void>;
  /** A draft has appeared in the chat. */
  onOpened(draft: { activityId: string; isStream: boolean }): Promise<unknown>;
};

/** What the chat sees while the agent works. These sends bypass the outbox, and none of them has to arrive. */
export class Preview {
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
  readonly #updates = new Pacer(
    () => (this.draft.mode === "whole" ? Number.POSITIVE_INFINITY : this.draft.readyAt),
    () => this.#update(),
  );

  constructor(
    private readonly kernel: ConnectedKernel,
    private readonly to: Conversation,
    private readonly hooks: Hooks,
  ) {
    this.draft = new Draft(kernel, to);
  }

  /** Looks busy for as long as the work takes, and no longer. */
  async during<T>(work: () => Promise<T>, progress?: string): Promise<T> {
    const line = progress ?? (capabilitiesOf(this.to).typing ? undefined : "Working on it…");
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
    this.draft = new Draft(this.kernel, this.to, this.draft.readyAt);
    this.#text = "";
    this.#progress = undefined;
  }

  async #show(ended: AbortSignal): Promise<void> {
    await this.quiet;
    await this.hooks.whenClear(ended);
    await Promise.all([this.#updates.run(ended), capabilitiesOf(this.to).typing && this.#type(ended)]);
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
    const { keepAliveMs } = capabilitiesOf(this.to);
    if (keepAliveMs) this.#updates.want(keepAliveMs);
    if (this.draft.isStream) this.#updates.want(PROBE_EVERY_MS);
  }

  async #type(ended: AbortSignal): Promise<void> {
    const { kernel, to } = this;
    while (!ended.aborted && !kernel.worker.stopped.aborted && !this.draft.isStopped) {
      // A stream shows life by itself.
      const isStreaming = this.draft.mode === "stream" && this.draft.isStream;
      if (!isStreaming) await kernel.transport.post(to, TYPING).catch(() => {});
      await sleep(TYPING_EVERY_MS, undefined, { signal: ended, ref: false }).catch(() => {});
    }
  }
}
