import { buttonId, FULL_CONTENT, isSubmitButton, parseButtonId } from "../cards/buttons.ts";
import { Button, Context, Text } from "../cards/components.ts";
import { isField } from "../cards/fields.ts";
import { plainTextOf } from "../cards/text.ts";
import { findAll, toTree } from "../cards/tree.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { type Words, wordsFor } from "../languages/index.ts";
import type { Incoming } from "../messaging/activities.ts";
import { queueNotice } from "../messaging/outbox.ts";
import type { Conversation } from "../people/person.ts";
import type { Transaction } from "../store/index.ts";
import type { RequestRow } from "../store/tables.ts";
import { pagesOf } from "../support/text.ts";
import { describeAnswer } from "./card.tsx";
import { type DialogReply, withProblem } from "./dialog-reply.tsx";
import { currentSpec } from "./quorum.tsx";
import { inWordsOf } from "./shown.ts";
import { decide, type Verdict } from "./votes.ts";

/** Fits a card even if every character needs a six-byte escape. */
const PAGE_LENGTH = 4000;
const MESSAGE_LENGTH = 6000;
/** The controls have a card's worth of room beside the page, within what Teams allows a dialog's JSON. */
const DIALOG_BYTES = 56_000;

/** The dialog behind a shortened card: all of its text, a page at a time, and the same way to answer. */
export async function fullContentDialog(
  kernel: Kernel,
  tx: Transaction,
  request: RequestRow,
  key: string,
  { kind, from: by, conversation, detail: { value, values } }: Incoming<"dialog-open" | "dialog-submit">,
): Promise<DialogReply> {
  const t = wordsFor(conversation);
  // Opening a dialog never decides anything.
  if (kind === "dialog-open" || key === FULL_CONTENT.key)
    return pageOf(kernel, t, inWordsOf(t, request), Number(value) || 0, values);
  const verdict = await decide(kernel, tx, request, { by, key, value, values, via: "dialog", t });
  if (verdict.outcome !== "refused") return undefined;
  return verdict.reason === "invalid" || verdict.reason === "differs"
    ? pageOf(kernel, t, inWordsOf(t, request), 0, values, verdict.explanation)
    : { message: verdict.explanation };
}

function pageOf(
  kernel: Kernel,
  t: Words,
  request: RequestRow,
  wanted: number,
  values: Record<string, unknown>,
  problem?: string,
): DialogReply {
  const { id, answer } = request;
  const spec = currentSpec(request, t);
  const pages = pagesOf(plainTextOf(spec.card), PAGE_LENGTH);
  const page = wanted in pages ? wanted : 0;
  const answers = new Set(spec.buttons.filter((button) => !button.action).map((button) => button.key));
  const controls = findAll(
    spec.card,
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
    pages.length > 1 && <Context>{t("Page {page} of {pages}", { page: page + 1, pages: pages.length })}</Context>,
    turnTo(t("Previous page"), page - 1),
    turnTo(t("Next page"), page + 1),
    answer ? <Text bold>{describeAnswer(answer, t)}</Text> : controls,
  ]);
  return {
    title: t("The full request"),
    card: kernel.renderer.card(withProblem(form, values, problem), { budget: DIALOG_BYTES, locale: t.locale }),
  };
}

/** The same, for a channel without dialogs. */
export async function postFullContent(
  kernel: Kernel,
  tx: Transaction,
  request: RequestRow,
  to: Conversation,
): Promise<Verdict> {
  const t = wordsFor(to);
  for (const page of pagesOf(plainTextOf(currentSpec(inWordsOf(t, request), t).card), MESSAGE_LENGTH))
    if (page.trim()) await queueNotice(kernel, tx, to, page);
  return { outcome: "accepted" };
}
