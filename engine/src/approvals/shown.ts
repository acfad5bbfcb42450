import type { ChartProps, ImageProps } from "../cards/components.ts";
import { isField } from "../cards/fields.ts";
import { captionIn, translated } from "../cards/phrases.ts";
import { plainTextOf, textOf } from "../cards/text.ts";
import { type CardNode, findAll, isParent } from "../cards/tree.ts";
import type { Words } from "../languages/index.ts";
import type { AuditRow, RequestRow } from "../store/tables.ts";
import type { Json } from "../support/json.ts";
import { quote } from "../support/text.ts";

/** The audit trail's `asked` entry: all that the card shows, who may answer, and until when. */
export function askedDetailOf({ spec, expires_at }: Pick<RequestRow, "spec" | "expires_at">): AuditRow["detail"] {
  const { flow, name, card, buttons, rule } = spec;
  const leaves = findAll(card, (node) => !isParent(node));
  const form = leaves.filter(isField).map(({ props }) => props as Json);
  return {
    flow,
    name,
    text: [plainTextOf(card), ...leaves.map(beyondText)].filter(Boolean).join("\n\n"),
    buttons: buttons.map(({ title }) => title),
    form: form.length > 0 ? form : undefined,
    expiresAt: new Date(expires_at).toISOString(),
    ...rule,
  };
}

/** What a piece of a card shows, or leads to, that its plain text leaves out. */
function beyondText(node: CardNode): string | undefined {
  switch (node.type) {
    case "raw":
      return JSON.stringify(node.props.element);
    case "button":
      return node.props.url ? `${textOf(node)}: ${node.props.url}` : undefined;
    case "image":
      return `Image: ${(node.props as ImageProps).url}`;
    case "chart": {
      const { xAxisTitle, yAxisTitle } = node.props as ChartProps;
      return [xAxisTitle, yAxisTitle].filter(Boolean).join(" / ");
    }
    default:
      return undefined;
  }
}

/** A request as someone reads it. It is for showing only: what is stored stays in English. */
export function inWordsOf(t: Words, request: RequestRow): RequestRow {
  const { spec, votes, answer } = request;
  if (!spec.phrases) return request;
  const titled = <Item extends { title: string }>(item: Item) => ({ ...item, title: captionIn(t, item.title) });
  return {
    ...request,
    spec: {
      ...spec,
      phrases: undefined,
      card: translated(spec.card, spec.phrases, t),
      buttons: spec.buttons.map(titled),
      fields: spec.fields.map((field) => ({ ...field, label: captionIn(t, field.label) })),
    },
    votes: votes.map(titled),
    answer: answer?.status === "answered" ? { ...titled(answer), votes: answer.votes.map(titled) } : answer,
  };
}

/** All that is told of a card to those who cannot see it, such as a requester whose card went elsewhere. */
export const firstLineOf = (card: CardNode): string => quote(plainTextOf(card).trim().split("\n", 1)[0] ?? "");
