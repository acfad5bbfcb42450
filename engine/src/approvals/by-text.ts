import { FULL_CONTENT } from "../cards/buttons.ts";
import { type FieldSpec, type FieldValue, toWireValues } from "../cards/fields.ts";
import type { RequestRow } from "../store/tables.ts";
import { bindingOf, currentSpec } from "./quorum.tsx";

// Where there are no cards, a request carries a code. An answer names it, so it can never reach another request.
const ANSWER = /^(.{1,300}?)\s+#?([0-9a-f]{6})\.?$/i;

export const codeOf = (requestId: string): string => requestId.slice(-6).toUpperCase();

/**
 * What can be typed. Agreeing to values that another voter has bound gets words and a number of its own, so that an
 * answer to the earlier message cannot be taken for it.
 */
function optionsOf(request: RequestRow) {
  const offered = request.spec.buttons.filter((button) => !button.action);
  const binding = bindingOf(request);
  return binding ? [...offered, { key: binding.key, title: `${binding.original.title} as shown` }] : offered;
}

/** How to answer, a line at a time. */
export function instructionsFor(request: RequestRow, code: string): string[] {
  const { buttons, fields } = currentSpec(request);
  const options = optionsOf(request).flatMap(({ key, title }, index) =>
    buttons.some((button) => button.key === key) ? `${index + 1}. ${title} ${code}` : [],
  );
  const form = fields.map((field) => {
    const titles = buttons.filter(({ requires }) => requires?.includes(field.name)).map(({ title }) => title);
    const need = field.required ? "" : titles.length > 0 ? `, required for ${titles.join(", ")}` : ", optional";
    return `${field.label}: (${hintFor(field)}${need})`;
  });
  return [
    ["Reply with one of these, or with its number and the code:", ...options].join("\n"),
    ...(form.length > 0 ? [["Add a line for each field:", ...form].join("\n")] : []),
  ];
}

function hintFor({ kind, options = [], search }: FieldSpec): string {
  const labels = options.map(({ label }) => label);
  const hints = {
    text: "text",
    number: "a number",
    date: "YYYY-MM-DD",
    time: "HH:MM",
    toggle: "yes or no",
    password: "text",
    person: "an Entra object id",
    people: "Entra object ids, with commas between",
  };
  if (search)
    return `${kind === "select" ? "one" : "any"} of ${labels.length}, such as ${labels.slice(0, 3).join("; ")}`;
  if (kind === "select" || kind === "multiselect")
    return kind === "select" ? labels.join(" | ") : `any of ${labels.join("; ")}`;
  return hints[kind];
}

type TypedAnswer = { option: string; code: string; lines: string[] };

export function parseTypedAnswer(text: string): TypedAnswer | undefined {
  const [first = "", ...lines] = text.split(/\r?\n/).map((line) => line.trim());
  const [, option, code] = (first.length < 400 && ANSWER.exec(first)) || [];
  return option && code ? { option, code: code.toUpperCase(), lines: lines.filter(Boolean) } : undefined;
}

const same = (one: string, other: string) => one.trim().toLowerCase() === other.trim().toLowerCase();

/** The button's key and the inputs, as a click would have sent them. An unclear option gives no key. */
export function asClick(request: RequestRow, { option, lines }: TypedAnswer) {
  const { fields } = request.spec;
  const matches = optionsOf(request).filter(({ title }, index) =>
    [title, `${index + 1}`, `${index + 1}. ${title}`].some((name) => same(name, option)),
  );
  const key = matches.length === 1 ? matches[0]?.key : same(option, FULL_CONTENT.title) ? FULL_CONTENT.key : undefined;

  const entered = new Map<FieldSpec, string>();
  const unread: string[] = [];
  let last: FieldSpec | undefined;
  for (const line of lines) {
    const field = fields.find(({ label }) => same(line.slice(0, label.length + 1), `${label}:`));
    if (field) entered.set(field, line.slice(field.label.length + 1).trim());
    else if (last?.kind === "text") entered.set(last, `${entered.get(last)}\n${line}`);
    else unread.push(line);
    last = field ?? last;
  }
  const values = Object.fromEntries([...entered].map(([field, typed]) => [field.name, valueFor(field, typed)]));
  return { key, values: toWireValues(fields, values), unread };
}

function valueFor({ kind, options }: FieldSpec, typed: string): FieldValue {
  const optionFor = (name: string) => options?.find(({ label }) => same(label, name))?.value ?? name.trim();
  if (kind === "multiselect") return typed.split(";").map(optionFor);
  if (kind === "toggle") return same(typed, "yes") || (same(typed, "no") ? false : typed);
  return optionFor(typed);
}
