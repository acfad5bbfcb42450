import { FULL_CONTENT } from "../cards/buttons.ts";
import { type FieldSpec, type FieldValue, toWireValues } from "../cards/fields.ts";
import { english, type Words, wordsFor } from "../languages/index.ts";
import { EXAMPLE_NUMBER, readTypedNumber } from "../languages/numbers.ts";
import type { RequestRow } from "../store/tables.ts";
import { clip, quote } from "../support/text.ts";
import { bindingOf, currentSpec } from "./quorum.tsx";
import { inWordsOf } from "./shown.ts";

// Where there are no cards, a request carries a code. An answer names it, so it can never reach another request.
const ANSWER = /^(.{1,300}?)\s+#?([0-9a-f]{6})\.?$/i;

export const codeOf = (requestId: string): string => requestId.slice(-6).toUpperCase();

/**
 * What can be typed. Agreeing to values that another voter has bound gets words and a number of its own, so that an
 * answer to the earlier message cannot be taken for it.
 */
function optionsOf(request: RequestRow, t: Words) {
  const offered = request.spec.buttons.filter((button) => !button.action);
  const binding = bindingOf(request);
  return binding
    ? [...offered, { key: binding.key, title: t("{title} as shown", { title: binding.original.title }) }]
    : offered;
}

/** How to answer, a line at a time. */
export function instructionsFor(request: RequestRow, code: string, t: Words): string[] {
  const { buttons, fields } = currentSpec(request);
  const options = optionsOf(request, t).flatMap(({ key, title }, index) =>
    buttons.some((button) => button.key === key) ? `${index + 1}. ${title} ${code}` : [],
  );
  const form = fields.map((field) => {
    const titles = buttons.filter(({ requires }) => requires?.includes(field.name)).map(({ title }) => title);
    const hint = hintFor(field, t);
    const unlessRequired =
      titles.length > 0
        ? t("{hint}, required for {buttons}", { hint, buttons: titles.join(", ") })
        : t("{hint}, optional", { hint });
    return `${field.label}: (${field.required ? hint : unlessRequired})`;
  });
  return [
    [t("Reply with one of these, or with its number and the code:"), ...options].join("\n"),
    ...(form.length > 0 ? [[t("Add a line for each field:"), ...form].join("\n")] : []),
  ];
}

function hintFor({ kind, options = [], search }: FieldSpec, t: Words): string {
  const labels = options.map(({ label }) => label);
  const hints = {
    text: t("text"),
    number: t("a number"),
    date: t("YYYY-MM-DD"),
    time: t("HH:MM"),
    toggle: t.list([t("yes"), t("no")], "or"),
    password: t("text"),
    person: t("an Entra object id"),
    people: t("Entra object ids, with commas between"),
  };
  if (search)
    return t(kind === "select" ? "one of {total}, such as {options}" : "any of {total}, such as {options}", {
      total: labels.length,
      options: labels.slice(0, 3).join("; "),
    });
  if (kind === "select" || kind === "multiselect")
    return kind === "select" ? labels.join(" | ") : t("any of {options}", { options: labels.join("; ") });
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
export function asClick(stored: RequestRow, { option, lines }: TypedAnswer, writer: Words) {
  // The options are those of the request as it was shown, whatever the language of the reply.
  const t = wordsFor(stored.spec.where);
  const request = inWordsOf(t, stored);
  const { fields } = request.spec;
  const matches = optionsOf(request, t).filter(({ title }, index) =>
    [title, `${index + 1}`, `${index + 1}. ${title}`].some((name) => same(name, option)),
  );
  const key = matches.length === 1 ? matches[0]?.key : same(option, t("Show all")) ? FULL_CONTENT.key : undefined;

  const entered = new Map<FieldSpec, string>();
  const unread: string[] = [];
  let last: FieldSpec | undefined;
  for (const line of lines) {
    const field = fields.find(
      ({ label }) => same(line.slice(0, label.length), label) && /[:：]/.test(line.charAt(label.length)),
    );
    if (field) entered.set(field, line.slice(field.label.length + 1).trim());
    else if (last?.kind === "text") entered.set(last, `${entered.get(last)}\n${line}`);
    else unread.push(line);
    last = field ?? last;
  }
  // A line such as "but only half" must not be dropped from a consent.
  const problems = unread
    .slice(0, 1)
    .map((line) => writer("The line {line} is not one of the fields.", { line: quote(line) }));
  const values: [string, FieldValue][] = [];
  for (const [field, typed] of entered) {
    const value = field.kind === "number" && typed ? readTypedNumber(typed, writer) : valueFor(field, typed, t);
    if (value !== undefined) values.push([field.name, value]);
    else if (!/[0-9]/.test(typed)) values.push([field.name, typed]);
    else
      problems.push(
        writer("{label} must be a number that can be read only one way, such as {whole} or {decimal}.", {
          label: clip(field.label, 60),
          whole: "1234",
          decimal: EXAMPLE_NUMBER,
        }),
      );
  }
  return { key, values: toWireValues(fields, Object.fromEntries(values)), problems };
}

function valueFor({ kind, options }: FieldSpec, typed: string, t: Words): FieldValue {
  const optionFor = (name: string) => options?.find(({ label }) => same(label, name))?.value ?? name.trim();
  if (kind === "multiselect") return typed.split(";").map(optionFor);
  const says = (word: "yes" | "no") => same(typed, t(word)) || same(typed, english(word));
  if (kind === "toggle") return says("yes") || (says("no") ? false : typed);
  return optionFor(typed);
}
