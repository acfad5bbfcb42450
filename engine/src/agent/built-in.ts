// An AG-UI agent made of one OpenAI-compatible model.
import { randomUUID } from "node:crypto";
import { ReadableStream } from "node:stream/web";
import { type ContentPart, type Event, EventType, type Message, type RunAgentInput } from "@ag-ui/core";
import OpenAI from "openai";
import type { ChatCompletionContentPart, ChatCompletionMessageParam } from "openai/resources/chat/completions";
import type { BuiltInAgent } from "../bot/internals.ts";
import { textOf } from "./transcript.ts";

/** Answers an AG-UI request inside this process, so that a model takes the same path as any remote agent. */
export function serveBuiltIn(settings: BuiltInAgent, { body, signal }: RequestInit): Response {
  async function* frames() {
    for await (const event of run(settings, JSON.parse(String(body)), signal))
      yield Buffer.from(`data: ${JSON.stringify(event)}\n\n`);
  }
  return new Response(ReadableStream.from(frames()) as BodyInit, { headers: { "content-type": "text/event-stream" } });
}

/** One completion. Tool calls are left open, and the bot runs the agent again with their results. */
async function* run(settings: BuiltInAgent, input: RunAgentInput, signal?: AbortSignal | null): AsyncGenerator<Event> {
  const { threadId, runId } = input;
  const tools = input.tools.map((tool) => ({ type: "function" as const, function: tool }));
  const request = { model: settings.model, messages: promptOf(input), ...(tools.length > 0 && { tools }) };
  const chunks = await clientFor(settings).chat.completions.create({ ...request, stream: true }, { signal });

  const messageId = randomUUID();
  yield { type: EventType.RUN_STARTED, threadId, runId };
  yield { type: EventType.TEXT_MESSAGE_START, messageId, role: "assistant" };
  // Some servers number their calls from zero in every completion, so the ids are our own.
  const calls: { index: number; id?: string; toolCallId: string }[] = [];
  let reason: string | undefined;
  for await (const { choices } of chunks) {
    const { delta, finish_reason } = choices?.[0] ?? {};
    reason = finish_reason ?? reason;
    const text = delta?.content || delta?.refusal;
    if (text) yield { type: EventType.TEXT_MESSAGE_CONTENT, messageId, delta: text };
    // Such as a model's reasoning, which shows that it is alive.
    else if (!delta?.tool_calls) yield { type: EventType.RAW, event: {} };
    for (const { index, id, function: part } of delta?.tool_calls ?? []) {
      // Some give all their calls one index, or none, so a name under a new id begins a call too.
      const begun = calls.findLast((call) => call.index === index && (!id || !part?.name || call.id === id));
      const toolCallId = begun?.toolCallId ?? randomUUID();
      if (!begun) {
        calls.push({ index, id, toolCallId });
        const toolCallName = part?.name ?? "";
        yield { type: EventType.TOOL_CALL_START, toolCallId, toolCallName, parentMessageId: messageId };
      }
      if (part?.arguments) yield { type: EventType.TOOL_CALL_ARGS, toolCallId, delta: part.arguments };
    }
  }
  if (!reason || reason === "length" || reason === "content_filter") {
    yield { type: EventType.RUN_ERROR, message: `The completion was cut off: ${reason ?? "the stream ended"}.` };
    return;
  }
  for (const { toolCallId } of calls) yield { type: EventType.TOOL_CALL_END, toolCallId };
  yield { type: EventType.TEXT_MESSAGE_END, messageId };
  yield { type: EventType.RUN_FINISHED, threadId, runId };
}

/** Each option is given, or the client would take it from an OPENAI_ variable that was set for something else. */
const clientFor = ({ url, key }: BuiltInAgent) =>
  new OpenAI({
    baseURL: url,
    apiKey: key ?? "none",
    adminAPIKey: null,
    organization: null,
    project: null,
    logLevel: "off",
  });

function promptOf({ context, messages }: RunAgentInput): ChatCompletionMessageParam[] {
  const system = context.map(({ description, value }) => `${description}:\n${value}`).join("\n\n");
  return [{ role: "system", content: system }, ...messages.flatMap(convert)];
}

function convert(message: Message): ChatCompletionMessageParam | [] {
  const content = textOf(message);
  switch (message.role) {
    case "user":
      return { role: "user", content: Array.isArray(message.content) ? message.content.flatMap(partOf) : content };
    case "tool":
      return { role: "tool", tool_call_id: message.toolCallId, content };
    case "assistant": {
      const calls = message.toolCalls?.map(({ id, type, function: call }) => ({ id, type, function: call })) ?? [];
      if (calls.length > 0) return { role: "assistant", content: content || null, tool_calls: calls };
      return content ? { role: "assistant", content } : [];
    }
    default:
      return [];
  }
}

function partOf(part: ContentPart): ChatCompletionContentPart | [] {
  if (part.type === "text") return { type: "text", text: part.text };
  if (part.source.type !== "data") return [];
  const url = `data:${part.source.mimeType};base64,${part.source.value}`;
  return part.type === "image"
    ? { type: "image_url", image_url: { url } }
    : { type: "file", file: { filename: part.metadata?.filename, file_data: url } };
}
