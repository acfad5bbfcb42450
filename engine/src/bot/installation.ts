import { cancelRequest } from "../approvals/endings.ts";
import { failCopiesOf } from "../approvals/routing.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { conversationHolder } from "../kernel/state.ts";
import { because } from "../languages/index.ts";
import type { Incoming } from "../messaging/activities.ts";
import { containerOf, installationOf, personalChatOf } from "../people/address.ts";
import type { Transaction } from "../store/index.ts";
import * as requests from "../store/requests.ts";
import * as state from "../store/state.ts";

type Change = Incoming<"install" | "uninstall">;

const markOf = ({ conversation, detail }: Change) => ({
  holder: conversationHolder(detail.isChannelOnly ? containerOf(conversation.id) : installationOf(conversation)),
  name: "kit:installed",
});

/** Teams tells of one install or removal in several activities. This is true for the first of them. */
export async function changesInstall(tx: Transaction, change: Change): Promise<boolean> {
  const { kind } = change;
  const mark = markOf(change);
  await tx.lock(mark.holder);
  if ((await state.read(tx, mark))?.stored.value === kind) return false;
  await state.write(tx, { ...mark, stored: { value: kind } });
  return true;
}

/** Ends what was asked in, or from, every conversation of the install. Nobody could answer it, or hear the outcome. */
export async function cancelRequestsOf(
  kernel: Kernel,
  tx: Transaction,
  { conversation, from, detail }: Change,
): Promise<void> {
  const { id, aadObjectId } = from;
  const standIns = conversation.type === "personal" ? [{ id }, ...(aadObjectId ? [{ aadObjectId }] : [])] : [];
  if (standIns.length > 0) await failCopiesOf(kernel, tx, conversation.tenantId, from);
  for (const place of [conversation, ...standIns.map((person) => personalChatOf(person, conversation))]) {
    const tenant = place.tenantId;
    const ended = detail.isChannelOnly
      ? await requests.openInChannel(tx, { channel: containerOf(place.id), tenant })
      : await requests.openIn(tx, { installation: installationOf(place), tenant });
    for (const open of ended) {
      await cancelRequest(kernel, tx, open.id, { reason: because("the bot was removed") });
    }
  }
}
