import * as choices from "../../store/choices.ts";
import type { Transaction } from "../../store/index.ts";
import * as messages from "../../store/messages.ts";
import { record } from "../audit.ts";
import { type Refusal, refusal } from "../choices/decide.ts";
import { subjectOf } from "../choices/endings.ts";
import { offeredButton, parseButtonId } from "../controls.ts";
import type { Kernel } from "../kernel.ts";
import { isAt } from "../places.ts";
import type { Incoming } from "./incoming.ts";

export type Card = NonNullable<Awaited<ReturnType<typeof messages.find>>>;
type CardActivity = Incoming<"click" | "dialog-open" | "dialog-submit">;

// One wording for every case, so that a click from elsewhere learns nothing of the request.
export const INACTIVE = "That button is not active here. The request may be old, or belong to another conversation.";

/** Finds and locks the card that a click names, and refuses a click that did not come from where that card is. */
export async function cardClicked(kernel: Kernel, tx: Transaction, { kind, from, conversation, detail }: CardActivity) {
  const { messageId, key = "" } = parseButtonId(detail.id) ?? {};
  const choice = messageId ? await choices.lock(tx, messageId) : undefined;
  const card = messageId ? await messages.find(tx, { id: messageId }) : undefined;
  const refuse = async (verdict: Refusal) => {
    const subject = { ...(choice && subjectOf(choice)), conversation: conversation.id };
    await record(kernel, tx, "refused", subject, from, {
      reason: verdict.reason,
      via: kind === "click" ? "card" : "dialog",
    });
    return verdict;
  };
  if (!card) return refuse(refusal("unknown", INACTIVE));

  // The clicked activity can be this card without being the one on record, if a post was retried or is in flight.
  const copy =
    detail.replyToId !== card.activity_id && (card.uncertain || !card.activity_id) ? detail.replyToId : undefined;
  if (!isAt(card.address, copy ?? card.activity_id ?? "", conversation, from))
    return refuse(refusal("elsewhere", INACTIVE));
  const actionButton = offeredButton(card.controls?.buttons ?? [], key, detail.value);
  return { outcome: "found", card, choice, key, copy, actionButton, refuse } as const;
}
