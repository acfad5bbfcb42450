import { opensDialog } from "../../renderer/card/button.ts";
import { Context, Field, Fields, Markdown, Text } from "../../renderer/components.ts";
import { type Content, LIMITS, plainTextOf, withoutControls } from "../../renderer/index.ts";
import { fitsMessage } from "../../renderer/message.ts";
import type { Answer, ChoiceRequest, Vote } from "../../store/documents.ts";
import type { ChoiceRow } from "../../store/tables.ts";
import { capabilitiesOf } from "../channels.ts";
import { buttonId, FULL_CONTENT } from "../controls.ts";
import { renderFor } from "../outbox/compose.ts";
import type { Outgoing } from "../outbox/queue.ts";
import { instructionsFor } from "./by-text.ts";
import { describeApprovers, listNames } from "./rule.ts";

const TALLY_BYTES = 3000;

/** The card as it should look now. It is drawn from the stored choice alone, so it cannot contradict it. */
export function cardOf(choice: ChoiceRow): Outgoing {
  const { id, request, votes, answer, code, expires_at } = choice;
  const { where, requester, fields, rule } = request;
  // Text and not a button, so that a settled card has none.
  const link = request.link && <Markdown>{`[${request.link.title}](${request.link.url})`}</Markdown>;
  if (answer) {
    return { id, body: renderFor(where, withoutControls(request.card), { footer: [ending(request, answer), link] }) };
  }

  const isCut = code !== null && !fitsMessage(plainTextOf(request.card));
  const footer = [
    rule.needed > 1 && <Text>{tally(request, votes)}</Text>,
    isCut && <Text>{`To read the rest, reply: ${FULL_CONTENT.title} ${code}`}</Text>,
    code !== null && instructionsFor(request, code).map((lines) => <Text>{lines}</Text>),
    <Context>{`Open to ${describeApprovers(request)} until ${timeOf(new Date(expires_at).toISOString())}.`}</Context>,
    link,
  ];
  // A card that fits now must still fit with its tally, or a vote could not be stored.
  const budget = LIMITS.cardBytes - (rule.needed > 1 && votes.length === 0 ? TALLY_BYTES : 0);
  const buttons = request.buttons.filter((button) => button.action);
  return {
    id,
    body: renderFor(where, request.card, { footer, budget, whenShortened: showAll(choice) }),
    controls: buttons.length > 0 ? { buttons, fields, requester } : undefined,
  };
}

function showAll({ id, request }: ChoiceRow) {
  const data = { ckActionId: buttonId(id, FULL_CONTENT.key) };
  const opening = capabilitiesOf(request.where).dialogs ? opensDialog(data) : { data, associatedInputs: "none" };
  return { type: "Action.Submit", title: FULL_CONTENT.title, ...opening };
}

/** How a question ended, in one sentence. */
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

function ending(request: ChoiceRequest, answer: Answer): Content {
  const headline = <Text bold>{describeAnswer(answer)}</Text>;
  if (answer.status !== "answered") return headline;
  const entered = answer.votes.flatMap((vote) =>
    enteredIn(request, vote).map(({ label, text }) => (
      <Field label={answer.votes.length > 1 ? `${label} (${vote.by.name})` : label}>{text}</Field>
    )),
  );
  return [headline, entered.length > 0 && <Fields>{entered}</Fields>, <Context>{timeOf(answer.at)}</Context>];
}

/** What a voter filled in, as people should read it. */
export function enteredIn({ fields }: ChoiceRequest, vote: Vote): { label: string; text: string }[] {
  return fields.flatMap(({ name, label, options }) => {
    if (!Object.hasOwn(vote.fields, name)) return [];
    const shown = [vote.fields[name]]
      .flat()
      .map((value) => options?.find((o) => o.value === value)?.label ?? show(value));
    return { label, text: shown.join(", ") };
  });
}

function tally({ rule, buttons }: ChoiceRequest, votes: Vote[]): string {
  const soFar = `${votes.length} of ${rule.needed} agreed${votes.length > 0 ? `: ${namesOf(votes)}` : ""}.`;
  const veto = buttons.find((button) => button.rejects);
  return veto ? `${soFar} One “${veto.title}” ends the request.` : soFar;
}

const show = (value: unknown) => (typeof value === "boolean" ? (value ? "Yes" : "No") : String(value));
const namesOf = (votes: Vote[]) =>
  listNames(
    votes.map((vote) => vote.by),
    "and",
  ) || "Someone";
const timeOf = (iso: string) => `${iso.slice(0, 10)} ${iso.slice(11, 16)} UTC`;
