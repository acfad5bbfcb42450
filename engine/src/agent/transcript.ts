import { randomUUID } from "node:crypto";
import type { Message, ToolCall, ToolMessage } from "@ag-ui/core";
import { clip } from "../support/text.ts";
import { AGENT_LIMITS } from "./limits.ts";

export const callsOf = (message: Message): ToolCall[] => (message.role === "assistant" && message.toolCalls) || [];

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
