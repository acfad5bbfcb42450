import { readFields } from "../../renderer/index.ts";
import * as choices from "../../store/choices.ts";
import { newId } from "../../store/ids.ts";
import type { Transaction } from "../../store/index.ts";
import * as messages from "../../store/messages.ts";
import type { Bot } from "../bot.ts";
import { capabilitiesOf } from "../channels.ts";
import { cardOf } from "../choices/card.tsx";
import { decide, invalid, refusal, type Verdict } from "../choices/decide.ts";
import { FULL_CONTENT } from "../controls.ts";
import { postFullContent } from "../dialogs/full-content.tsx";
import type { Handler } from "../handlers/context.ts";
import type { Kernel } from "../kernel.ts";
import { queuePost } from "../outbox/queue.ts";
import { type Card, cardClicked, INACTIVE } from "./cards.ts";
import type { Incoming } from "./incoming.ts";

/** Judges a click. One on an action's button gives the handler to run once the transaction has committed. */
export async function receiveClick(
  kernel: Kernel,
  bot: Bot,
  tx: Transaction,
  click: Incoming<"click">,
): Promise<Verdict | Handler> {
  const found = await cardClicked(kernel, tx, click);
  if (found.outcome === "refused") return found;
  const { card, choice, key, copy, actionButton, refuse } = found;
  const { value, values } = click.detail;

  if (choice && key === FULL_CONTENT.key) return postFullContent(kernel, tx, choice, click.conversation);
  if (choice && !actionButton) {
    const verdict = await decide(kernel, tx, choice, { by: click.from, key, value, values, via: "card" });
    if (copy && capabilitiesOf(card.address).updates) {
      const isAdopted =
        verdict.outcome === "accepted" && (await messages.adopt(tx, { id: card.id, activity_id: copy }));
      if (!isAdopted) await settleCopy(kernel, tx, card, copy);
    }
    return verdict;
  }

  const action = bot.actions.get(actionButton?.action ?? "");
  if (!card.controls || !actionButton || !action) return refuse(refusal("unknown", INACTIVE));
  if ("opensDialog" in action) return refuse(refusal("not-offered", "That button opens a dialog, which needs Teams."));
  const form = readFields(card.controls.fields, values, { lenient: actionButton.rejects });
  if (!form.ok) return refuse(invalid(form.problems));
  const clicked = { fields: form.fields, message: { id: card.id } };
  return (turn) => action.run({ ...turn, ...clicked, value: action.schema.parse(actionButton.value) });
}

/** A click is the only way to learn of a copy that a retried post left in the chat. */
async function settleCopy(kernel: Kernel, tx: Transaction, card: Card, activityId: string): Promise<void> {
  // Read again: the post may have failed since the click began.
  if (!(await messages.find(tx, { id: card.id }))?.uncertain) return;
  const choice = await choices.find(tx, { id: card.id });
  if (!choice?.answer || (await messages.findByActivity(tx, { conversation: card.address.id, activityId }))) return;
  await queuePost(kernel, tx, card.address, { ...cardOf(choice), id: newId(kernel.now()), activityId });
}
