// AG-UI messages: what a finished run leaves to be done, and how a history is kept fit to send again.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Interrupt, Message, ToolCall, ToolMessage } from "@ag-ui/core";
import { clip } from "../platform.ts";
import type { Finished } from "./client.ts";
import { AGENT_LIMITS } from "./context.ts";
import type { Audience, Tool } from "./tool.ts";

export type Call = { id: string; name: string; arguments: string };

/**
 * An interrupt, and the call of the agent's own that it is about. `isLegacy` if it came as `on_interrupt`, and then
 * `value` is that event's.
 */
export type Pause = { interrupt: Interrupt; call?: Call; isLegacy?: boolean; value?: unknown };

/** An answer that today's rule does not accept, by its place. With no `audience` it cannot be asked for again. */
export type Outdated = { index: number; audience: Audience | null };

/** What one run leaves to be done. The journal keeps it, so it holds no history. */
export type Outcome = { end?: "failed" | "stopped"; calls: Call[]; pauses: Pause[]; outdated?: Outdated[] };

export const endedAs = (end: Outcome["end"]): Outcome => ({ end, calls: [], pauses: [] });

/** A snapshot can bring back turns that the bot has forgotten, and nothing in them may run again. */
const latestTurn = ({ messages }: Finished): Message[] =>
  messages.slice(messages.findLastIndex(({ role }) => role === "user") + 1);

/** For an agent that streams no text and only reports its messages. */
export function unstreamedText(run: Finished, sent: Message[]): string {
  const known = new Set(sent.map(({ id }) => id));
  const added = latestTurn(run).filter((one) => one.role === "assistant" && !one.subagentRunId && !known.has(one.id));
  return shortened(added.map(textOf).filter(Boolean).join("\n\n"), AGENT_LIMITS.output);
}

export function outcomeOf(run: Finished, sent: Message[], tools: readonly Tool[]): Outcome {
  const flat = (messages: Message[]): Call[] =>
    messages.flatMap(callsOf).map(({ id, function: { name, arguments: args } }) => ({ id, name, arguments: args }));
  // An id may be used again, so a call that has had its result is not the one that an interrupt is about.
  const open = new Map<string | undefined, Call>();
  for (const message of run.messages) {
    if (message.role === "tool") open.delete(message.toolCallId);
    for (const call of flat([message])) open.set(call.id, call);
  }
  for (const call of run.streamed) open.set(call.id, call);
  const pauses = run.pauses.map((pause) => ({ ...pause, call: open.get(pause.interrupt.toolCallId) }));

  const settled = new Set([
    ...replaysIn(run, sent),
    ...run.messages.flatMap((message) => (message.role === "tool" ? message.toolCallId : [])),
    ...pauses.map(({ call }) => call?.id),
  ]);
  const turn = latestTurn(run);
  // An agent need not report the results of its own tools. A call that it did not stop at is taken for one of them.
  const stoppedAt = pauses.length > 0 ? [] : flat(turn.filter(({ role }) => role === "assistant").slice(-1));
  const isForUs = ({ id, name }: Call) =>
    tools.some((tool) => tool.name === name) || stoppedAt.some((call) => call.id === id);
  const calls = flat(turn)
    .filter((call) => !settled.has(call.id) && isForUs(call) && settled.add(call.id))
    .map((call) => ({ ...call, arguments: call.arguments.slice(0, AGENT_LIMITS.arguments + 1) }));
  return { calls, pauses };
}

/**
 * The ids of calls that were made before this run. The id alone does not tell, since some models number their calls
 * from zero in every answer. In doubt a call is a replay, which does not run.
 */
function replaysIn(run: Finished, sent: Message[]): string[] {
  const turnStart = sent.findLastIndex(({ role }) => role === "user");
  const latest = (messages: Message[]) =>
    new Map(
      messages.flatMap((message, index) =>
        callsOf(message).map(({ id, function: call }) => [id, { call, message: message.id, index }] as const),
      ),
    );
  const now = latest(run.messages);
  const isReplay = ([id, before]: [string, { call: ToolCall["function"]; message: string; index: number }]) => {
    const after = now.get(id);
    if (!after) return true;
    const [one, other] = [before, after].map(({ call }) => [call.name, parseJson(call.arguments) ?? {}]);
    const [isSameCall, isSameMessage] = [isDeepStrictEqual(one, other), before.message === after.message];
    if (!run.started.has(id)) return isSameCall || isSameMessage;
    return isSameCall && (isSameMessage || before.index > turnStart);
  };
  return [...latest(sent)].filter(isReplay).map(([id]) => id);
}

const callsOf = (message: Message): ToolCall[] => (message.role === "assistant" && message.toolCalls) || [];

export const toolMessage = (toolCallId: string, content: string): ToolMessage => ({
  id: randomUUID(),
  role: "tool",
  toolCallId,
  content,
});

export function textOf({ content }: Message): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n\n");
}

export const shortened = (text: string, max: number = AGENT_LIMITS.message): string =>
  text.length <= max ? text : `${clip(text, max - 40)}\n[The rest was left out.]`;

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Models refuse a call that its result does not follow, and a result with no call. `standIn` fills a gap. */
export function paired(messages: Message[], standIn?: (call: ToolCall) => string | undefined): Message[] {
  const results = new Map(messages.flatMap((one) => (one.role === "tool" ? [[one.toolCallId, one] as const] : [])));
  const resultOf = (call: ToolCall) => {
    const result = results.get(call.id);
    const content = result ? undefined : standIn?.(call);
    return result ?? (content === undefined ? [] : toolMessage(call.id, content));
  };
  return messages.flatMap((message) =>
    message.role === "tool" ? [] : [message, ...callsOf(message).flatMap(resultOf)],
  );
}

/**
 * Some agents give every answer the same id, and the client would add the new one to the old. Returns the messages
 * with that id free, if an answer in an earlier turn has it.
 */
export function withIdFreed(messages: readonly Message[], id: string | undefined): Message[] | undefined {
  const turnStart = messages.findLastIndex(({ role }) => role === "user");
  const holder = messages.find((one, index) => index < turnStart && one.role === "assistant" && one.id === id);
  return holder && messages.map((one) => (one === holder ? { ...one, id: randomUUID() } : one));
}

/** Some models number their calls afresh in each answer. Gives an earlier call that has its result another id. */
export function withCallRenamed(messages: readonly Message[], id: string, newId: string): Message[] | undefined {
  if (!messages.some((one) => one.role === "tool" && one.toolCallId === id)) return undefined;
  return messages.map((one) => {
    if (one.role === "tool" && one.toolCallId === id) return { ...one, toolCallId: newId };
    if (one.role !== "assistant" || !one.toolCalls) return one;
    return { ...one, toolCalls: one.toolCalls.map((call) => (call.id === id ? { ...call, id: newId } : call)) };
  });
}

/** A snapshot brings back the earlier calls under the ids that the model gave them. Only the latest keeps its id. */
export function withDistinctCalls(messages: Message[]): Message[] {
  let done: Message[] = [];
  const seen = new Set<string>();
  for (const message of messages) {
    for (const { id } of callsOf(message)) {
      if (seen.has(id)) done = withCallRenamed(done, id, randomUUID()) ?? done;
      seen.add(id);
    }
    done.push(message);
  }
  return done;
}

/** Without the bytes of files, and without arguments that a model's API would refuse to read back. */
export function storable(message: Message): Message {
  if (message.role === "user" || message.role === "tool") return { ...message, content: shortened(textOf(message)) };
  if (message.role !== "assistant") return message;
  const toolCalls = message.toolCalls?.map((call) => {
    const { arguments: args } = call.function;
    const isSound = args.length <= AGENT_LIMITS.arguments && parseJson(args) !== undefined;
    return isSound ? call : { ...call, function: { ...call.function, arguments: "{}" } };
  });
  return { ...message, content: message.content && shortened(message.content), toolCalls };
}

/** The latest turns that fit. A turn stays or goes whole, so a call is never parted from its result. */
export function recentTurns(messages: Message[]): Message[] {
  let start = messages.length;
  let length = 0;
  for (let index = messages.length - 1; index >= Math.max(0, messages.length - AGENT_LIMITS.historyMessages); index--) {
    length += JSON.stringify(messages[index]).length;
    if (length > AGENT_LIMITS.history) break;
    if (messages[index]?.role === "user" || index === 0) start = index;
  }
  return messages.slice(start);
}

const SHORTEST_RESULT = 1000;

/**
 * For a model that cannot read it all: without the older half of the earlier turns, or failing that with the longest
 * results halved. Undefined if neither is left to do.
 */
export function shrunk(messages: Message[]): Message[] | undefined {
  const starts = messages.flatMap(({ role }, index) => (role === "user" ? index : []));
  if (starts.length > 1) return messages.slice(starts[Math.floor(starts.length / 2)]);
  const longest = Math.max(...messages.map((one) => (one.role === "tool" ? textOf(one).length : 0)));
  if (longest <= SHORTEST_RESULT) return undefined;
  const most = Math.floor(longest / 2);
  return messages.map((one) => (one.role === "tool" ? { ...one, content: shortened(textOf(one), most) } : one));
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
