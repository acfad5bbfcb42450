import type { Conversation } from "../../model.ts";
import * as choices from "../../store/choices.ts";
import type { Transaction } from "../../store/index.ts";
import * as state from "../../store/state.ts";
import { cancelChoice } from "../choices/endings.ts";
import type { Kernel } from "../kernel.ts";
import { installationOf, personalChatOf } from "../places.ts";
import { conversationHolder } from "../state.ts";
import type { Incoming } from "./incoming.ts";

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
    for (const open of await choices.openIn(tx, { installation: installationOf(place), tenant: place.tenantId })) {
      await cancelChoice(kernel, tx, open.id, { reason: "the bot was removed" });
    }
  }
}
