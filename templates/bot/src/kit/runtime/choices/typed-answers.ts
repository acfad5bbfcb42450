import * as choices from "../../store/choices.ts";
import type { Transaction } from "../../store/index.ts";
import { capabilitiesOf } from "../channels.ts";
import { FULL_CONTENT } from "../controls.ts";
import { postFullContent } from "../dialogs/full-content.tsx";
import type { Incoming } from "../inbox/incoming.ts";
import type { Kernel } from "../kernel.ts";
import { isAt } from "../places.ts";
import { quote } from "../quote.ts";
import { asClick, parseTypedAnswer } from "./by-text.ts";
import { decide, type Verdict } from "./decide.ts";

/** Returns undefined unless the message answers a question that was offered here as text. */
export async function receiveTypedAnswer(
  kernel: Kernel,
  tx: Transaction,
  message: Incoming<"message">,
): Promise<Verdict | undefined> {
  const { conversation, from: by } = message;
  const typed = capabilitiesOf(conversation).cards ? undefined : parseTypedAnswer(message.detail.textWithoutMentions);
  if (!typed) return undefined;
  for (const { id } of await choices.withCode(tx, { code: typed.code })) {
    const choice = await choices.lock(tx, id);
    if (!choice || !isAt(choice.request.where, "", conversation, by)) continue;
    const { key = "", values, unread } = asClick(choice.request, typed);
    if (key === FULL_CONTENT.key) return postFullContent(kernel, tx, choice, conversation);
    // A line such as "but only half" must not be dropped from a consent.
    const problems = unread.slice(0, 1).map((line) => `The line ${quote(line)} is not one of the fields.`);
    return decide(kernel, tx, choice, { by, key, values, problems, via: "text" });
  }
  return undefined;
}
