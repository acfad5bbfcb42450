import { buttonId, FULL_CONTENT, withoutControls } from "../cards/buttons.ts";
import { Context, Field, Fields, Markdown, Text } from "../cards/components.ts";
import { plainTextOf } from "../cards/text.ts";
import type { Content } from "../cards/tree.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { capabilitiesOf } from "../messaging/channels.ts";
import { renderFor } from "../messaging/compose.ts";
import type { Outgoing } from "../messaging/outbox.ts";
import type { Answer, RequestSpec, Vote } from "../store/documents.ts";
import type { RequestRow } from "../store/tables.ts";
import { instructionsFor } from "./by-text.ts";
import { describeApprovers, listNames } from "./rule.ts";

const TALLY_BYTES = 3000;

/** The card as it should look now. It is drawn from the stored request alone, so it cannot contradict it. */
export function cardOf(kernel: Kernel, request: RequestRow): Outgoing {
  const { id, spec, votes, answer, code, expires_at } = request;
  const { where, requester, fields, rule } = spec;
  // Text and not a button, so that a settled card has none.
  const link = spec.link && <Markdown>{`[${spec.link.title}](${spec.link.url})`}</Markdown>;
  if (answer) {
    return { id, body: renderFor(kernel, where, withoutControls(spec.card), { footer: [ending(spec, answer), link] }) };
  }

  const isCut = code !== null && !kernel.renderer.fitsMessage(plainTextOf(spec.card));
  const footer = [
    rule.needed > 1 && <Text>{tally(spec, votes)}</Text>,
    isCut && <Text>{`To read the rest, reply: ${FULL_CONTENT.title} ${code}`}</Text>,
    code !== null && instructionsFor(spec, code).map((lines) => <Text>{lines}</Text>),
    <Context>{`Open to ${describeApprovers(spec)} until ${timeOf(new Date(expires_at).toISOString())}.`}</Context>,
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
    body: renderFor(kernel, where, spec.card, { footer, reserve, whenShortened }),
    controls: buttons.length > 0 ? { buttons, fields, requester } : undefined,
  };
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
  const entered = answer.votes.flatMap((vote) =>
    enteredIn(spec, vote).map(({ label, text }) => (
      <Field label={answer.votes.length > 1 ? `${label} (${vote.by.name})` : label}>{text}</Field>
    )),
  );
  return [headline, entered.length > 0 && <Fields>{entered}</Fields>, <Context>{timeOf(answer.at)}</Context>];
}

/** What a voter filled in, as people should read it. */
export function enteredIn({ fields }: RequestSpec, vote: Vote): { label: string; text: string }[] {
  return fields.flatMap(({ name, label, options }) => {
    if (!Object.hasOwn(vote.fields, name)) return [];
    const shown = [vote.fields[name]]
      .flat()
      .map((value) => options?.find((o) => o.value === value)?.label ?? show(value));
    return { label, text: shown.join(", ") };
  });
}

function tally({ rule, buttons }: RequestSpec, votes: Vote[]): string {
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
