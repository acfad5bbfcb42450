import { type FieldValue, wireIdOf, wireValueOf } from "../cards/fields.ts";
import type { Wire } from "./connector.ts";

export const cardOf = (activity: Wire): Wire | undefined =>
  activity.attachments?.find((attachment: Wire) => attachment.contentType.endsWith(".adaptive"))?.content;

function* objectsIn(value: unknown): Generator<Wire> {
  if (typeof value !== "object" || value === null) return;
  yield value;
  for (const inner of Object.values(value)) yield* objectsIn(inner);
}

/** A client shows a time in its reader's zone. A test reads it in UTC, wherever it runs. */
const inUtc = (text: string) =>
  text.replace(/^\{\{DATE\((.{10})T(.{5}):..Z, SHORT\)\}\} \{\{TIME\(.{20}\)\}\}$/, "$1 $2 UTC");

export function textIn(body: unknown): string {
  const lineOf = (element: Wire): string | [] => {
    if (element.type === "RichTextBlock") return element.inlines.map((run: Wire) => inUtc(run.text ?? run)).join("");
    return element.type === "TextBlock" ? element.text : [];
  };
  return [...objectsIn(body)].flatMap(lineOf).join("\n");
}

/** As a client sends them: prefilled values too, everything as text, and empty inputs left out. */
function inputsOf(card: Wire, fields: Record<string, FieldValue>): Wire {
  const inputs = [...objectsIn(card.body)].filter((element) => String(element.type).startsWith("Input."));
  const values = new Map<string, string>(
    inputs.flatMap(({ id, value }) => (value === undefined ? [] : [[id, String(value)]])),
  );
  for (const [name, value] of Object.entries(fields)) {
    values.set(wireIdOf(name), wireValueOf(Array.isArray(value) ? "multiselect" : undefined, value));
  }
  return Object.fromEntries(values);
}

export const buttonsOf = (card?: Wire): string[] => (card?.actions ?? []).map((action: Wire) => action.title);

/** What a click on this button submits. */
export function submissionOf(card: Wire | undefined, title: string, fields: Record<string, FieldValue> = {}): Wire {
  const button = card?.actions?.find((action: Wire) => action.title === title);
  if (!card || !button)
    throw new Error(`There is no "${title}" button. The card has: ${buttonsOf(card).join(", ") || "none"}.`);
  return { ...button.data, ...(button.associatedInputs !== "none" && inputsOf(card, fields)) };
}
