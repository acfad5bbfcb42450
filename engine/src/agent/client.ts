// The AG-UI client: sends a run's input, and follows its events to the end.

import { randomUUID } from "node:crypto";
import { type AgentSubscriber, HttpAgent } from "@ag-ui/client";
import { type Event, EventType, type Message, type RunAgentInput } from "@ag-ui/core";
import jsonPatch, { type Operation } from "fast-json-patch";
import * as z from "zod";
import type { AgentSettings } from "../bot/internals.ts";
import { because } from "../languages/index.ts";
import { AGENT_LIMITS, type AgentTurn, wordsOf } from "./context.ts";
import { type Cause, causeOf, noticeOf } from "./failures.ts";
import { legacyPauses, type Resumed, resumeInput } from "./frameworks.tsx";
import { citable } from "./markdown.ts";
import type { Memory } from "./round.ts";
import type { Source } from "./tool.ts";
import type { OfferedTool, Toolbox } from "./toolbox.ts";
import { type Call, type Pause, withCallRenamed, withDistinctCalls, withIdFreed } from "./transcript.ts";

type Said = { text: string; sources: Source[]; results: OwnResult[] };
export type Finished = Said & {
  messages: Message[];
  state: unknown;
  pauses: Pause[];
  streamed: Call[];
  /** The ids of the calls that began in this run. */
  started: ReadonlySet<string>;
};
/** What one of the agent's own tools returned. */
type OwnResult = { id: string; tool: string | undefined; content: string };
/** A `failure` is fit to show. What lay behind it is in the log. `mayGoOn` says that only our side has ended. */
export type Failed = Said & { failure: string; cause?: Cause; mayGoOn?: boolean };
export type Run = Finished | Failed;

export const failedWith = (failure: string): Failed => ({ text: "", sources: [], results: [], failure });

/** What a run is given beside the memory. `signal` ends it early. */
type RunOptions = { toolbox: Toolbox; signal: AbortSignal; answers?: Resumed[] };

const TOO_SLOW = because("The agent took too long to answer.");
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

export async function runAgent(turn: AgentTurn, memory: Memory, options: RunOptions): Promise<Run> {
  const { engine, reply, runId } = turn;
  const settings = engine.agentSettings;
  if (!settings) return failedWith(because("This bot no longer has an agent."));
  const listener = new Listener(turn, options.toolbox, structuredClone(memory.state ?? {}));
  const end = await follow(turn, await connect(settings, memory), listener, settings.timeoutMs, options);
  engine.stopped.throwIfAborted();

  const { text, sources, pauses, streamed, state, results, started } = listener;
  if (!("err" in end)) {
    const messages = withDistinctCalls(listener.completed(end.messages));
    if (pauses) return { text, sources, results, pauses, streamed, started, messages, state };
    engine.log.error({ run: runId }, "the agent sent several on_interrupt events with no ids: have it send an outcome");
    return { text, sources, results, failure: INSEPARABLE, mayGoOn: true };
  }

  const cause = listener.ending instanceof Error ? causeOf(listener.ending.message) : undefined;
  const wasStopped = reply.preview.stopped.aborted || options.signal.aborted || cause === "resume_cancelled";
  if (cause === "context_length_exceeded") engine.log.warn({ err: end.err, run: runId }, "too long for the model");
  else if (!wasStopped) engine.log.error({ err: end.err, run: runId }, "agent failed");
  const plainly = listener.hasBegun ? because("The agent could not finish its answer.") : unreached(end.err);
  const mayGoOn = !listener.ending && (listener.hasBegun || end.reason !== undefined);
  return { text, sources, results, cause, failure: end.reason ?? (cause ? noticeOf(cause) : plainly), mayGoOn };
}

const INSEPARABLE = because(
  "The agent asked several questions in a way that cannot be answered, so none of them is approved.",
);

const unreached = (err: unknown): string =>
  /^HTTP 40[13]\b/.test(err instanceof Error ? err.message : "")
    ? because("The agent refused this bot's credentials. Whoever runs this bot needs to check them.")
    : because("I could not reach the agent.");

/** The client's own promise is no guide: it resolves after most failures, and may never settle after an abort. */
function follow(turn: AgentTurn, agent: HttpAgent, listener: Listener, timeoutMs: number, options: RunOptions) {
  const { engine, reply } = turn;
  const { toolbox, answers } = options;
  const input = {
    tools: toolbox.tools.map(declared),
    context: contextOf(turn, toolbox),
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
    const stop = () => giveUp(because("The answer was stopped."));
    const stoppers = [reply.preview.stopped, engine.stopped, options.signal];
    if (stoppers.some(({ aborted }) => aborted)) return stop();
    for (const signal of stoppers) signal.addEventListener("abort", stop);

    const subscriber: AgentSubscriber = {
      onEvent({ event, messages }) {
        if (isOver) return { stopPropagation: true };
        silence.refresh();
        const stopPropagation = listener.handle(event as Event);
        const { ending, isTooLong } = listener;
        if (isTooLong) giveUp(because("The agent's answer was too long, so I cut it off."));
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

function declared({ name, description, parameters, inputSchema }: OfferedTool): RunAgentInput["tools"][number] {
  const { $schema: _, ...schema } = inputSchema ?? z.toJSONSchema(parameters, { io: "input" });
  return { name, description, parameters: schema };
}

const mediumOf = ({ extendedMarkdown }: { extendedMarkdown?: boolean }) =>
  "A Microsoft Teams chat. It shows bold, italic, links, lists and code, " +
  (extendedMarkdown ? "headings and tables, but no images. " : "but no headings, tables or images. ") +
  "The bot itself asks for any approval that a tool needs, so call the tool rather than asking first.";

function contextOf({ options, requester, thread, engine }: AgentTurn, { missing }: Toolbox): RunAgentInput["context"] {
  const { type, tenantId } = thread.conversation;
  return [
    ...(options.instructions ? [{ description: "Instructions", value: options.instructions }] : []),
    { description: "Where you are", value: mediumOf(engine.capabilities) },
    { description: "Who wrote the latest message", value: JSON.stringify({ ...requester, tenantId, chat: type }) },
    { description: "Today (UTC)", value: new Date(engine.now()).toISOString().slice(0, 10) },
    ...(missing.length > 0 ? [{ description: "Tool servers that are out of order", value: missing.join(", ") }] : []),
  ];
}

/** Follows one run's events. */
class Listener {
  /** What the user is to read. */
  text = "";
  sources: Source[] = [];
  ending: "finished" | Error | undefined;
  hasBegun = false;
  readonly results: OwnResult[] = [];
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
    private readonly toolbox: Toolbox,
    public state: unknown,
  ) {}

  get started(): ReadonlySet<string> {
    return new Set(this.#callNames.keys());
  }

  /** Undefined if they cannot be answered. */
  get pauses(): Pause[] | undefined {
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
    const { reply } = this.turn;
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
        if (!this.toolbox.tools.some(({ name }) => name === event.toolCallName))
          reply.preview.progress(wordsOf(this.turn)("Running {tool}…", { tool: event.toolCallName }));
        break;
      case EventType.TOOL_CALL_RESULT: {
        const content = typeof event.content === "string" ? event.content : JSON.stringify(event.content);
        this.results.push({ id: event.toolCallId, tool: this.#callNames.get(event.toolCallId), content });
        break;
      }
      case EventType.REASONING_ENCRYPTED_VALUE:
        this.#length += event.encryptedValue.length;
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

  /** Returns the messages with the call's id free, if a finished call has used it before. */
  beginCall(id: string, name: string, messages: readonly Message[]): Message[] | undefined {
    this.#callNames.set(id, name);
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
