import { bindControls } from "../cards/buttons.ts";
import { isField } from "../cards/fields.ts";
import { type CardNode, findAll } from "../cards/tree.ts";
import { record } from "../kernel/audit.ts";
import type { Effect, Kernel } from "../kernel/kernel.ts";
import { localeOf } from "../kernel/locales.ts";
import { capabilitiesOf } from "../messaging/channels.ts";
import { queuePost } from "../messaging/outbox.ts";
import type { Conversation } from "../people/person.ts";
import type { RequestSpec } from "../store/documents.ts";
import * as requests from "../store/requests.ts";
import type { ClaimedRun, RequestRow } from "../store/tables.ts";
import { storedWhole } from "../support/json.ts";
import { millisecondsOf } from "../support/time.ts";
import { codeOf } from "./by-text.ts";
import { cardOf } from "./card.tsx";
import { nextDeadline, subjectOf, tellWhoHasIt } from "./endings.ts";
import { checkFiles, keepFilesOf } from "./files.ts";
import { relist } from "./listings.ts";
import { needsRoster } from "./roster.ts";
import { startRouting } from "./routing.ts";
import { ruleFor } from "./rule.ts";
import { askedDetailOf } from "./shown.ts";
import { includesValue, type RequestOptions, valuesOf } from "./terms.ts";

const SHORTEST_REMINDER_MS = 60_000;

/** Turns a card and its options into the request that is stored. Throws on anything that could not work. */
export function specFor(
  run: ClaimedRun,
  id: string,
  where: Conversation,
  tree: CardNode,
  options: RequestOptions,
): RequestSpec {
  const { name, oneOf, remindEvery } = options;
  const { card, buttons, fields } = bindControls(tree, id, { isRequest: true });
  const values = valuesOf({ buttons });
  if (values.length === 0)
    throw new Error(`The card of "${name}" needs a <Button> with neither \`url\` nor \`onClick\`.`);
  if (oneOf && !values.every((value) => includesValue(oneOf, value))) {
    throw new Error(`The card of "${name}" has a button whose value is not in \`oneOf\`.`);
  }
  if (fields.some(({ kind }) => kind === "password")) {
    throw new Error(`The card of "${name}" asks for a password, but answers are stored and shown. Use a dialog.`);
  }
  const remindEveryMs = remindEvery && Math.max(millisecondsOf(remindEvery), SHORTEST_REMINDER_MS);
  if (where.isNowhere && !options.askIn)
    throw new Error(`This run has no conversation to ask "${name}" in. Use \`askIn: "each"\`.`);
  const { requester, conversation } = run.launch;
  const caller = run.launch.caller && { name: run.launch.caller.name, label: run.launch.caller.label };
  const origin = conversation.id === where.id ? undefined : conversation;
  const rule = ruleFor(options, requester, buttons);
  if (needsRoster(rule) && where.channel !== "msteams")
    throw new Error(`"${name}" looks people up or reaches them in their own chats, which works only in Teams.`);
  const about = options.about === undefined ? undefined : storedWhole(options.about, `The \`about\` of "${name}"`);
  const batch = options.batch || undefined;
  if (batch && findAll(card, isField).some(({ props }) => props.required || props.value !== undefined)) {
    throw new Error(`"${name}" has \`batch\`, which leaves fields empty, so none may be required or have a value.`);
  }
  return {
    flow: run.flow,
    name,
    about,
    card,
    phrases: options.phrases,
    buttons,
    fields,
    rule,
    requester,
    caller,
    where,
    origin,
    remindEveryMs,
    batch,
    files: checkFiles(name, where, options.files),
    startedBy: run.launch.startedBy,
  };
}

/** The request, its audit entry and its card are committed together. */
export function ask(kernel: Kernel, runId: string, id: string, spec: RequestSpec, options: RequestOptions): Effect {
  const now = kernel.now();
  const expires_at = now + millisecondsOf(options.expiresIn ?? "7d");
  const link = kernel.hooks.linkTo?.(id, spec);
  const request: RequestRow = {
    id,
    run_id: runId,
    conversation: spec.where.id,
    origin: (spec.origin ?? spec.where).id,
    code: capabilitiesOf(spec.where).cards ? null : codeOf(id),
    spec: link ? { ...spec, link } : spec,
    roster: null,
    votes: [],
    answer: null,
    due_at: nextDeadline({ spec, expires_at }, now),
    created_at: now,
    expires_at,
    settled_at: null,
  };
  let card = cardOf(kernel, request);
  const detail = { ...askedDetailOf(request), about: spec.about, files: spec.files, caller: spec.caller?.name };
  return async (tx) => {
    // In someone's own chat, the language is theirs and not the requester's.
    const locale = spec.where.member && (await localeOf(tx, spec.where.member));
    if (locale && locale !== request.spec.where.locale) {
      request.spec = { ...request.spec, where: { ...spec.where, locale } };
      card = cardOf(kernel, request);
    }
    await requests.add(tx, request);
    await relist(tx, undefined, request);
    await record(kernel, tx, "asked", subjectOf(request), spec.requester, detail);
    if (spec.files) await keepFilesOf(tx, request);
    if (needsRoster(spec.rule)) return startRouting(kernel, tx, request);
    await queuePost(kernel, tx, spec.where, { run: runId, ...card });
    if (spec.origin) await tellWhoHasIt(kernel, tx, request);
  };
}
