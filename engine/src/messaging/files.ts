import { setTimeout as sleep } from "node:timers/promises";
import { GIF } from "image-size/types/gif";
import { JPG } from "image-size/types/jpg";
import { PNG } from "image-size/types/png";
import { View } from "image-size/types/view";
import { WEBP } from "image-size/types/webp";
import * as z from "zod";
import { type ConnectedKernel, type Effect, type Kernel, persist } from "../kernel/kernel.ts";
import { type FileContent, FileError, type FileLink } from "../kernel/transport.ts";
import { because, explained, wordsFor } from "../languages/index.ts";
import { isAt } from "../people/address.ts";
import type { Conversation } from "../people/person.ts";
import type { KeptFile, OfferedFile } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as messages from "../store/messages.ts";
import * as pending from "../store/pending.ts";
import { newId } from "../support/ids.ts";
import { quote } from "../support/text.ts";
import type { Incoming } from "./activities.ts";
import { capabilitiesOf } from "./channels.ts";
import type { Handler, Turn } from "./handlers.ts";
import { queueEditOfOwn, queueNotice, queuePost } from "./outbox.ts";

export const FILE_LIMITS = { count: 5, bytes: 10 * 1024 * 1024, seconds: 30, messagesAtOnce: 32 };

let messagesFetching = 0;

/** Fetches a message's files now, since their URLs soon expire. Each that cannot be read is reported by name. */
export async function fetchFiles(
  kernel: ConnectedKernel,
  { thread }: Turn,
  links: readonly FileLink[],
): Promise<FileContent[]> {
  const limits = { bytes: FILE_LIMITS.bytes, signal: AbortSignal.timeout(FILE_LIMITS.seconds * 1000) };
  const isBusy = ++messagesFetching > FILE_LIMITS.messagesAtOnce;
  const results = await Promise.allSettled(
    links.map(async (link, index) => {
      if (index >= FILE_LIMITS.count)
        throw new FileError(because("I take at most {most} files in one message", { most: FILE_LIMITS.count }));
      if (isBusy) throw new FileError(because("I am busy with other files, so please send it again"));
      if (!link.url)
        throw new FileError(because("Teams gave me no address for it. Send it in your personal chat with me"));
      const file = await withRetries(limits.signal, () => kernel.transport.download(thread.conversation, link, limits));
      // Teams may serve a pasted image under any type.
      return { ...file, contentType: imageIn(file.bytes)?.contentType ?? file.contentType };
    }),
  );
  messagesFetching--;
  const t = wordsFor(thread.conversation);

  const problems = results.flatMap((result, index) => {
    if (result.status === "fulfilled") return [];
    const reason = result.reason instanceof FileError ? result.reason.message : because("it could not be fetched");
    return t("I could not read {name}: {reason}.", {
      name: quote(links[index]?.name ?? ""),
      reason: explained(t, reason),
    });
  });
  if (problems.length > 0) await thread.post(problems.join("\n"));
  return results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
}

/** A pasted image can reach Teams' servers a moment after its message. */
const RETRY_DELAYS_MS = [250, 1000, 3000];

async function withRetries(timeUp: AbortSignal, download: () => Promise<FileContent>): Promise<FileContent> {
  for (const delay of RETRY_DELAYS_MS) {
    try {
      return await download();
    } catch (error) {
      if (timeUp.aborted || !(error instanceof FileError && error.isPassing)) throw error;
      await sleep(delay);
    }
  }
  return download();
}

/** Anyone can send a file, so it meets these four parsers and not all that `imageSize` would try. */
const IMAGE_FORMATS = { "image/png": PNG, "image/jpeg": JPG, "image/gif": GIF, "image/webp": WEBP };

/** What the bytes themselves say, if they are an image of a common kind. */
function imageIn(bytes: Uint8Array) {
  try {
    const view = View.from(bytes);
    const [contentType, format] = Object.entries(IMAGE_FORMATS).find(([, one]) => one.validate(view)) ?? [];
    return contentType && format ? { contentType, ...format.calculate(view) } : undefined;
  } catch {
    return undefined;
  }
}

export type FileOffer = { name: string; bytes: Uint8Array; description?: string };

const LARGEST_IMAGE = 1024 * 1024;
const MOST_PIXELS = 1024;
const OFFER_MS = 7 * 86_400_000;

const base64Of = (bytes: Uint8Array) => Buffer.from(bytes).toString("base64");

export function imageMessage({ name, bytes }: FileContent): object {
  const { contentType = "", width = 0, height = 0 } = imageIn(bytes) ?? {};
  if (!/^image\/(png|jpeg|gif)$/.test(contentType))
    throw new TypeError("Teams shows PNG, JPEG and GIF images inline. Offer anything else as a file.");
  if (bytes.length > LARGEST_IMAGE)
    throw new RangeError("Teams shows images of up to 1 MB inline. Offer a larger one as a file.");
  if (Math.max(width, height) > MOST_PIXELS) {
    throw new RangeError(
      `Teams shows images of up to ${MOST_PIXELS} by ${MOST_PIXELS} pixels inline, and ${quote(name)} has ${width} by ${height}. Scale it down, or offer it as a file.`,
    );
  }
  return {
    type: "message",
    attachments: [{ name, contentType, contentUrl: `data:${contentType};base64,${base64Of(bytes)}` }],
  };
}

function checkSize({ length }: Uint8Array): void {
  if (length === 0 || length > FILE_LIMITS.bytes)
    throw new RangeError(`A file must have 1 to ${FILE_LIMITS.bytes} bytes.`);
}

/** How long a file is kept after it was stored, or after the last request that carries it expires. */
export const KEPT_MS = 90 * 86_400_000;

/**
 * The schema of a `KeptFile`, for a flow's input.
 *
 * @example
 * const input = z.object({ item: z.string(), quotes: z.array(keptFile) });
 */
export const keptFile: z.ZodType<KeptFile, KeptFile> = z.object({ id: z.string(), name: z.string(), size: z.number() });

export function keepFile(kernel: Kernel, where: Conversation, id: string, { name, bytes }: FileOffer): Effect {
  checkSize(bytes);
  const held = { kind: "file", name, base64: base64Of(bytes) } as const;
  return (tx) => pending.add(tx, { id, conversation: where.id, held, expires_at: kernel.now() + KEPT_MS });
}

export async function readKeptFile(tx: Transaction, id: string, now: number): Promise<OfferedFile | undefined> {
  const held = (await pending.findById(tx, { id, now }))?.held;
  return held?.kind === "file" ? held : undefined;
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
  checkSize(bytes);
  const context = { offer: id };
  const content = { description, sizeInBytes: bytes.length, acceptContext: context, declineContext: context };
  const body = {
    type: "message",
    attachments: [{ contentType: "application/vnd.microsoft.teams.card.file.consent", name, content }],
  };
  const held = { kind: "file", name, base64: base64Of(bytes) } as const;
  return async (tx) => {
    await pending.add(tx, { id, conversation: to.id, held, expires_at: kernel.now() + OFFER_MS });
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
  const t = wordsFor(conversation);
  const card = await messages.find(tx, { id });
  const isHere = card && isAt(card.address, "", conversation, from);
  const held = isHere ? await pending.lock(tx, id, card.address.id, kernel.now()) : undefined;
  const withdraw = async (tx: Transaction) => {
    await pending.remove(tx, { id });
    await queueEditOfOwn(kernel, tx, { id, body: null });
  };
  if (held?.kind !== "file") {
    if (upload) await queueNotice(kernel, tx, conversation, t("That file is no longer on offer."));
    return undefined;
  }
  if (!upload) return void (await withdraw(tx));

  return async ({ thread }) => {
    try {
      await kernel.transport.upload(conversation, upload.uploadUrl, Buffer.from(held.base64, "base64"));
    } catch (error) {
      if (!(error instanceof FileError)) throw error;
      return thread.post(
        t("I could not upload {name}: {reason}. Choose Allow to try again.", {
          name: quote(held.name),
          reason: explained(t, error.message),
        }),
      );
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
