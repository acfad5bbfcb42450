import { FULL_CONTENT, offeredButton, parseButtonId } from "../cards/buttons.ts";
import { readFields, withValues } from "../cards/validation.ts";
import { record } from "../kernel/audit.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { type Words, wordsFor } from "../languages/index.ts";
import { type Incoming, saidIn } from "../messaging/activities.ts";
import { capabilitiesOf } from "../messaging/channels.ts";
import type { Handler, Registry } from "../messaging/handlers.ts";
import { type Outgoing, queueEdit, queuePost } from "../messaging/outbox.ts";
import { isAt } from "../people/address.ts";
import type { Transaction } from "../store/index.ts";
import * as messages from "../store/messages.ts";
import * as requests from "../store/requests.ts";
import type { RequestRow } from "../store/tables.ts";
import { newId } from "../support/ids.ts";

import { asClick, parseTypedAnswer } from "./by-text.ts";
import { cardOf } from "./card.tsx";
import { subjectOf } from "./endings.ts";
import { fileKey, sendFile } from "./files.ts";
import { postFullContent } from "./full-content.tsx";
import { cardsOf, copyFor, seatsOf } from "./roster.ts";
import { decide, invalid, type Refusal, refusal, type Verdict } from "./votes.ts";

export type Card = NonNullable<Awaited<ReturnType<typeof messages.find>>>;
type CardActivity = Incoming<"click" | "dialog-open" | "dialog-submit">;

// One wording for every case, so that a click from elsewhere learns nothing of the request.
export const inactive = (t: Words) =>
  t("That button is not active here. The request may be old, or belong to another conversation.");

/** Finds and locks the card that a click names, and refuses a click that did not come from where that card is. */
export async function cardClicked(kernel: Kernel, tx: Transaction, { kind, from, conversation, detail }: CardActivity) {
  const t = wordsFor(conversation);
  const { messageId, key = "" } = parseButtonId(detail.id) ?? {};
  const [request, likely] = messageId
    ? await Promise.all([
        requests.lock(tx, messageId),
        messages.findCopy(tx, { id: messageId, activityId: detail.replyToId ?? "" }),
      ])
    : [];
  // Every card of a request has the same buttons, so the place of the click tells which card it was.
  const id = (request && conversation.type === "personal" && copyFor(request, from)?.id) || messageId;
  // The client's word for it only saves a round trip.
  const card = !id || likely?.id === id ? likely : await messages.find(tx, { id });
  const refuse = async (verdict: Refusal) => {
    const subject = { ...(request && subjectOf(request)), conversation: conversation.id };
    await record(kernel, tx, "refused", subject, from, {
      reason: verdict.reason,
      via: kind === "click" ? "card" : "dialog",
    });
    return verdict;
  };
  if (!card) return refuse(refusal("unknown", inactive(t)));

  // The clicked activity can be this card without being the one on record, if a post was retried or is in flight.
  const copy =
    detail.replyToId !== card.activity_id && (card.uncertain || !card.activity_id) ? detail.replyToId : undefined;
  if (!isAt(card.address, copy ?? card.activity_id ?? "", conversation, from))
    return refuse(refusal("elsewhere", inactive(t)));
  const actionButton = offeredButton(card.controls?.buttons ?? [], key, detail.value);
  return { outcome: "found", card, request, key, copy, actionButton, refuse } as const;
}

/** Judges a click. One on an action's button gives the handler to run once the transaction has committed. */
export async function receiveClick(
  kernel: Kernel,
  bot: Registry,
  tx: Transaction,
  click: Incoming<"click">,
): Promise<Verdict | Handler> {
  const found = await cardClicked(kernel, tx, click);
  if (found.outcome === "refused") return found;
  const { card, request, key, copy, actionButton, refuse } = found;
  const { value, values } = click.detail;
  const t = wordsFor(click.conversation);

  if (request && key === FULL_CONTENT.key) return postFullContent(kernel, tx, request, click.conversation);
  const file = request?.spec.files?.find((_, index) => key === fileKey(index));
  if (file) return sendFile(kernel, tx, file, click).then(() => ({ outcome: "accepted" }));
  if (request && !actionButton) {
    const verdict = await decide(kernel, tx, request, { by: click.from, key, value, values, via: "card", t });
    if (verdict.outcome === "refused" && verdict.reason === "invalid")
      await keepEntries(kernel, tx, card, request, values);
    if (copy && capabilitiesOf(card.address).updates) {
      // An approver's word for the card's id is as good when someone else has answered first.
      const isApprover = verdict.outcome === "accepted" || seatsOf(request, click.from).some(({ groups }) => !groups);
      const isAdopted = isApprover && (await messages.adopt(tx, { id: card.id, activity_id: copy }));
      if (!isAdopted) await settleCopy(kernel, tx, card, copy);
    }
    return verdict;
  }

  const action = bot.actions.get(actionButton?.action ?? "");
  if (!card.controls || !actionButton || !action) return refuse(refusal("unknown", inactive(t)));
  if ("opensDialog" in action)
    return refuse(refusal("not-offered", t("That button opens a dialog, which needs Teams.")));
  const form = readFields(card.controls.fields, values, actionButton, t);
  if (!form.ok) return refuse(invalid(form.problems, t));
  const clicked = { fields: form.fields, message: { id: card.id } };
  return (turn) => action.run({ ...turn, ...clicked, value: action.schema.parse(actionButton.value) });
}

/** Some clients empty a form on a click. A card that others may be filling in too is left as it is. */
async function keepEntries(
  kernel: Kernel,
  tx: Transaction,
  card: Card,
  request: RequestRow,
  values: Record<string, unknown>,
) {
  const { spec } = request;
  const { approvers } = spec.rule;
  const isTheirsAlone =
    card.address.type === "personal" || (!request.roster && typeof approvers !== "string" && approvers.length === 1);
  if (!isTheirsAlone || !capabilitiesOf(card.address).updates) return;
  let filled: Outgoing;
  try {
    const where = cardsOf(request).find(({ id }) => id === card.id)?.where ?? spec.where;
    filled = cardOf(kernel, { ...request, spec: { ...spec, where, card: withValues(spec.card, values) } });
  } catch {
    // What they typed does not fit on a card.
    return;
  }
  await queueEdit(kernel, tx, card.address, { ...filled, id: card.id });
}

/** A click is the only way to learn of a copy that a retried post left in the chat. */
async function settleCopy(kernel: Kernel, tx: Transaction, card: Card, activityId: string): Promise<void> {
  // Read again: the post may have failed since the click began.
  if (!(await messages.find(tx, { id: card.id }))?.uncertain) return;
  const request = await requests.find(tx, { id: requests.idOfCard(card.id) });
  if (!request?.answer || (await messages.findByActivity(tx, { conversation: card.address.id, activityId }))) return;
  await queuePost(kernel, tx, card.address, { ...cardOf(kernel, request), id: newId(kernel.now()), activityId });
}

/** Returns undefined unless the message answers a request that was offered here as text. */
export async function receiveTypedAnswer(
  kernel: Kernel,
  tx: Transaction,
  message: Incoming<"message">,
): Promise<Verdict | undefined> {
  const { conversation, from: by } = message;
  const typed = capabilitiesOf(conversation).cards
    ? undefined
    : parseTypedAnswer(saidIn(message.detail).textWithoutMentions);
  if (!typed) return undefined;
  for (const { id } of await requests.withCode(tx, { code: typed.code })) {
    const request = await requests.lock(tx, id);
    if (!request || !isAt(request.spec.where, "", conversation, by)) continue;
    const t = wordsFor(conversation.locale ? conversation : request.spec.where);
    const { key = "", values, problems } = asClick(request, typed, t);
    if (key === FULL_CONTENT.key) return postFullContent(kernel, tx, request, conversation);
    return decide(kernel, tx, request, { by, key, values, problems, via: "text", t });
  }
  return undefined;
}
