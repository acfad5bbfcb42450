import type { Kernel } from "../kernel/kernel.ts";
import { wordsFor } from "../languages/index.ts";
import type { Incoming } from "../messaging/activities.ts";
import { capabilitiesOf } from "../messaging/channels.ts";
import { FILE_LIMITS, KEPT_MS, keptFile, offerFile, readKeptFile } from "../messaging/files.ts";
import { queueNotice } from "../messaging/outbox.ts";
import { personalChatOf } from "../people/address.ts";
import { type Conversation, identify } from "../people/person.ts";
import type { KeptFile } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as pending from "../store/pending.ts";
import type { RequestRow } from "../store/tables.ts";
import { newId } from "../support/ids.ts";
import { quote } from "../support/text.ts";

/** The key of the button that opens a request's file. */
export const fileKey = (index: number): string => `file-${index}`;

export function checkFiles(name: string, where: Conversation, files: readonly KeptFile[] = []): KeptFile[] | undefined {
  if (files.length === 0) return undefined;
  if (files.length > FILE_LIMITS.count) throw new RangeError(`"${name}" can carry at most ${FILE_LIMITS.count} files.`);
  if (!capabilitiesOf(where).fileConsent)
    throw new Error(`"${name}" carries files, which can be opened only in Teams.`);
  const { data } = keptFile.array().safeParse(files);
  if (!data) throw new TypeError(`The \`files\` of "${name}" must come from \`thread.keepFile\`.`);
  return data;
}

export async function keepFilesOf(tx: Transaction, { spec, expires_at }: RequestRow): Promise<void> {
  for (const { id } of spec.files ?? []) await pending.keepUntil(tx, { id, until: expires_at + KEPT_MS });
}

/** For a click that is known to come from where the card is. Teams hands over a file only in a personal chat. */
export async function sendFile(
  kernel: Kernel,
  tx: Transaction,
  file: KeptFile,
  { from, conversation }: Incoming<"click">,
): Promise<void> {
  const kept = await readKeptFile(tx, file.id, kernel.now());
  if (!kept)
    return queueNotice(
      kernel,
      tx,
      conversation,
      wordsFor(conversation)("{file} is no longer kept.", { file: quote(file.name) }),
    );
  const isOwnChat = conversation.type === "personal";
  const to = isOwnChat ? conversation : personalChatOf(identify(from), conversation);
  await offerFile(kernel, to, newId(kernel.now()), { name: kept.name, bytes: Buffer.from(kept.base64, "base64") })(tx);
  if (!isOwnChat)
    await queueNotice(
      kernel,
      tx,
      conversation,
      wordsFor(conversation)("I have sent {file} to {name} in our own chat.", {
        file: quote(kept.name),
        name: from.name,
      }),
    );
}
