import { cancelRequest } from "../approvals/endings.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { conversationHolder } from "../kernel/state.ts";
import type { Incoming } from "../messaging/activities.ts";
import { installationOf, personalChatOf } from "../people/address.ts";
import type { Conversation } from "../people/person.ts";
import type { Transaction } from "../store/index.ts";
import * as requests from "../store/requests.ts";
import * as state from "../store/state.ts";

const markOf = (conversation: Conversation) => ({
  holder: conversationHolder(installationOf(conversation)),
  name: "kit:installed",
});

/** Teams tells of one install or removal in several activities. This is true for the first of them. */
export async function changesInstall(tx: Transaction, { kind, conversation }: Incoming): Promise<boolean> {
  const mark = markOf(conversation);
  await tx.lock(mark.holder);
  if ((await state.read(tx, mark))?.stored.value === kind) return false;
  await state.write(tx, { ...mark, stored: { value: kind } });
  return true;
}

/** Ends what was asked in, or from, every conversation of the install. Nobody could answer it, or hear the outcome. */
export async function cancelRequestsOf(
  kernel: Kernel,
  tx: Transaction,
  { conversation, from }: Incoming,
): Promise<void> {
  const { id, aadObjectId } = from;
  const standIns = conversation.type === "personal" ? [{ id }, ...(aadObjectId ? [{ aadObjectId }] : [])] : [];
  for (const place of [conversation, ...standIns.map((person) => personalChatOf(person, conversation))]) {
    for (const open of await requests.openIn(tx, { installation: installationOf(place), tenant: place.tenantId })) {
      await cancelRequest(kernel, tx, open.id, { reason: "the bot was removed" });
    }
  }
}
