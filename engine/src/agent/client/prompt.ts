import type { ContentPart, Message, RunAgentInput } from "@ag-ui/core";
import type { ChatCompletionContentPart, ChatCompletionMessageParam } from "openai/resources/chat/completions";
import { textOf } from "../transcript.ts";

export function promptOf({ context, messages }: RunAgentInput): ChatCompletionMessageParam[] {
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
