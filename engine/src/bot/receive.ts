import { receiveClick, receiveTypedAnswer } from "../approvals/clicks.ts";
import type { Verdict } from "../approvals/votes.ts";
import { receiveDialog } from "../dialogs/forms.ts";
import { receiveSearch } from "../dialogs/search.ts";
import type { ConnectedKernel } from "../kernel/kernel.ts";
import { rememberLocale } from "../kernel/locales.ts";
import { type Incoming, overloaded, RefusedError, wordsOf } from "../messaging/activities.ts";
import { fetchFiles, receiveConsent } from "../messaging/files.ts";
import type { Admission } from "../messaging/handlers.ts";
import { queueNotice } from "../messaging/outbox.ts";
import { containerOf, rowOf } from "../people/address.ts";
import * as conversations from "../store/conversations.ts";
import * as handlers from "../store/handlers.ts";
import type { Transaction } from "../store/index.ts";
import * as messages from "../store/messages.ts";
import * as receipts from "../store/receipts.ts";
import type { Bot } from "./bot.ts";
import { cancelRequestsOf, changesInstall } from "./installation.ts";

/** Unsent messages in one conversation, past which it gets no new turns. Decisions are always taken. */
const LONGEST_BACKLOG = 1000;

/** Stores an activity with all that it decides. A redelivery does nothing. A busy bot takes decisions, and nothing else. */
export async function receive(
  kernel: ConnectedKernel,
  bot: Bot,
  tx: Transaction,
  incoming: Incoming,
  { isBusy }: { isBusy: boolean },
): Promise<Admission> {
  const { key, kind, conversation, from } = incoming;
  if (!(await receipts.add(tx, { id: key, at: kernel.now() }))) return {};
  const admission = await admit(kernel, bot, tx, incoming);
  if (conversation.locale && conversation.channel === "msteams")
    await rememberLocale(kernel, tx, from.id, conversation.locale);
  if (kind === "click" && !admission.handler) return admission;

  // The way back to the conversation, and to the channel around a thread.
  for (const id of new Set([conversation.id, containerOf(conversation.id)])) {
    const isOurs = await conversations.remember(tx, rowOf({ ...conversation, id }));
    if (!isOurs) throw new RefusedError("wrong-tenant", "This conversation belongs to another tenant.");
  }
  if (admission.handler) {
    if (isBusy) throw overloaded();
    const backlog = { conversation: conversation.id, limit: LONGEST_BACKLOG };
    if (!conversation.repliesInline && (await messages.beyond(tx, backlog))) throw overloaded();
    const text = incoming.kind === "message" ? wordsOf(incoming.detail.parts) : undefined;
    const received = { kind, from, text };
    await handlers.add(tx, { id: key, conversation: conversation.id, owner: kernel.worker.id, received });
  }
  return admission;
}

/** Does all that an activity decides, inside the transaction that stores it. */
export async function admit(
  kernel: ConnectedKernel,
  bot: Bot,
  tx: Transaction,
  incoming: Incoming,
): Promise<Admission> {
  const explain = async (verdict: Verdict) => {
    const { conversation, from } = incoming;
    const addressee = conversation.type === "personal" || !from.name ? "" : `${from.name}: `;
    if (verdict.outcome === "refused") await queueNotice(kernel, tx, conversation, addressee + verdict.explanation);
    return {};
  };

  switch (incoming.kind) {
    case "message": {
      const verdict = await receiveTypedAnswer(kernel, tx, incoming);
      if (verdict) return explain(verdict);
      const { links } = incoming.detail;
      const handler = bot.handlerOfMessage(incoming.detail, kernel.transport);
      if (!handler) return {};
      return {
        handler: async (turn) =>
          handler({ files: links.length > 0 ? await fetchFiles(kernel, turn, links) : [], ...turn }),
      };
    }
    case "click": {
      const verdict = await receiveClick(kernel, bot, tx, incoming);
      return typeof verdict === "function" ? { handler: verdict } : explain(verdict);
    }
    case "dialog-open":
    case "dialog-submit":
      return receiveDialog(kernel, bot, tx, incoming);
    case "file-consent":
      return { handler: await receiveConsent(kernel, tx, incoming) };
    case "install":
    case "uninstall":
      if (incoming.kind === "uninstall") await cancelRequestsOf(kernel, tx, incoming);
      return { handler: (await changesInstall(tx, incoming)) ? bot.handlerOf(incoming) : undefined };
    case "invoke":
      return (await receiveSearch(kernel, tx, incoming)) ?? { handler: bot.handlerOf(incoming), handlerReplies: true };
    default:
      return { handler: bot.handlerOf(incoming) };
  }
}
