import type { Conversation } from "../../model.ts";
import { newId } from "../../store/ids.ts";
import type { Transaction } from "../../store/index.ts";
import * as messages from "../../store/messages.ts";
import * as parked from "../../store/parked.ts";
import { capabilitiesOf } from "../channels.ts";
import type { Handler } from "../handlers/context.ts";
import type { Incoming } from "../inbox/incoming.ts";
import type { ConnectedKernel, Effect, Kernel } from "../kernel.ts";
import { persist } from "../kernel.ts";
import { queueEditOfOwn, queueNotice, queuePost } from "../outbox/queue.ts";
import { isAt } from "../places.ts";
import { quote } from "../quote.ts";
import { type FileContent, FileError } from "../transport.ts";
import { FILE_LIMITS } from "./incoming.ts";

export type FileOffer = { name: string; bytes: Uint8Array; description?: string };

const LARGEST_IMAGE = 1024 * 1024;
const OFFER_MS = 7 * 86_400_000;

const base64Of = (bytes: Uint8Array) => Buffer.from(bytes).toString("base64");

export function imageMessage({ name, contentType, bytes }: FileContent): object {
  if (!/^image\/(png|jpeg|gif)$/.test(contentType))
    throw new TypeError("Teams shows PNG, JPEG and GIF images inline. Offer anything else as a file.");
  if (bytes.length > LARGEST_IMAGE)
    throw new RangeError("Teams shows images of up to 1 MB inline. Offer a larger one as a file.");
  return {
    type: "message",
    attachments: [{ name, contentType, contentUrl: `data:${contentType};base64,${base64Of(bytes)}` }],
  };
}

/** Posts Teams' consent card, and keeps the bytes until it is answered. */
export function offerFile(
  kernel: Kernel,
  to: Conversation,
  id: string,
  { name, bytes, description = "" }: FileOffer,
): Effect {
  if (!capabilitiesOf(to).fileConsent || to.type !== "personal")
    throw new Error("A file can be offered only in a personal chat in Teams. Use thread.to(person).");
  if (bytes.length === 0 || bytes.length > FILE_LIMITS.bytes)
    throw new RangeError(`A file must have 1 to ${FILE_LIMITS.bytes} bytes.`);
  const context = { offer: id };
  const content = { description, sizeInBytes: bytes.length, acceptContext: context, declineContext: context };
  const body = {
    type: "message",
    attachments: [{ contentType: "application/vnd.microsoft.teams.card.file.consent", name, content }],
  };
  const held = { kind: "file", name, base64: base64Of(bytes) } as const;
  return async (tx) => {
    await parked.add(tx, { id, conversation: to.id, held, expires_at: kernel.now() + OFFER_MS });
    await queuePost(kernel, tx, to, { id, body });
  };
}

/** Returns the handler that uploads the file, if it was accepted. The offer stands until an upload succeeds. */
export async function receiveConsent(
  kernel: ConnectedKernel,
  tx: Transaction,
  { detail, conversation, from }: Incoming<"file-consent">,
): Promise<Handler | undefined> {
  const { offer: id, upload } = detail;
  const card = await messages.find(tx, { id });
  const isHere = card && isAt(card.address, "", conversation, from);
  const held = isHere ? await parked.lock(tx, id, card.address.id, kernel.now()) : undefined;
  const withdraw = async (tx: Transaction) => {
    await parked.remove(tx, { id });
    await queueEditOfOwn(kernel, tx, { id, body: null });
  };
  if (held?.kind !== "file") {
    if (upload) await queueNotice(kernel, tx, conversation, "That file is no longer on offer.");
    return undefined;
  }
  if (!upload) return void (await withdraw(tx));

  return async ({ thread }) => {
    try {
      await kernel.transport.upload(conversation, upload.uploadUrl, Buffer.from(held.base64, "base64"));
    } catch (error) {
      if (!(error instanceof FileError)) throw error;
      return thread.post(`I could not upload ${quote(held.name)}: ${error.message}. Choose Allow to try again.`);
    }
    const { name, contentUrl, uniqueId, fileType } = upload;
    const file = {
      contentType: "application/vnd.microsoft.teams.card.file.info",
      name,
      contentUrl,
      content: { uniqueId, fileType },
    };
    const done = { id: newId(kernel.now()), body: { type: "message", attachments: [file] } };
    return persist(kernel, async (tx) => {
      await withdraw(tx);
      await queuePost(kernel, tx, conversation, done);
    });
  };
}
