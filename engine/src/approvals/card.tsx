import { buttonId, FULL_CONTENT, HAND_ON, withoutControls } from "../cards/buttons.ts";
import { Button, Context, Field, Fields, Markdown, Text } from "../cards/components.ts";
import type { FieldSpec } from "../cards/fields.ts";
import { plainTextOf } from "../cards/text.ts";
import type { CardNode, Content } from "../cards/tree.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { capabilitiesOf } from "../messaging/channels.ts";
import { renderFor } from "../messaging/compose.ts";
import type { Outgoing } from "../messaging/outbox.ts";
import type { Conversation } from "../people/person.ts";
import type { Answer, RequestSpec, Vote } from "../store/documents.ts";
import type { RequestRow } from "../store/tables.ts";
import { instructionsFor } from "./by-text.ts";
import { bindingOf, countedVotes, currentSpec, isComment, shownValue } from "./quorum.tsx";
import { actingFor, whoMayAnswer } from "./roster.ts";
import { listNames } from "./rule.ts";

const TALLY_BYTES = 3000;

/** The card as it should look now. It is drawn from the stored request alone, so it cannot contradict it. */
export function cardOf(kernel: Kernel, request: RequestRow): Outgoing {
  const { id, votes, answer, code, expires_at } = request;
  const spec = answer ? request.spec : currentSpec(request);
  const { where, requester, fields, rule } = spec;
  // Text and not a button, so that a settled card has none.
  const link = spec.link && <Markdown>{`[${spec.link.title}](${spec.link.url})`}</Markdown>;
  const caller = spec.caller && <Context>{`Sent by ${spec.caller.label}.`}</Context>;
  if (answer) {
    const footer = [ending(spec, answer), caller, link];
    return { id, body: renderFor(kernel, where, withoutControls(spec.card), { footer }) };
  }

  const isCut = code !== null && !kernel.renderer.fitsMessage(plainTextOf(spec.card));
  const footer = [
    rule.needed > 1 && <Text>{tally(request)}</Text>,
    isCut && <Text>{`To read the rest, reply: ${FULL_CONTENT.title} ${code}`}</Text>,
    code !== null && instructionsFor(request, code).map((lines) => <Text>{lines}</Text>),
    <Context>{`Open to ${whoMayAnswer(request)} until ${timeOf(new Date(expires_at).toISOString())}.`}</Context>,
    caller,
    link,
  ];
  // A card that fits now must still fit with its tally, or a vote could not be stored.
  const reserve = rule.needed > 1 && votes.length === 0 ? TALLY_BYTES : 0;
  const whenShortened = kernel.renderer.sideAction(FULL_CONTENT.title, {
    id: buttonId(id, FULL_CONTENT.key),
    opensDialog: capabilitiesOf(where).dialogs,
  });
  const buttons = spec.buttons.filter((button) => button.action);
  return {
    id,
    isRequest: true,
    body: renderFor(kernel, where, withHandOn(id, spec), { footer, reserve, whenShortened }),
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

function withHandOn(id: string, { card, rule, where }: RequestSpec): CardNode {
  if (!rule.handOn || !capabilitiesOf(where).dialogs) return card;
  // `rejects` keeps the client from demanding the form first.
  const button = (
    <Button onClick={{ id: buttonId(id, HAND_ON.key), opensDialog: true }} rejects>
      {HAND_ON.title}
    </Button>
  );
  return { ...card, children: [...card.children, button as CardNode] };
}

/** How a request ended, in one sentence. */
export function describeAnswer(answer: Answer): string {
  switch (answer.status) {
    case "answered":
      return `${namesOf(answer.votes.filter((vote) => vote.title === answer.title))} chose “${answer.title}”.`;
    case "expired":
      return "It expired without an answer.";
    case "cancelled":
      return `It was cancelled${answer.by?.name ? ` by ${answer.by.name}` : ""}${answer.reason ? `: ${answer.reason}` : ""}.`;
    case "undeliverable":
      return `It could not be delivered: ${answer.reason}.`;
  }
}

function ending(spec: RequestSpec, answer: Answer): Content {
  const headline = <Text bold>{describeAnswer(answer)}</Text>;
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
    ...enteredIn({ fields: spec.fields.filter(isShared) }, answer),
    ...votes.flatMap((vote) =>
      enteredIn({ fields: own }, vote).map(({ label, text }) => ({
        label: votes.length > 1 ? `${label} (${vote.by.name})` : label,
        text,
      })),
    ),
  ].map(({ label, text }) => <Field label={label}>{text}</Field>);
  return [headline, entered.length > 0 && <Fields>{entered}</Fields>, <Context>{timeOf(answer.at)}</Context>];
}

/** What a voter filled in, as people should read it. */
export function enteredIn({ fields }: Pick<RequestSpec, "fields">, vote: Vote): { label: string; text: string }[] {
  return fields.flatMap((field) => {
    const text = shownValue(field, vote.fields);
    return text === undefined ? [] : { label: field.label, text };
  });
}

function tally(request: RequestRow): string {
  const { rule, buttons } = request.spec;
  const votes = countedVotes(request);
  const binding = bindingOf(request);
  const veto = buttons.find((button) => button.rejects);
  return [
    `${votes.length} of ${rule.needed} agreed${votes.length > 0 ? `: ${namesOf(votes)}` : ""}.`,
    binding && `${namesOf([binding.first])} filled in the values shown.`,
    veto && `One “${veto.title}” ends the request.`,
  ]
    .filter(Boolean)
    .join(" ");
}

const namesOf = (votes: Vote[]) =>
  listNames(
    votes.map((vote) => actingFor(vote.by, vote.onBehalfOf)),
    "and",
  ) || "Someone";
const timeOf = (iso: string) => `${iso.slice(0, 10)} ${iso.slice(11, 16)} UTC`;
