import { samePerson } from "../../model.ts";
import { readFields, renderAdaptiveCard, toTree } from "../../renderer/index.ts";
import type { OfferedButton, OpenDialog } from "../../store/documents.ts";
import { newId } from "../../store/ids.ts";
import type { Transaction } from "../../store/index.ts";
import * as parked from "../../store/parked.ts";
import type { Bot } from "../bot.ts";
import { invalid, NOT_OFFERED } from "../choices/decide.ts";
import { describeApprovers, mayAnswer, ruleFor } from "../choices/rule.ts";
import { bindControls, offeredButton, parseButtonId } from "../controls.ts";
import type { Handler } from "../handlers/context.ts";
import type { Card } from "../inbox/cards.ts";
import type { Incoming } from "../inbox/incoming.ts";
import type { Kernel } from "../kernel.ts";
import type { Dialog } from "./define.ts";
import { type DialogReply, withProblem } from "./reply.tsx";

const OPEN_FOR_MS = 86_400_000;

/** Renders the form and stores what it offers, bound to the one person who opened it. */
export function openForm(kernel: Kernel, dialog: Dialog, card: Card, button: OfferedButton): Handler {
  return async (turn): Promise<DialogReply> => {
    const value = dialog.schema.parse(button.value);
    const requester = card.controls?.requester;
    const access = {
      requester,
      rule: ruleFor(dialog.approvers ? { approvers: dialog.approvers(value) } : {}, requester, []),
    };
    if (!mayAnswer(access, turn.from)) return { message: `This is open only to ${describeApprovers(access)}.` };

    const id = newId(kernel.now());
    const form = bindControls(toTree(await dialog.render({ ...turn, value, message: { id: card.id } })), id, {
      isQuestion: true,
    });
    if (form.buttons.some(({ action }) => action))
      throw new Error(`The buttons of the dialog "${dialog.id}" take no \`onClick\`.`);
    const reply = { title: dialog.title, card: renderAdaptiveCard(form.card) };
    const held: OpenDialog = {
      ...form,
      kind: "dialog",
      dialog: dialog.id,
      value: button.value,
      message: card.id,
      by: turn.from,
    };
    const row = { id, conversation: turn.thread.conversation.id, held, expires_at: kernel.now() + OPEN_FOR_MS };
    await kernel.db.transaction((tx) => parked.add(tx, row));
    return reply;
  };
}

/** Returns undefined if the click names no open form. */
export async function submitForm(
  kernel: Kernel,
  bot: Bot,
  tx: Transaction,
  { detail, from, conversation }: Incoming<"dialog-submit">,
): Promise<{ reply: DialogReply } | { handler: Handler } | undefined> {
  const { messageId: id = "", key = "" } = parseButtonId(detail.id) ?? {};
  const held = await parked.lock(tx, id, conversation.id, kernel.now());
  const dialog = held?.kind === "dialog" && bot.actions.get(held.dialog);
  if (!dialog || !("opensDialog" in dialog) || !samePerson(held.by, from)) return undefined;

  const button = offeredButton(held.buttons, key, detail.value);
  if (!button) return { reply: { message: NOT_OFFERED.explanation } };
  const form = readFields(held.fields, detail.values, { lenient: button.rejects });
  if (!form.ok) {
    const again = withProblem(held.card, detail.values, invalid(form.problems).explanation);
    return { reply: { title: dialog.title, card: renderAdaptiveCard(again) } };
  }
  await parked.remove(tx, { id });
  const submitted = { choice: button.value, fields: form.fields, message: { id: held.message } };
  return { handler: (turn) => dialog.onSubmit({ ...turn, ...submitted, value: dialog.schema.parse(held.value) }) };
}
