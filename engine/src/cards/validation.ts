import { english, type Words } from "../languages/index.ts";
import { clip } from "../support/text.ts";
import {
  type FieldSpec,
  type FieldValue,
  isField,
  isTime,
  LONGEST_INPUT,
  specOf,
  wireIdOf,
  wireValueOf,
} from "./fields.ts";
import { type CardNode, mapLeaves } from "./tree.ts";

type FieldsResult = { ok: true; fields: Record<string, FieldValue> } | { ok: false; problems: string[] };

type Reading = { value?: FieldValue; problem?: (t: Words, label: string) => string };

type Demands = { rejects?: boolean; requires?: readonly string[] };

const LABEL_IN_PROBLEM = 60;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
/** The Agents Playground's ids have one digit too many. */
const OBJECT_ID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12,13}$/;
const MOST_PEOPLE = 100;
/** A JavaScript number keeps fifteen digits for certain. */
const EXACT_BELOW = 1e15;

/**
 * Whether a button needs an answer in a field.
 *
 * @example
 * isRequiredBy({ rejects: true, requires: ["reason"] }, { name: "reason", required: false }); // true
 */
export const isRequiredBy = (button: Demands, field: Pick<FieldSpec, "name" | "required">): boolean =>
  (field.required && !button.rejects) || Boolean(button.requires?.includes(field.name));

/**
 * Checks a click's `values` against the card's fields and gives them back typed, by name. Blank fields are absent,
 * except that a toggle is `false`; keys that are not on the card are dropped.
 * A button that rejects fails only on the fields that it `requires`. Of the others, it keeps the valid answers.
 */
export function readFields(
  specs: readonly FieldSpec[],
  wireValues: Readonly<Record<string, unknown>> = {},
  button: Demands = {},
  t: Words = english,
): FieldsResult {
  const fields: [string, FieldValue][] = [];
  const problems: string[] = [];
  for (const spec of specs) {
    const id = wireIdOf(spec.name);
    const required = isRequiredBy(button, spec);
    const { value, problem } = readField(
      { ...spec, required },
      Object.hasOwn(wireValues, id) ? wireValues[id] : undefined,
    );
    if (value !== undefined) fields.push([spec.name, value]);
    if (problem && (required || !button.rejects)) problems.push(problem(t, clip(spec.label, LABEL_IN_PROBLEM)));
  }
  return problems.length > 0 ? { ok: false, problems } : { ok: true, fields: Object.fromEntries(fields) };
}

/**
 * Whether the server would take this answer in this field.
 *
 * @example
 * accepts(specOf(<Input name="days" type="number" max={5} />), 9); // false
 */
export const accepts = (spec: FieldSpec, value: FieldValue): boolean =>
  !readField(spec, wireValueOf(spec.kind, value)).problem;

/** The form with what someone entered filled in, right or wrong, so that they can correct it. */
export function withValues(form: CardNode, wireValues: Readonly<Record<string, unknown>>): CardNode {
  return mapLeaves(form, (node) => {
    const spec = isField(node) ? specOf(node) : undefined;
    if (!spec || spec.kind === "password" || !Object.hasOwn(wireValues, wireIdOf(spec.name))) return node;
    const { name, label, kind, options } = spec;
    const { value } = readField(
      { name, label, kind, options, required: false, maxLength: Math.max(spec.maxLength ?? 0, LONGEST_INPUT) },
      wireValues[wireIdOf(name)],
    );
    return { ...node, props: { ...node.props, value } };
  });
}

function readField(spec: FieldSpec, sent: unknown): Reading {
  if (typeof sent === "object" && sent !== null)
    return { problem: (t, label) => t("{label} could not be read.", { label }) };
  const text = String(sent ?? "");
  if (spec.kind === "toggle") return readToggle(spec, text);
  if (text.trim() === "") return spec.required ? { problem: (t, label) => t("{label} is required.", { label }) } : {};

  switch (spec.kind) {
    case "text":
    case "password": {
      const maxLength = spec.maxLength ?? LONGEST_INPUT;
      if (text.length > maxLength)
        return { problem: (t, label) => t("{label} must be at most {count} characters.", { label, count: maxLength }) };
      if (spec.pattern === undefined || new RegExp(`^(?:${spec.pattern})$`).test(text)) return { value: text };
      const advice = spec.errorMessage ? ` ${spec.errorMessage.replace(/\.$/, "")}.` : "";
      return { problem: (t, label) => t("{label} is not in the right format.", { label }) + advice };
    }
    case "number":
      return readNumber(spec, text.trim());
    case "date":
      return isCalendarDate(text)
        ? inRange(spec, text)
        : { problem: (t, label) => t("{label} must be a date (YYYY-MM-DD).", { label }) };
    case "time":
      return isTime(text)
        ? inRange(spec, text)
        : { problem: (t, label) => t("{label} must be a time (HH:MM).", { label }) };
    case "person":
    case "people":
      return readPeople(spec, text);
    case "select":
      return spec.options?.some((option) => option.value === text)
        ? { value: text }
        : { problem: (t, label) => t("{label} must be one of the listed options.", { label }) };
    case "multiselect": {
      const picked = new Set(text.split(","));
      const offered = spec.options?.map((option) => option.value) ?? [];
      const value = offered.filter((option) => picked.has(wireValueOf(spec.kind, option)));
      return value.length === picked.size
        ? { value }
        : { problem: (t, label) => t("{label} must be among the listed options.", { label }) };
    }
  }
}

function readPeople({ kind }: FieldSpec, text: string): Reading {
  const ids = [...new Set(text.split(",").map((id) => id.trim().toLowerCase()))];
  if (!ids.every((id) => OBJECT_ID.test(id)))
    return { problem: (t, label) => t("{label} must be picked from the directory.", { label }) };
  if (kind === "person")
    return ids.length === 1
      ? { value: ids[0] }
      : { problem: (t, label) => t("{label} must be one person.", { label }) };
  return ids.length <= MOST_PEOPLE
    ? { value: ids }
    : { problem: (t, label) => t("{label} must be at most {count} people.", { label, count: MOST_PEOPLE }) };
}

function readToggle(spec: FieldSpec, text: string): Reading {
  if (text === "true") return { value: true };
  if (text !== "false" && text !== "") return { problem: (t, label) => t("{label} must be on or off.", { label }) };
  return spec.required
    ? { value: false, problem: (t, label) => t("{label} must be ticked.", { label }) }
    : { value: false };
}

function readNumber(spec: FieldSpec, text: string): Reading {
  if (!DECIMAL.test(text)) return { problem: (t, label) => t("{label} must be a number.", { label }) };
  const value = Number(text);
  // Beyond this, the number approved would not be the number typed.
  const { decimals } = spec;
  const largest = decimals ? EXACT_BELOW / 10 ** decimals : Number.MAX_SAFE_INTEGER;
  if (Math.abs(value) > largest) return { problem: (t, label) => t("{label} has too many digits.", { label }) };
  if (decimals !== undefined && Number(value.toFixed(decimals)) !== value) {
    if (decimals === 0) return { problem: (t, label) => t("{label} must be a whole number.", { label }) };
    return {
      problem: (t, label) => t("{label} must have at most {count} decimal places.", { label, count: decimals }),
    };
  }
  return inRange(spec, value);
}

function isCalendarDate(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text) === true;
}

function inRange({ kind, min, max }: FieldSpec, value: number | string): Reading {
  if (min !== undefined && value < min)
    return {
      problem: (t, label) =>
        t(kind === "number" ? "{label} must be {min} or more." : "{label} must be {min} or later.", { label, min }),
    };
  if (max !== undefined && value > max)
    return {
      problem: (t, label) =>
        t(kind === "number" ? "{label} must be {max} or less." : "{label} must be {max} or earlier.", { label, max }),
    };
  return { value };
}
