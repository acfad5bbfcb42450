import { buttonId, FULL_CONTENT, HAND_ON, withoutControls } from "../cards/buttons.ts";
import { Button, Context, Field, Fields, Markdown, Text } from "../cards/components.ts";
import type { FieldSpec } from "../cards/fields.ts";
import { captionIn } from "../cards/phrases.ts";
import type { OutboundMessage } from "../cards/renderer.ts";
import { plainTextOf } from "../cards/text.ts";
import { withTime } from "../cards/time.ts";
import type { CardNode, Content } from "../cards/tree.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { english, explained, type Words, wordsFor } from "../languages/index.ts";
import { capabilitiesOf } from "../messaging/channels.ts";
import { renderFor } from "../messaging/compose.ts";
import type { Outgoing } from "../messaging/outbox.ts";
import { linkToMessage } from "../people/address.ts";
import { type Conversation, type Person, samePerson } from "../people/person.ts";
import type { Answer, RequestSpec, Vote } from "../store/documents.ts";
import type { RequestRow } from "../store/tables.ts";
import { clip } from "../support/text.ts";
import { instructionsFor } from "./by-text.ts";
import { fileKey } from "./files.ts";
import { bindingOf, countedVotes, currentSpec, isComment, shownValue } from "./quorum.tsx";
import { actingFor, approversOf, everyoneAsked, hasOwnCard, isAwaited, whoMayAnswer } from "./roster.ts";
import { listNames } from "./rule.ts";
import { inWordsOf } from "./shown.ts";

const TALLY_BYTES = 3000;
const MENTION_BYTES = 500;
const MOST_MENTIONS = 10;

/** The card as it should look now. It is drawn from the stored request alone, so it cannot contradict it. */
export function cardOf(kernel: Kernel, stored: RequestRow): Outgoing {
  const t = wordsFor(stored.spec.where);
  const request = inWordsOf(t, stored);
  const { id, votes, answer, code, expires_at } = request;

  const spec = answer ? request.spec : currentSpec(request, t);
  const { where, requester, fields, rule } = spec;
  // Text and not a button, so that a settled card has none.
  const link = spec.link && <Markdown>{`[${captionIn(t, spec.link.title)}](${spec.link.url})`}</Markdown>;
  const caller = <Context>{whoAsked(spec, t)}</Context>;
  if (answer) {
    const footer = [
      ending(request, answer, t),
      spec.files && <Context>{t("Files: {names}", { names: spec.files.map(({ name }) => name).join(", ") })}</Context>,
      caller,
      link,
    ];
    return { id, body: renderFor(kernel, where, withoutControls(spec.card), { footer }) };
  }

  const isCut = code !== null && !kernel.renderer.fitsMessage(plainTextOf(spec.card));
  const footer = [
    rule.needed > 1 && <Text>{tally(request, t)}</Text>,
    isCut && <Text>{t("To read the rest, reply: {reply}", { reply: `${t("Show all")} ${code}` })}</Text>,
    code !== null && instructionsFor(request, code, t).map((lines) => <Text>{lines}</Text>),
    <Context>
      {withTime(expires_at, where, (time) =>
        t("Open to {approvers} until {time}.", { approvers: whoMayAnswer(request, t), time }),
      )}
    </Context>,
    caller,
    link,
  ];
  // A card that fits now must still fit with its tally, or a vote could not be stored.
  const mentioned = toMention(request, where);
  const reserve = (rule.needed > 1 && votes.length === 0 ? TALLY_BYTES : 0) + mentioned.length * MENTION_BYTES;
  const whenShortened = kernel.renderer.sideAction(t("Show all"), {
    id: buttonId(id, FULL_CONTENT.key),
    opensDialog: capabilitiesOf(where).dialogs,
  });
  const buttons = spec.buttons.filter((button) => button.action);
  const body = renderFor(kernel, where, withOwnButtons(id, spec), { footer, reserve, whenShortened });
  if (mentioned.length > 0) kernel.renderer.mention(body, mentioned, { notifies: true });
  return {
    id,
    isRequest: true,
    body,
    controls: buttons.length > 0 ? { buttons, fields, requester } : undefined,
  };
}

/** One of the request's cards, as the conversation that holds it should see it. */
export function cardIn(
  kernel: Kernel,
  request: RequestRow,
  { id, where }: { id: string; where: Conversation },
): Outgoing {
  if (id === request.id) return cardOf(kernel, request);
  return { ...cardOf(kernel, { ...request, spec: { ...request.spec, where } }), id };
}

function withOwnButtons(id: string, { card, rule, where, files = [] }: RequestSpec): CardNode {
  const t = wordsFor(where);
  // `rejects` keeps the client from demanding the form first.
  const buttons = files.map(({ name }, index) => (
    <Button onClick={{ id: buttonId(id, fileKey(index)) }} rejects>
      {t("Open {file}", { file: name })}
    </Button>
  ));
  if (rule.handOn && capabilitiesOf(where).dialogs) {
    buttons.push(
      <Button onClick={{ id: buttonId(id, HAND_ON.key), opensDialog: true }} rejects>
        {t("Hand on")}
      </Button>,
    );
  }
  return buttons.length > 0 ? { ...card, children: [...card.children, ...buttons] } : card;
}

/** It comes from how the run began, so nothing on a flow's own card can change it. */
function whoAsked({ requester, startedBy, caller, flow }: RequestSpec, t: Words): string {
  const name = requester && clip(requester.name || t("someone"), 60);
  if (caller)
    return name
      ? t("Sent by {caller}, for {name}.", { caller: caller.label, name })
      : t("Sent by {caller}.", { caller: caller.label });
  if (!name) return t("Asked by the “{flow}” flow.", { flow });
  return startedBy
    ? t("Asked by {sender}, for {name}.", { sender: clip(startedBy.name || t("someone"), 60), name })
    : t("Asked by {name}.", { name });
}

/** In a channel or group chat, only a mention alerts someone. Those who have a card of their own need none. */
function toMention(request: RequestRow, where: Conversation): Person[] {
  if (where.type === "personal" || !capabilitiesOf(where).mentions) return [];
  const { requester } = request.spec;
  return approversOf(request)
    .filter((one) => isAwaited(request, one) && !hasOwnCard(request, one) && !(requester && samePerson(one, requester)))
    .slice(0, MOST_MENTIONS)
    .map(({ id, aadObjectId, name }) => ({
      id: id ?? aadObjectId ?? "",
      name: clip(name || wordsFor(where)("Approver"), 60),
    }));
}

/** A reminder leads to its card: by a link, or in a personal chat, which has none, by quoting it. */
export function reminderOf(
  kernel: Kernel,
  request: RequestRow,
  where: Conversation,
  text: string,
  activityId?: string | null,
): OutboundMessage {
  if (!activityId || where.channel !== "msteams" || where.surface) return kernel.renderer.message(text);
  const url = linkToMessage(where, activityId);
  const message = kernel.renderer.message(
    <Markdown>
      <Text>{text}</Text>
      {url && ` [${wordsFor(where)("Go to the card")}](${url})`}
    </Markdown>,
  );
  if (!url) kernel.renderer.quote(message, activityId);
  const mentioned = toMention(request, where);
  if (mentioned.length > 0) kernel.renderer.mention(message, mentioned, { notifies: true });
  return message;
}

/** How a request ended, in one sentence. */
export function describeAnswer(answer: Answer, t: Words = english): string {
  switch (answer.status) {
    case "answered": {
      const votes = answer.votes.filter((vote) => vote.title === answer.title);
      return t("{names} chose “{title}”.", { names: namesOf(votes, t), title: answer.title });
    }
    case "expired":
      return t("It expired without an answer.");
    case "cancelled": {
      const name = answer.by?.name;
      if (!answer.reason) return name ? t("It was cancelled by {name}.", { name }) : t("It was cancelled.");
      const reason = explained(t, answer.reason);
      return name
        ? t("It was cancelled by {name}: {reason}.", { name, reason })
        : t("It was cancelled: {reason}.", { reason });
    }
    case "undeliverable":
      return t("It could not be delivered: {reason}.", { reason: explained(t, answer.reason) });
  }
}

function ending(request: Answered, answer: Answer, t: Words): Content {
  const { spec } = request;
  const headline = <Text bold>{describeAnswer(answer, t)}</Text>;
  if (answer.status !== "answered") return headline;
  const { votes } = answer;
  // What all agreed to is shown once, and the rest beside the name of whoever wrote it.
  const isShared = (field: FieldSpec) =>
    votes.length > 1 &&
    !isComment(field) &&
    Object.hasOwn(answer.fields, field.name) &&
    votes.every((vote) => shownValue(field, vote.fields) === shownValue(field, answer.fields));
  const own = spec.fields.filter((field) => !isShared(field));
  const entered = [
    ...enteredIn(request, answer, t, spec.fields.filter(isShared)),
    ...votes.flatMap((vote) =>
      enteredIn(request, vote, t, own).map(({ label, text }) => ({
        label: votes.length > 1 ? `${label} (${vote.by.name})` : label,
        text,
      })),
    ),
  ].map(({ label, text }) => <Field label={label}>{text}</Field>);
  return [
    headline,
    entered.length > 0 && <Fields>{entered}</Fields>,
    <Context>{withTime(Date.parse(answer.at), spec.where)}</Context>,
  ];
}

type Answered = Pick<RequestRow, "spec" | "roster" | "votes">;

/** What a voter filled in, as people should read it. */
export function enteredIn(
  request: Answered,
  vote: Vote,
  t: Words = english,
  fields = request.spec.fields,
): { label: string; text: string }[] {
  return fields.flatMap((field) => {
    const isOfPeople = field.kind === "person" || field.kind === "people";
    const text = shownValue(isOfPeople ? { ...field, options: namesKnownTo(request) } : field, vote.fields, t);
    return text === undefined ? [] : { label: field.label, text };
  });
}

/** A picker sends only object ids, and a card is drawn where nothing can be looked up. Teams' own names come first. */
function namesKnownTo(request: Answered): FieldSpec["options"] {
  const { votes, spec } = request;
  const people = [...votes.map(({ by }) => by), spec.startedBy, spec.requester, ...everyoneAsked(request)];
  return people.flatMap((person) =>
    person?.name && person.aadObjectId ? { label: clip(person.name, 60), value: person.aadObjectId.toLowerCase() } : [],
  );
}

function tally(request: RequestRow, t: Words): string {
  const { rule, buttons } = request.spec;
  const votes = countedVotes(request);
  const binding = bindingOf(request);
  const veto = buttons.find((button) => button.rejects);
  return [
    votes.length > 0
      ? t("{votes} of {needed} agreed: {names}.", {
          votes: votes.length,
          needed: rule.needed,
          names: namesOf(votes, t),
        })
      : t("0 of {needed} agreed.", { needed: rule.needed }),
    binding && t("{name} filled in the values shown.", { name: namesOf([binding.first], t) }),
    veto && t("One “{title}” ends the request.", { title: veto.title }),
  ]
    .filter(Boolean)
    .join(" ");
}

const namesOf = (votes: Vote[], t: Words) =>
  listNames(
    votes.map((vote) => actingFor(vote.by, vote.onBehalfOf, t)),
    "and",
    t,
  ) || t("Someone");
