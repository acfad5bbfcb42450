import { isUtf8 } from "node:buffer";
import type { ContentPart, UserMessage } from "@ag-ui/core";
import { type Kernel, persist } from "../../kernel/kernel.ts";
import type { FileContent } from "../../kernel/transport.ts";
import type { Conversation } from "../../people/person.ts";
import type { Transaction } from "../../store/index.ts";
import * as pending from "../../store/pending.ts";
import { newId } from "../../support/ids.ts";
import type { AgentTurn } from "../context.ts";
import type { TurnInput } from "../names.ts";

/** A turn discards its files when it ends. This is for one that was cancelled instead. */
const KEPT_MS = 30 * 86_400_000;
const FOR_MODELS = /^(image\/(png|jpeg|gif|webp)|application\/pdf)$/;

const isText = ({ contentType, bytes }: Omit<FileContent, "name">) =>
  !FOR_MODELS.test(contentType) && isUtf8(bytes) && !bytes.includes(0);

/** What the built-in agent can pass to a model. A remote agent gets every file. */
export const suitsModels = (file: FileContent): boolean => FOR_MODELS.test(file.contentType) || isText(file);

export async function parkFiles(kernel: Kernel, tx: Transaction, at: Conversation, files: readonly FileContent[]) {
  const kept: TurnInput["files"] = [];
  for (const { name, contentType, bytes } of files) {
    const id = newId(kernel.now());
    const held = { kind: "file", name, base64: Buffer.from(bytes).toString("base64") } as const;
    await pending.add(tx, { id, conversation: at.id, held, expires_at: kernel.now() + KEPT_MS });
    kept.push({ id, name, contentType });
  }
  return kept;
}

export async function discardFiles(tx: Transaction, files: TurnInput["files"]): Promise<void> {
  for (const { id } of files) await pending.remove(tx, { id });
}

/** The turn's message with its files in full. The history keeps only the start of its text. */
export async function messageFrom({ kernel, thread, input, requester, runId }: AgentTurn): Promise<UserMessage> {
  const { id: chat, type } = thread.conversation;
  const text = type === "personal" ? input.text : `${requester.name || "Someone"}: ${input.text}`;
  const parts: ContentPart[] = [];
  for (const { id, name, contentType } of input.files) {
    const held = await persist(kernel, (tx) => pending.lock(tx, id, chat, kernel.now()));
    const title = `Attached file ${JSON.stringify(name)}`;
    if (held?.kind !== "file") parts.push({ type: "text", text: `${title} is no longer available.` });
    else parts.push(...partsOf(title, name, contentType, held.base64));
  }
  const content = parts.length === 0 ? text : [...(text ? [{ type: "text", text } as const] : []), ...parts];
  return { id: runId, role: "user", content };
}

function partsOf(title: string, filename: string, contentType: string, base64: string): ContentPart[] {
  const bytes = Buffer.from(base64, "base64");
  if (isText({ contentType, bytes })) return [{ type: "text", text: `${title}:\n${new TextDecoder().decode(bytes)}` }];
  const type = (["image", "audio", "video"] as const).find((kind) => contentType.startsWith(`${kind}/`)) ?? "document";
  return [
    { type: "text", text: `${title}, which you can see only while answering this message.` },
    { type, source: { type: "data", value: base64, mimeType: contentType }, metadata: { filename } },
  ];
}
