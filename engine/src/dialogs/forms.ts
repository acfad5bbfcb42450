import { type Card, cardClicked, inactive } from "../approvals/clicks.ts";
import { type DialogReply, withProblem } from "../approvals/dialog-reply.tsx";
import { fullContentDialog } from "../approvals/full-content.tsx";
import { handOnDialog } from "../approvals/hand-on.tsx";
import { needsRoster } from "../approvals/roster.ts";
import { describeApprovers, mayAnswer, ruleFor } from "../approvals/rule.ts";
import { invalid, notOffered } from "../approvals/votes.ts";
import { bindControls, HAND_ON, type OfferedButton, offeredButton, parseButtonId } from "../cards/buttons.ts";
import { toTree } from "../cards/tree.ts";
import { readFields } from "../cards/validation.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { wordsFor } from "../languages/index.ts";
import type { Incoming } from "../messaging/activities.ts";
import type { Admission, Handler, Registry } from "../messaging/handlers.ts";
import { samePerson } from "../people/person.ts";
import type { OpenDialog } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as pending from "../store/pending.ts";
import { newId } from "../support/ids.ts";
import type { Dialog } from "./define.ts";

const OPEN_FOR_MS = 86_400_000;

function dialogNamed({ actions }: Registry, name: string): Dialog | undefined {
  const found = actions.get(name);
  return found && "opensDialog" in found ? (found as Dialog) : undefined;
}

/** Renders the form and stores what it offers, bound to the one person who opened it. */
export function openForm(kernel: Kernel, dialog: Dialog, card: Card, button: OfferedButton): Handler {
  return async (turn): Promise<DialogReply> => {
    const t = wordsFor(turn.thread.conversation);
    const value = dialog.schema.parse(button.value);
    const requester = card.controls?.requester;
    const access = {
      requester,
      rule: ruleFor(dialog.approvers ? { approvers: dialog.approvers(value) } : {}, requester, []),
    };
    if (needsRoster(access.rule)) throw new Error(`Name the \`approvers\` of the dialog "${dialog.id}" by their ids.`);
    if (!mayAnswer(access, turn.from))
      return { message: t("This is open only to {approvers}.", { approvers: describeApprovers(access, t) }) };

    const id = newId(kernel.now());
    const form = bindControls(toTree(await dialog.render({ ...turn, value, message: { id: card.id } })), id, {
      isRequest: true,
    });
    if (form.buttons.some(({ action }) => action))
      throw new Error(`The buttons of the dialog "${dialog.id}" take no \`onClick\`.`);
    const reply = { title: dialog.title, card: kernel.renderer.card(form.card, t) };
    const held: OpenDialog = {
      ...form,
      kind: "dialog",
      dialog: dialog.id,
      value: button.value,
      message: card.id,
      by: turn.from,
    };
    const row = { id, conversation: turn.thread.conversation.id, held, expires_at: kernel.now() + OPEN_FOR_MS };
    await kernel.db.transaction((tx) => pending.add(tx, row));
    return reply;
  };
}

/** Returns undefined if the click names no open form. */
export async function submitForm(
  kernel: Kernel,
  bot: Registry,
  tx: Transaction,
  { detail, from, conversation }: Incoming<"dialog-submit">,
): Promise<{ reply: DialogReply } | { handler: Handler } | undefined> {
  const { messageId: id = "", key = "" } = parseButtonId(detail.id) ?? {};
  const held = await pending.lock(tx, id, conversation.id, kernel.now());
  const dialog = held?.kind === "dialog" && dialogNamed(bot, held.dialog);
  if (!dialog || !samePerson(held.by, from)) return undefined;

  const t = wordsFor(conversation);
  const button = offeredButton(held.buttons, key, detail.value);
  if (!button) return { reply: { message: notOffered(t).explanation } };
  const form = readFields(held.fields, detail.values, button, t);
  if (!form.ok) {
    const again = withProblem(held.card, detail.values, invalid(form.problems, t).explanation);
    return { reply: { title: dialog.title, card: kernel.renderer.card(again, t) } };
  }
  await pending.remove(tx, { id });
  const submitted = { choice: button.value, fields: form.fields, message: { id: held.message } };
  return { handler: (turn) => dialog.onSubmit({ ...turn, ...submitted, value: dialog.schema.parse(held.value) }) };
}

export async function receiveDialog(
  kernel: Kernel,
  bot: Registry,
  tx: Transaction,
  incoming: Incoming<"dialog-open" | "dialog-submit">,
): Promise<Admission> {
  const submitted = incoming.kind === "dialog-submit" && (await submitForm(kernel, bot, tx, incoming));
  if (submitted) return submitted;

  const found = await cardClicked(kernel, tx, incoming);
  if (found.outcome === "refused") return { reply: { message: found.explanation } };
  const { card, request, key, actionButton } = found;
  if (request && key === HAND_ON.key) return { reply: await handOnDialog(kernel, tx, request, incoming) };
  if (request && !actionButton) return { reply: await fullContentDialog(kernel, tx, request, key, incoming) };

  const dialog = dialogNamed(bot, actionButton?.action ?? "");
  if (incoming.kind !== "dialog-open" || !actionButton || !dialog)
    return { reply: { message: inactive(wordsFor(incoming.conversation)) } };
  return { handler: openForm(kernel, dialog, card, actionButton), handlerReplies: true };
}
