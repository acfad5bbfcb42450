import { randomUUID } from "node:crypto";
import { type Event, EventType, type Message } from "@ag-ui/core";
import jsonPatch, { type Operation } from "fast-json-patch";
import * as z from "zod";
import type { AgentTurn } from "../context.ts";
import { legacyPauses } from "../interrupts/resume.ts";
import { AGENT_LIMITS } from "../limits.ts";
import type { Call, Pause } from "../outcome.ts";
import { citable } from "../reply/message.ts";
import type { Source } from "../tool.ts";
import { withCallRenamed } from "../transcript.ts";

// An agent in Python sends null for what is missing.
const optionalText = z.string().optional().catch(undefined);
const citations = z.array(z.object({ title: z.string(), url: optionalText, abstract: optionalText }));

const STARTS_PART: ReadonlySet<EventType> = new Set([
  EventType.TEXT_MESSAGE_START,
  EventType.REASONING_MESSAGE_START,
  EventType.TOOL_CALL_START,
  EventType.TOOL_CALL_RESULT,
]);

/** Follows one run's events. */
export class Listener {
  /** What the user is to read. */
  text = "";
  sources: Source[] = [];
  ending: "finished" | Error | undefined;
  hasBegun = false;
  #length = 0;
  #parts = 0;
  readonly #contents = new Map<string, string>();
  readonly #arguments = new Map<string, string>();
  readonly #callNames = new Map<string, string>();
  readonly #legacyInterrupts: Array<{ value?: unknown; rawEvent?: unknown }> = [];
  #interrupts: Pause[] | undefined;
  readonly #asides = new Set<string>();
  #writing: string | undefined;

  constructor(
    private readonly turn: AgentTurn,
    public state: unknown,
  ) {}

  get pauses(): Pause[] {
    return this.#interrupts ?? legacyPauses(this.#legacyInterrupts);
  }

  /** The calls whose arguments came in this run. */
  get streamed(): Call[] {
    return [...this.#callNames]
      .map(([id, name]) => ({ id, name, arguments: this.#arguments.get(id) ?? "" }))
      .filter((call) => call.arguments);
  }

  get isTooLong(): boolean {
    return this.#length > AGENT_LIMITS.output || this.#parts > AGENT_LIMITS.parts;
  }

  /**
   * Returns true for what is kept from the client: activities, which no chat shows, and the state and fragments, which
   * are gathered here. For every one, the client would copy all that it has, and it prints a state that it cannot patch.
   */
  hear(event: Event): boolean {
    const { reply, options } = this.turn;
    this.hasBegun = true;
    if (STARTS_PART.has(event.type)) this.#parts++;
    switch (event.type) {
      case EventType.ACTIVITY_SNAPSHOT:
      case EventType.ACTIVITY_DELTA:
        return true;
      case EventType.STATE_SNAPSHOT:
        this.state = event.snapshot;
        return true;
      case EventType.STATE_DELTA:
        this.#patch(event.delta as Operation[]);
        return true;
      case EventType.TEXT_MESSAGE_CONTENT:
        if (!this.#asides.has(event.messageId)) this.#write(event.messageId, event.delta);
        return this.#gather(this.#contents, event.messageId, event.delta);
      case EventType.REASONING_MESSAGE_CONTENT:
        return this.#gather(this.#contents, event.messageId, event.delta);
      case EventType.TOOL_CALL_ARGS:
        return this.#gather(this.#arguments, event.toolCallId, event.delta);
      case EventType.TEXT_MESSAGE_START:
        if (event.subagentRunId || (event.role ?? "assistant") !== "assistant") this.#asides.add(event.messageId);
        break;
      case EventType.TOOL_CALL_START:
        if (!options.tools?.some(({ name }) => name === event.toolCallName))
          reply.preview.progress(`Running ${event.toolCallName}…`);
        break;
      case EventType.CUSTOM:
        if (event.name === "on_interrupt") {
          this.#legacyInterrupts.push(event);
          this.#parts++;
        }
        if (event.name === "citations") this.sources = citations.safeParse(event.value).data?.map(citable) ?? [];
        break;
      case EventType.RUN_ERROR:
        this.ending = new Error(`RUN_ERROR${event.code ? ` (${event.code})` : ""}: ${event.message}`);
        break;
      case EventType.RUN_FINISHED:
        this.ending = event.outcome?.type === "cancelled" ? new Error("The agent cancelled its run.") : "finished";
        if (event.outcome?.type === "interrupt")
          this.#interrupts = event.outcome.interrupts.map((one) => ({ interrupt: one }));
        break;
    }
    return false;
  }

  /**
   * Returns the messages with the call's id free, if one of the agent's own tools has used it before. For the bot's
   * tools, a used id stays a replay, which does not run.
   */
  beginCall(id: string, name: string, messages: readonly Message[]): Message[] | undefined {
    this.#callNames.set(id, name);
    if (this.turn.options.tools?.some((tool) => tool.name === name)) return undefined;
    const newId = randomUUID();
    this.#arguments.set(newId, this.#arguments.get(id) ?? "").delete(id);
    return withCallRenamed(messages, id, newId);
  }

  /** The client's messages with the fragments put back, except where a snapshot has given the whole. */
  completed(messages: readonly Message[]): Message[] {
    return messages.map((message) => {
      const content = message.content || this.#contents.get(message.id) || message.content;
      if (message.role !== "assistant") return { ...message, content } as Message;
      const toolCalls = message.toolCalls?.map(({ function: call, ...rest }) => ({
        ...rest,
        function: { ...call, arguments: call.arguments || (this.#arguments.get(rest.id) ?? "") },
      }));
      return { ...message, content, toolCalls } as Message;
    });
  }

  #write(messageId: string, delta: string): void {
    const added = this.text && this.#writing !== messageId ? `\n\n${delta}` : delta;
    this.#writing = messageId;
    this.text += added;
    this.turn.reply.preview.write(added);
  }

  #patch(operations: Operation[]): void {
    try {
      this.state = jsonPatch.applyPatch(this.state, operations, true).newDocument;
    } catch {
      this.turn.kernel.log.warn({ run: this.turn.runId }, "the agent sent a patch that does not fit its state");
    }
  }

  #gather(into: Map<string, string>, id: string, delta: string): true {
    into.set(id, (into.get(id) ?? "") + delta);
    this.#length += delta.length;
    return true;
  }
}
