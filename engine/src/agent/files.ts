// Attached files, from the message that brings them to the end of its turn.
import { isUtf8 } from "node:buffer";
import type { ContentPart, UserMessage } from "@ag-ui/core";
import type { ConversationTransaction } from "../bot/internals.ts";
import type { FileContent } from "../platform.ts";
import type { AgentTurn, TurnInput } from "./context.ts";

/** A turn discards its files when it ends. This is for one that was cancelled instead. */
const KEPT_MS = 30 * 86_400_000;
const FOR_MODELS = /^(image\/(png|jpeg|gif|webp)|application\/pdf)$/;

const isText = ({ contentType, bytes }: Omit<FileContent, "name">) =>
  !FOR_MODELS.test(contentType) && isUtf8(bytes) && !bytes.includes(0);

/** What the built-in agent can pass to a model. A remote agent gets every file. */
export const suitsModels = (file: FileContent): boolean => FOR_MODELS.test(file.contentType) || isText(file);

export async function keepFiles(tx: ConversationTransaction, files: readonly FileContent[]) {
  const kept: TurnInput["files"] = [];
  for (const file of files)
    kept.push({ id: await tx.keepFile(file, KEPT_MS), name: file.name, contentType: file.contentType });
  return kept;
}

export async function discardFiles(tx: ConversationTransaction, files: TurnInput["files"]): Promise<void> {
  for (const { id } of files) await tx.removeFile(id);
}

/** The turn's message with its files in full. The history keeps only the start of its text. */
export async function messageFrom({ engine, thread, input, requester, runId }: AgentTurn): Promise<UserMessage> {
  const text = thread.conversation.type === "personal" ? input.text : `${requester.name || "Someone"}: ${input.text}`;
  const parts: ContentPart[] = [];
  for (const { id, name, contentType } of input.files) {
    const base64 = await engine.transaction((tx) => tx.readFile(id));
    const title = `Attached file ${JSON.stringify(name)}`;
    if (base64 === undefined) parts.push({ type: "text", text: `${title} is no longer available.` });
    else parts.push(...partsOf(title, name, contentType, base64));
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
