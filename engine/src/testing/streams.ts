import type { Call, Fault, Wire } from "./connector.ts";

const refusal = (message: string): Fault => ({ status: 403, code: "ContentStreamNotAllowed", message });

export const streamInfoOf = (activity: Wire): Wire | undefined =>
  activity.entities?.find((entity: Wire) => entity.type === "streaminfo");

/** Holds streamed messages to the rules that Teams documents. */
export class TestStreams {
  readonly #streams = new Map<string, { text: string; sequence: number; over?: Fault }>();

  /** As when the user presses Stop on every open stream. */
  stop(): void {
    this.#end("Content stream was canceled by user.");
  }

  timeOut(): void {
    this.#end("Content stream finished due to exceeded streaming time.");
  }

  has(id: string): boolean {
    return this.#streams.has(id);
  }

  /** Takes a request that belongs to a stream, or returns why Teams would not. */
  take({ id, activity }: Call): Fault | undefined {
    const { streamId, streamType, streamSequence } = streamInfoOf(activity) ?? {};
    if (!streamType) return undefined;
    const stream = streamId ? this.#streams.get(streamId) : { text: "", sequence: 0 };
    if (!stream) return { status: 400, code: "BadRequest" };
    if (stream.over) return stream.over;
    const isFinal = streamType === "final";
    const isInOrder = isFinal
      ? streamSequence === undefined
      : streamId
        ? streamSequence > stream.sequence
        : streamSequence === 1;
    if (!activity.text || !isInOrder || activity.type !== (isFinal ? "message" : "typing"))
      return { status: 400, code: "BadRequest" };
    const text = streamType === "informative" ? stream.text : activity.text;
    if (!text.startsWith(stream.text)) return refusal("The content does not begin with what was streamed before.");
    const over = isFinal
      ? refusal("Content stream is not allowed on an already completed streamed message")
      : undefined;
    this.#streams.set(id, { text, sequence: streamSequence, over });
    return undefined;
  }

  #end(message: string): void {
    for (const stream of this.#streams.values()) stream.over ??= refusal(message);
  }
}
