import type { Transaction } from "../../store/index.ts";
import type { Bot } from "../bot.ts";
import type { Admission } from "../inbox/admit.ts";
import { cardClicked, INACTIVE } from "../inbox/cards.ts";
import type { Incoming } from "../inbox/incoming.ts";
import type { Kernel } from "../kernel.ts";
import { openForm, submitForm } from "./forms.ts";
import { fullContentDialog } from "./full-content.tsx";

export async function receiveDialog(
  kernel: Kernel,
  bot: Bot,
  tx: Transaction,
  incoming: Incoming<"dialog-open" | "dialog-submit">,
): Promise<Admission> {
  const submitted = incoming.kind === "dialog-submit" && (await submitForm(kernel, bot, tx, incoming));
  if (submitted) return submitted;

  const found = await cardClicked(kernel, tx, incoming);
  if (found.outcome === "refused") return { reply: { message: found.explanation } };
  const { card, choice, key, actionButton } = found;
  if (choice && !actionButton) return { reply: await fullContentDialog(kernel, tx, choice, key, incoming) };

  const dialog = bot.actions.get(actionButton?.action ?? "");
  if (incoming.kind !== "dialog-open" || !actionButton || !dialog || !("opensDialog" in dialog))
    return { reply: { message: INACTIVE } };
  return { handler: openForm(kernel, dialog, card, actionButton), handlerReplies: true };
}
