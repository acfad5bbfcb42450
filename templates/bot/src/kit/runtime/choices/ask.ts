import type { Conversation } from "../../model.ts";
import { type CardNode, plainTextOf } from "../../renderer/index.ts";
import * as choices from "../../store/choices.ts";
import type { ChoiceRequest } from "../../store/documents.ts";
import type { ChoiceRow, ClaimedRun } from "../../store/tables.ts";
import { record } from "../audit.ts";
import { capabilitiesOf } from "../channels.ts";
import { bindControls } from "../controls.ts";
import { millisecondsOf } from "../duration.ts";
import type { Effect, Kernel } from "../kernel.ts";
import { queuePost } from "../outbox/queue.ts";
import { codeOf } from "./by-text.ts";
import { cardOf } from "./card.tsx";
import { nextDeadline, subjectOf } from "./endings.ts";
import { withLink } from "./link.ts";
import { relist } from "./listings.ts";
import { type ChoiceOptions, includesValue, valuesOf } from "./question.ts";
import { ruleFor } from "./rule.ts";

const SHORTEST_REMINDER_MS = 60_000;

/** Turns a card and its options into the request that is stored. Throws on anything that could not work. */
export function requestFor(
  run: ClaimedRun,
  id: string,
  where: Conversation,
  tree: CardNode,
  options: ChoiceOptions,
): ChoiceRequest {
  const { name, oneOf, remindEvery } = options;
  const { card, buttons, fields } = bindControls(tree, id, { isQuestion: true });
  const values = valuesOf({ buttons });
  if (values.length === 0)
    throw new Error(`The card of "${name}" needs a <Button> with neither \`url\` nor \`onClick\`.`);
  if (oneOf && !values.every((value) => includesValue(oneOf, value))) {
    throw new Error(`The card of "${name}" has a button whose value is not in \`oneOf\`.`);
  }
  const remindEveryMs = remindEvery && Math.max(millisecondsOf(remindEvery), SHORTEST_REMINDER_MS);
  const { requester, conversation } = run.launch;
  const origin = conversation.id === where.id ? undefined : conversation;
  const rule = ruleFor(options, requester, buttons);
  return { flow: run.flow, name, card, buttons, fields, rule, requester, where, origin, remindEveryMs };
}

/** The choice, its audit entry and its card are committed together. */
export function ask(kernel: Kernel, runId: string, id: string, request: ChoiceRequest, options: ChoiceOptions): Effect {
  const now = kernel.now();
  const expires_at = now + millisecondsOf(options.expiresIn ?? "7d");
  const choice: ChoiceRow = {
    id,
    run_id: runId,
    conversation: request.where.id,
    origin: (request.origin ?? request.where).id,
    code: capabilitiesOf(request.where).cards ? null : codeOf(id),
    request: withLink(kernel, id, request),
    votes: [],
    answer: null,
    due_at: nextDeadline({ request, expires_at }, now),
    created_at: now,
    expires_at,
    settled_at: null,
  };
  const card = cardOf(choice);
  const { flow, name, rule, requester } = request;
  const detail = {
    flow,
    name,
    text: plainTextOf(request.card),
    expiresAt: new Date(expires_at).toISOString(),
    ...rule,
  };
  return async (tx) => {
    await choices.add(tx, choice);
    await relist(tx, undefined, choice);
    await record(kernel, tx, "asked", subjectOf(choice), requester, detail);
    await queuePost(kernel, tx, request.where, { run: runId, ...card });
  };
}
