// The AG-UI client: sends a run's input, and follows its events to the end.
import { randomUUID } from "node:crypto";
import { type AgentSubscriber, HttpAgent } from "@ag-ui/client";
import { type Event, EventType, type Message, type RunAgentInput } from "@ag-ui/core";
import jsonPatch, { type Operation } from "fast-json-patch";
import * as z from "zod";
import type { AgentSettings } from "../bot/internals.ts";
import { AGENT_LIMITS, type AgentTurn } from "./context.ts";
import { legacyPauses, type Resumed, resumeInput } from "./frameworks.ts";
import { citable } from "./markdown.ts";
import type { Memory } from "./round.ts";
import type { Source, Tool } from "./tool.ts";
import { type Call, type Pause, withCallRenamed, withIdFreed } from "./transcript.ts";

type Said = { text: string; sources: Source[] };
export type Finished = Said & { messages: Message[]; state: unknown; pauses: Pause[]; streamed: Call[] };
/** A `failure` is fit to show. What lay behind it is in the log. `mayGoOn` says that only our side has ended. */
export type Run = Finished | (Said & { failure: string; mayGoOn?: boolean });

const TOO_SLOW = "The agent took too long to answer.";
/** For an agent to close the connection itself after its last event. */
const GRACE_MS = 2000;

// An agent in Python sends null for what is missing.
const optionalText = z.string().optional().catch(undefined);
const citations = z.array(z.object({ title: z.string(), url: optionalText, abstract: optionalText }));

const STARTS_PART: ReadonlySet<EventType> = new Set([
  EventType.TEXT_MESSAGE_START,
  EventType.REASONING_MESSAGE_START,
  EventType.TOOL_CALL_START,
  EventType.TOOL_CALL_RESULT,
]);

/** How a run ended. A `reason` is fit to show. */
type End = { messages: readonly Message[] } | { reason?: string; err: unknown };

export async function runAgent(turn: AgentTurn, memory: Memory, answers?: Resumed[]): Promise<Run> {
  const { engine, reply, runId } = turn;
  const settings = engine.agentSettings;
  if (!settings) return { text: "", sources: [], failure: "This bot no longer has an agent." };
  const listener = new Listener(turn, structuredClone(memory.state ?? {}));
  const end = await follow(turn, await connect(settings, memory), listener, settings.timeoutMs, answers);
  engine.stopped.throwIfAborted();

  const { text, sources, pauses, streamed, state } = listener;
  if (!("err" in end)) return { text, sources, pauses, streamed, messages: listener.completed(end.messages), state };
  if (!reply.preview.stopped.aborted) engine.log.error({ err: end.err, run: runId }, "agent failed");
  const plainly = listener.hasBegun ? "The agent could not finish its answer." : "I could not reach the agent.";
  const mayGoOn = !listener.ending && (listener.hasBegun || end.reason !== undefined);
  return { text, sources, failure: end.reason ?? plainly, mayGoOn };
}

/** The client's own promise is no guide: it resolves after most failures, and may never settle after an abort. */
function follow(turn: AgentTurn, agent: HttpAgent, listener: Listener, timeoutMs: number, answers?: Resumed[]) {
  const { engine, reply, options } = turn;
  const input = {
    tools: options.tools?.map(declared),
    context: contextOf(turn),
    ...(answers && resumeInput(answers, engine.now())),
    abortController: new AbortController(),
  };
  return new Promise<End>((resolve) => {
    let isOver = false;
    const end = (how: End) => {
      if (isOver) return;
      isOver = true;
      for (const timer of [silence, overall]) clearTimeout(timer);
      for (const signal of stoppers) signal.removeEventListener("abort", stop);
      setTimeout(() => input.abortController.abort(), "err" in how ? 0 : GRACE_MS).unref();
      resolve(how);
    };
    const giveUp = (reason: string) => end({ reason, err: new Error(reason) });
    const silence = setTimeout(giveUp, timeoutMs, TOO_SLOW);
    const overall = setTimeout(giveUp, AGENT_LIMITS.runMinutes * 60_000, TOO_SLOW);
    const stop = () => giveUp("The answer was stopped.");
    const stoppers = [reply.preview.stopped, engine.stopped];
    if (stoppers.some(({ aborted }) => aborted)) return stop();
    for (const signal of stoppers) signal.addEventListener("abort", stop);

    const subscriber: AgentSubscriber = {
      onEvent({ event, messages }) {
        if (isOver) return { stopPropagation: true };
        silence.refresh();
        const stopPropagation = listener.handle(event as Event);
        const { ending, isTooLong } = listener;
        if (isTooLong) giveUp("The agent's answer was too long, so I cut it off.");
        if (ending) end(ending === "finished" ? { messages } : { err: ending });
        return { stopPropagation };
      },
      onTextMessageStartEvent: ({ event, messages }) => ({ messages: withIdFreed(messages, event.messageId) }),
      onToolCallStartEvent({ event, messages }) {
        const renamed = listener.beginCall(event.toolCallId, event.toolCallName, messages);
        return { messages: withIdFreed(renamed ?? messages, event.parentMessageId) ?? renamed };
      },
      onRunFailed({ error }) {
        end({ err: error });
        // Otherwise the client prints the error outside the log.
        return { stopPropagation: true } as object;
      },
    };
    agent.runAgent(input, subscriber).then(
      () => end({ err: new Error("The stream ended before RUN_FINISHED.") }),
      (err) => end({ err }),
    );
  });
}

async function connect(settings: AgentSettings, { threadId, messages, state }: Memory): Promise<HttpAgent> {
  const thread = { url: settings.url, threadId, initialMessages: messages, initialState: state };
  if (settings.kind === "remote") return new HttpAgent({ ...thread, headers: settings.headers });
  const { serveBuiltIn } = await import("./built-in.ts");
  return new HttpAgent({ ...thread, fetch: async (_, request) => serveBuiltIn(settings, request) });
}

function declared({ name, description, parameters }: Tool): RunAgentInput["tools"][number] {
  const { $schema: _, ...schema } = z.toJSONSchema(parameters, { io: "input" });
  return { name, description, parameters: schema };
}

const MEDIUM =
  "A Microsoft Teams chat. It shows bold, italic, links, lists and code, but no headings, tables or images. " +
  "The bot itself asks for any approval that a tool needs, so call the tool rather than asking first.";

function contextOf({ options, requester, thread, engine }: AgentTurn): RunAgentInput["context"] {
  const { type, tenantId } = thread.conversation;
  return [
    ...(options.instructions ? [{ description: "Instructions", value: options.instructions }] : []),
    { description: "Where you are", value: MEDIUM },
    { description: "Who wrote the latest message", value: JSON.stringify({ ...requester, tenantId, chat: type }) },
    { description: "Today (UTC)", value: new Date(engine.now()).toISOString().slice(0, 10) },
  ];
}

/** Follows one run's events. */
class Listener {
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
  readonly #unshown = new Set<string>();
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
  handle(event: Event): boolean {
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
        if (!this.#unshown.has(event.messageId)) this.#write(event.messageId, event.delta);
        return this.#gather(this.#contents, event.messageId, event.delta);
      case EventType.REASONING_MESSAGE_CONTENT:
        return this.#gather(this.#contents, event.messageId, event.delta);
      case EventType.TOOL_CALL_ARGS:
        return this.#gather(this.#arguments, event.toolCallId, event.delta);
      case EventType.TEXT_MESSAGE_START:
        if (event.subagentRunId || (event.role ?? "assistant") !== "assistant") this.#unshown.add(event.messageId);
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
      this.turn.engine.log.warn({ run: this.turn.runId }, "the agent sent a patch that does not fit its state");
    }
  }

  #gather(into: Map<string, string>, id: string, delta: string): true {
    into.set(id, (into.get(id) ?? "") + delta);
    this.#length += delta.length;
    return true;
  }
}
