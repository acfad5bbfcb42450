// An AG-UI agent made of one OpenAI-compatible model.

import { randomUUID } from "node:crypto";
import { ReadableStream } from "node:stream/web";
import { type ContentPart, type Event, EventType, type Message, type RunAgentInput } from "@ag-ui/core";
import type { TokenCredential } from "@azure/identity";
import OpenAI from "openai";
import type { ChatCompletionContentPart, ChatCompletionMessageParam } from "openai/resources/chat/completions";
import type { BuiltInAgent } from "../bot/internals.ts";
import { EngineError } from "../support/errors.ts";
import { type Cause, causeOf, causeOfStatus } from "./failures.ts";
import { Reasoning, seal, unseal } from "./reasoning.ts";
import { textOf } from "./transcript.ts";

/** Answers an AG-UI request inside this process, so that a model takes the same path as any remote agent. */
export function serveBuiltIn(settings: BuiltInAgent, { body, signal }: RequestInit): Response {
  async function* frames() {
    for await (const event of run(settings, JSON.parse(String(body)), signal))
      yield Buffer.from(`data: ${JSON.stringify(event)}\n\n`);
  }
  return new Response(ReadableStream.from(frames()) as BodyInit, { headers: { "content-type": "text/event-stream" } });
}

async function* run(settings: BuiltInAgent, input: RunAgentInput, signal?: AbortSignal | null): AsyncGenerator<Event> {
  const { threadId, runId } = input;
  yield { type: EventType.RUN_STARTED, threadId, runId };
  try {
    yield* complete(settings, input, signal);
    yield { type: EventType.RUN_FINISHED, threadId, runId };
  } catch (error) {
    yield { type: EventType.RUN_ERROR, code: codeOf(error), message: describe(error) };
  }
}

class ModelError extends EngineError {
  constructor(
    readonly code: Cause | undefined,
    message: string,
    cause?: unknown,
  ) {
    super(message, { cause });
  }
}

function codeOf(error: unknown): Cause | undefined {
  if (error instanceof ModelError) return error.code;
  if (error instanceof OpenAI.APIConnectionError) return "model_unreachable";
  if (!(error instanceof OpenAI.APIError)) return undefined;
  return causeOf(`${error.code} ${error.type} ${error.message}`) ?? causeOfStatus(error.status ?? 0);
}

const describe = (error: unknown): string =>
  error instanceof Error ? `${error.message}${error.cause ? ` (${describe(error.cause)})` : ""}` : String(error);

const CUT_OFF: Record<string, Cause> = { length: "output_limit", content_filter: "content_filter" };

/** One completion. Tool calls are left open, and the bot runs the agent again with their results. */
async function* complete(
  settings: BuiltInAgent,
  input: RunAgentInput,
  signal?: AbortSignal | null,
): AsyncGenerator<Event> {
  const { model } = settings;
  const tools = input.tools.map((tool) => ({ type: "function" as const, function: tool }));
  const request = { model, messages: promptOf(input, model), ...(tools.length > 0 && { tools }) };
  const chunks = await (await clientFor(settings)).chat.completions.create({ ...request, stream: true }, { signal });

  const messageId = randomUUID();
  yield { type: EventType.TEXT_MESSAGE_START, messageId, role: "assistant" };
  // Some servers number their calls from zero in every completion, so the ids are our own.
  const calls: { index: number; id?: string; toolCallId: string; fields: Record<string, unknown> }[] = [];
  const reasoning = new Reasoning();
  let reason: string | undefined;
  for await (const { choices } of chunks) {
    const { delta, finish_reason } = choices?.[0] ?? {};
    reason = finish_reason ?? reason;
    const text = reasoning.read(delta ?? {}, delta?.content || delta?.refusal || "");
    if (text) yield { type: EventType.TEXT_MESSAGE_CONTENT, messageId, delta: text };
    // Such as a model's reasoning, which shows that it is alive.
    else if (!delta?.tool_calls) yield { type: EventType.RAW, event: {} };
    for (const { index, id, function: part, ...more } of delta?.tool_calls ?? []) {
      // Some give all their calls one index, or none, so a name under a new id begins a call too.
      const begun = calls.findLast((call) => call.index === index && (!id || !part?.name || call.id === id));
      const call = begun ?? { index, id, toolCallId: randomUUID(), fields: {} };
      const { toolCallId } = call;
      if (!begun) {
        calls.push(call);
        const toolCallName = part?.name ?? "";
        yield { type: EventType.TOOL_CALL_START, toolCallId, toolCallName, parentMessageId: messageId };
      }
      // Gemini signs its reasoning here.
      if ("extra_content" in more && more.extra_content) call.fields.extra_content = more.extra_content;
      if (part?.arguments) yield { type: EventType.TOOL_CALL_ARGS, toolCallId, delta: part.arguments };
    }
  }
  if (!reason || CUT_OFF[reason])
    throw new ModelError(CUT_OFF[reason ?? ""], `The completion was cut off: ${reason ?? "the stream ended"}.`);

  if (reasoning.rest) yield { type: EventType.TEXT_MESSAGE_CONTENT, messageId, delta: reasoning.rest };
  for (const { toolCallId, fields } of calls) {
    yield* keep("tool-call", toolCallId, seal({ model, fields }));
    yield { type: EventType.TOOL_CALL_END, toolCallId };
  }
  if (calls.length > 0) yield* keep("message", messageId, reasoning.sealFor(model));
  yield { type: EventType.TEXT_MESSAGE_END, messageId };
}

const keep = (subtype: "message" | "tool-call", entityId: string, encryptedValue: string | undefined): Event[] =>
  encryptedValue ? [{ type: EventType.REASONING_ENCRYPTED_VALUE, subtype, entityId, encryptedValue }] : [];

/** Each option is given, or the client would take it from an OPENAI_ variable that was set for something else. */
const clientFor = async ({ url, query, headers, entra }: BuiltInAgent) =>
  new OpenAI({
    baseURL: url,
    defaultQuery: query,
    defaultHeaders: { authorization: entra ? `Bearer ${await tokenFor(entra)}` : null, ...headers },
    apiKey: "unused",
    adminAPIKey: null,
    organization: null,
    project: null,
    logLevel: "off",
  });

type Entra = NonNullable<BuiltInAgent["entra"]>;

/** A credential keeps its token, and renews it in time. */
const credentials = new WeakMap<Entra, TokenCredential>();

async function tokenFor(entra: Entra): Promise<string> {
  const { DefaultAzureCredential, ManagedIdentityCredential } = await import("@azure/identity");
  const { clientId, scope } = entra;
  try {
    const credential =
      credentials.get(entra) ?? (clientId ? new ManagedIdentityCredential({ clientId }) : new DefaultAzureCredential());
    credentials.set(entra, credential);
    const access = await credential.getToken(scope);
    if (!access) throw new Error("The credential returned no token.");
    return access.token;
  } catch (cause) {
    const fix = clientId ? `Assign the managed identity ${clientId} to this host` : "Run `az login`";
    throw new ModelError("sign_in_failed", `Could not get an Entra token for the model. ${fix}.`, cause);
  }
}

function promptOf({ context, messages }: RunAgentInput, model: string): ChatCompletionMessageParam[] {
  const system = context.map(({ description, value }) => `${description}:\n${value}`).join("\n\n");
  return [{ role: "system", content: system }, ...messages.flatMap((message) => convert(message, model))];
}

function convert(message: Message, model: string): ChatCompletionMessageParam | [] {
  const content = textOf(message);
  switch (message.role) {
    case "user":
      return { role: "user", content: Array.isArray(message.content) ? message.content.flatMap(partOf) : content };
    case "tool":
      return { role: "tool", tool_call_id: message.toolCallId, content };
    case "assistant": {
      if (!message.toolCalls?.length) return content ? { role: "assistant", content } : [];
      const calls = message.toolCalls.map(({ id, type, function: call, encryptedValue }) => ({
        ...unseal(encryptedValue, model).fields,
        ...{ id, type, function: call },
      }));
      const { fields, thought = "" } = unseal(message.encryptedValue, model);
      return { ...fields, role: "assistant", content: thought + content || null, tool_calls: calls };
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
