import type { Transaction } from "../../store/index.ts";
import type { Bot } from "../bot.ts";
import type { Verdict } from "../choices/decide.ts";
import { receiveTypedAnswer } from "../choices/typed-answers.ts";
import { receiveDialog } from "../dialogs/receive.ts";
import { fetchFiles } from "../files/incoming.ts";
import { receiveConsent } from "../files/outgoing.ts";
import type { Handler } from "../handlers/context.ts";
import type { ConnectedKernel } from "../kernel.ts";
import { queueNotice } from "../outbox/queue.ts";
import { receiveClick } from "./clicks.ts";
import type { Incoming } from "./incoming.ts";
import { cancelRequestsOf, changesInstall } from "./installation.ts";

/** What follows once an activity has been committed. */
export type Admission = {
  handler?: Handler;
  /** The answer to an invoke: known already, or whatever the handler returns. */
  reply?: unknown;
  handlerReplies?: boolean;
};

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
      const { links, ...said } = incoming.detail;
      const handler = bot.handlerOfMessage(said);
      if (!handler) return {};
      return {
        handler: async (turn) =>
          handler({ files: links.length > 0 ? await fetchFiles(kernel, turn, links) : [], ...turn, ...said }),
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
    default:
      return { handler: bot.handlerOf(incoming), handlerReplies: incoming.kind === "invoke" };
  }
}
