import { setTimeout as sleep } from "node:timers/promises";
import { blamesMessage, type Internals, mayHaveArrived, plainerForm, retryDelay } from "../bot/internals.ts";
import { DeliveryError, type OutboundMessage } from "../platform.ts";
import { answerMessages, closeMarkup, safeMarkdown, settledPart } from "./markdown.ts";

/** Teams takes one request a second on a stream. Edits count against 1,800 messages an hour. */
const PACE_MS = { stream: 1000, edit: 2000 };
const LONGEST_WAIT_MS = 10_000;
const MOST_ENDINGS = 3;

const isPassing = (error: DeliveryError) => retryDelay(error, { failures: 1, server_errors: 0 }) !== undefined;

/** One message while it is being written: as a native stream, failing that by edits, and failing that not at all. */
export class Draft {
  mode: "stream" | "edit" | "whole";
  activityId: string | undefined;
  /** Whether `activityId` is a stream that has not ended. */
  isStream = false;
  isStopped = false;
  #streamed = "";
  #progress: string | undefined;
  #edited = "";
  #sequence = 0;

  constructor(
    private readonly engine: Internals,
    /** When the next request may go, by `performance.now()`. */
    public readyAt = 0,
  ) {
    const { streaming, updates } = engine.capabilities;
    const streams = streaming === "always" || (streaming === "personal" && engine.conversation.type === "personal");
    this.mode = streams ? "stream" : updates ? "edit" : "whole";
  }

  /** Goes on with what a process that died had begun. What its stream holds is unknown, so nothing can be added. */
  adopt({ activityId, isStream }: { activityId: string; isStream: boolean }): void {
    Object.assign(this, { activityId, isStream, mode: isStream ? "whole" : "edit" });
  }

  /** At most one request. An update that fails is skipped, since the next one holds all of it. */
  async show(text: string, progress: string | undefined): Promise<void> {
    const isFirst = !this.activityId;
    const error = await (this.mode === "stream" ? this.#stream(text, progress) : this.#edit(text));
    if (!error) return;
    // A first request that may have arrived cannot be made again without the risk of a second message.
    if (this.isStopped || (isFirst && mayHaveArrived(error))) this.mode = "whole";
    else if (!isPassing(error)) {
      this.mode = this.mode === "stream" && this.engine.capabilities.updates ? "edit" : "whole";
      this.isStream = false;
    }
  }

  /** Returns what the outbox must still do with the message: nothing, replace this activity, or post it. */
  async finish(message: OutboundMessage, isRepeat: boolean): Promise<{ activityId?: string } | undefined> {
    const { activityId, engine } = this;
    const to = engine.conversation;
    if (this.isStopped) return undefined;
    if (!activityId) return {};
    let ending = message;
    for (let tries = 0, allowed = MOST_ENDINGS; this.isStream && tries < allowed; tries++) {
      await this.#ready();
      const error = await this.#request(PACE_MS.stream, () =>
        engine.transport.post(to, JSON.stringify(streamEnd(ending, activityId))),
      );
      if (!error || this.isStopped || ((isRepeat || tries > 0) && wasCompleted(error))) return undefined;
      const plainer = blamesMessage(error, tries + 1) && plainerForm(ending);
      if (plainer) [ending, allowed] = [plainer, allowed + 1];
      else this.isStream = isPassing(error);
    }
    if (!engine.capabilities.updates) return {};
    await this.#ready(this.mode === "edit" ? PACE_MS.edit - PACE_MS.stream : 0);
    const replace = (by: OutboundMessage) =>
      this.#request(PACE_MS.stream, () => engine.transport.update(to, activityId, JSON.stringify(by)));
    let error = await replace(message);
    const plainer = error && blamesMessage(error, 1) && plainerForm(message);
    if (plainer) error = await replace(plainer);
    if (!error) return undefined;
    if (isPassing(error)) return { activityId };
    await this.#request(0, () => engine.transport.delete(to, activityId));
    return {};
  }

  async #stream(text: string, progress: string | undefined) {
    const settled = safeMarkdown(settledPart(text));
    if (settled.startsWith(this.#streamed)) this.#streamed = settled;
    this.#progress = progress ?? this.#progress;
    const shown = this.#streamed || this.#progress;
    if (!shown) return undefined;
    const streamType = this.#streamed ? "streaming" : "informative";
    this.#sequence = this.activityId ? this.#sequence + 1 : 1;
    const update = streamUpdate(shown, { streamType, streamSequence: this.#sequence, streamId: this.activityId });
    return this.#request(PACE_MS.stream, () => this.#post(update));
  }

  async #edit(text: string) {
    const { activityId, engine } = this;
    const to = engine.conversation;
    const [message] = answerMessages(engine.capabilities, closeMarkup(text), []);
    if (!message?.text || message.text === this.#edited) return undefined;
    this.#edited = message.text;
    // A preview keeps to the format that every client takes.
    const unrated = { ...message, textFormat: "markdown", channelData: undefined };
    return this.#request(PACE_MS.edit, () =>
      activityId ? engine.transport.update(to, activityId, JSON.stringify(unrated)) : this.#post(unrated),
    );
  }

  async #post(activity: object): Promise<void> {
    const id = await this.engine.transport.post(this.engine.conversation, JSON.stringify(activity));
    this.activityId ??= id;
    this.isStream = this.mode === "stream";
    if (!this.activityId) this.mode = "whole";
  }

  async #request(paceMs: number, send: () => Promise<unknown>): Promise<DeliveryError | undefined> {
    this.engine.stopped.throwIfAborted();
    const error = await send().then(
      () => undefined,
      (err) => (err instanceof DeliveryError ? err : new DeliveryError(0)),
    );
    this.readyAt = performance.now() + Math.max(paceMs, error?.answer.retryAfterMs ?? 0);
    this.isStopped ||= error !== undefined && wasStopped(error);
    if (error && !this.isStopped) this.engine.log.warn({ err: error }, "streamed update failed");
    return error;
  }

  async #ready(earlyByMs = 0): Promise<void> {
    const waitMs = this.readyAt - earlyByMs - performance.now();
    if (waitMs > 0) await sleep(Math.min(Math.ceil(waitMs) + 1, LONGEST_WAIT_MS));
  }
}

// Teams reads the entity. Older clients, and Web Chat, read the same facts from `channelData`.

function streamUpdate(text: string, info: { streamType: string; streamSequence: number; streamId?: string }) {
  return {
    type: "typing",
    text,
    textFormat: "markdown",
    entities: [{ type: "streaminfo", ...info }],
    channelData: info,
  };
}

function streamEnd(message: OutboundMessage, streamId: string): OutboundMessage {
  const info = { streamType: "final", streamId };
  const entities = [...(message.entities ?? []), { type: "streaminfo", ...info }];
  return { ...message, entities, channelData: { ...message.channelData, ...info } };
}

// One error code covers every way in which a stream can be over, and only the wording tells them apart.
const isOver = ({ status, answer }: DeliveryError, how: RegExp) => status === 403 && how.test(answer.message ?? "");
const wasStopped = (error: DeliveryError): boolean => isOver(error, /cancell?ed/i);
const wasCompleted = (error: DeliveryError): boolean => isOver(error, /already completed/i);
