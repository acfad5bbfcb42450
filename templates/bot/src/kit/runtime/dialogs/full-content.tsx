import type { Conversation } from "../../model.ts";
import { Button, Context, Text } from "../../renderer/components.ts";
import { isSubmitButton } from "../../renderer/controls.ts";
import { isField } from "../../renderer/fields/specs.ts";
import { plainTextOf, renderAdaptiveCard, toTree } from "../../renderer/index.ts";
import { pagesOf } from "../../renderer/text/pages.ts";
import { findAll } from "../../renderer/tree.ts";
import type { Transaction } from "../../store/index.ts";
import type { ChoiceRow } from "../../store/tables.ts";
import { describeAnswer } from "../choices/card.tsx";
import { decide, type Verdict } from "../choices/decide.ts";
import { buttonId, FULL_CONTENT, parseButtonId } from "../controls.ts";
import type { Incoming } from "../inbox/incoming.ts";
import type { Kernel } from "../kernel.ts";
import { queueNotice } from "../outbox/queue.ts";
import { type DialogReply, withProblem } from "./reply.tsx";

/** Fits a card even if every character needs a six-byte escape. */
const PAGE_LENGTH = 4000;
const MESSAGE_LENGTH = 6000;
/** The controls have a card's worth of room beside the page, within what Teams allows a dialog's JSON. */
const DIALOG_BYTES = 56_000;

/** The dialog behind a shortened card: all of its text, a page at a time, and the same way to answer. */
export async function fullContentDialog(
  kernel: Kernel,
  tx: Transaction,
  choice: ChoiceRow,
  key: string,
  { kind, from: by, detail: { value, values } }: Incoming<"dialog-open" | "dialog-submit">,
): Promise<DialogReply> {
  // Opening a dialog never decides anything.
  if (kind === "dialog-open" || key === FULL_CONTENT.key) return pageOf(choice, Number(value) || 0, values);
  const verdict = await decide(kernel, tx, choice, { by, key, value, values, via: "dialog" });
  if (verdict.outcome !== "refused") return undefined;
  return verdict.reason === "invalid"
    ? pageOf(choice, 0, values, verdict.explanation)
    : { message: verdict.explanation };
}

function pageOf(
  { id, request, answer }: ChoiceRow,
  wanted: number,
  values: Record<string, unknown>,
  problem?: string,
): DialogReply {
  const pages = pagesOf(plainTextOf(request.card), PAGE_LENGTH);
  const page = wanted in pages ? wanted : 0;
  const answers = new Set(request.buttons.filter((button) => !button.action).map((button) => button.key));
  const controls = findAll(
    request.card,
    (node) =>
      isField(node) ||
      (isSubmitButton(node) && answers.has(parseButtonId((node.props.onClick as { id: string }).id)?.key ?? "")),
  );
  const turnTo = (title: string, other: number) =>
    other in pages && (
      // `rejects` keeps the client from demanding the form just to turn a page.
      <Button onClick={{ id: buttonId(id, FULL_CONTENT.key) }} value={other} rejects>
        {title}
      </Button>
    );
  const form = toTree([
    <Text>{pages[page]}</Text>,
    pages.length > 1 && <Context>{`Page ${page + 1} of ${pages.length}`}</Context>,
    turnTo("Previous page", page - 1),
    turnTo("Next page", page + 1),
    answer ? <Text bold>{describeAnswer(answer)}</Text> : controls,
  ]);
  return {
    title: "The full request",
    card: renderAdaptiveCard(withProblem(form, values, problem), { budget: DIALOG_BYTES }),
  };
}

/** The same, for a channel without dialogs. */
export async function postFullContent(
  kernel: Kernel,
  tx: Transaction,
  choice: ChoiceRow,
  to: Conversation,
): Promise<Verdict> {
  for (const page of pagesOf(plainTextOf(choice.request.card), MESSAGE_LENGTH))
    if (page.trim()) await queueNotice(kernel, tx, to, page);
  return { outcome: "accepted" };
}
