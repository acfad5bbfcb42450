import { clip } from "../support/text.ts";
import { type FieldSpec, type FieldValue, LONGEST_INPUT, wireIdOf, wireValueOf } from "./fields.ts";

type FieldsResult = { ok: true; fields: Record<string, FieldValue> } | { ok: false; problems: string[] };

type Reading = { value?: FieldValue; problem?: string };

const LABEL_IN_PROBLEM = 60;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

/**
 * Checks a click's `values` against the card's fields and gives them back typed, by name. Blank fields are absent,
 * except that a toggle is `false`; keys that are not on the card are dropped.
 * With `lenient`, for a button that rejects, it never fails: it keeps the valid answers and drops the rest.
 */
export function readFields(
  specs: readonly FieldSpec[],
  wireValues: Readonly<Record<string, unknown>> = {},
  { lenient = false }: { lenient?: boolean } = {},
): FieldsResult {
  const fields: [string, FieldValue][] = [];
  const problems: string[] = [];
  for (const spec of specs) {
    const id = wireIdOf(spec.name);
    const { value, problem } = readField(spec, Object.hasOwn(wireValues, id) ? wireValues[id] : undefined);
    if (value !== undefined) fields.push([spec.name, value]);
    if (problem && !lenient) problems.push(`${clip(spec.label, LABEL_IN_PROBLEM)} ${problem}.`);
  }
  return problems.length > 0 ? { ok: false, problems } : { ok: true, fields: Object.fromEntries(fields) };
}

function readField(spec: FieldSpec, sent: unknown): Reading {
  if (typeof sent === "object" && sent !== null) return { problem: "could not be read" };
  const text = String(sent ?? "");
  if (spec.kind === "toggle") return readToggle(spec, text);
  if (text.trim() === "") return spec.required ? { problem: "is required" } : {};

  switch (spec.kind) {
    case "text": {
      const maxLength = spec.maxLength ?? LONGEST_INPUT;
      return text.length > maxLength ? { problem: `must be at most ${maxLength} characters` } : { value: text };
    }
    case "number":
      return readNumber(spec, text.trim());
    case "date":
      return isCalendarDate(text) ? inRange(spec, text) : { problem: "must be a date (YYYY-MM-DD)" };
    case "select":
      return spec.options?.some((option) => option.value === text)
        ? { value: text }
        : { problem: "must be one of the listed options" };
    case "multiselect": {
      const picked = new Set(text.split(","));
      const offered = spec.options?.map((option) => option.value) ?? [];
      const value = offered.filter((option) => picked.has(wireValueOf(spec.kind, option)));
      return value.length === picked.size ? { value } : { problem: "must be among the listed options" };
    }
  }
}

function readToggle(spec: FieldSpec, text: string): Reading {
  if (text === "true") return { value: true };
  if (text !== "false" && text !== "") return { problem: "must be on or off" };
  return spec.required ? { value: false, problem: "must be ticked" } : { value: false };
}

function readNumber(spec: FieldSpec, text: string): Reading {
  if (!DECIMAL.test(text)) return { problem: "must be a number" };
  const value = Number(text);
  // Beyond this, the number approved would not be the number typed.
  return Math.abs(value) > Number.MAX_SAFE_INTEGER ? { problem: "has too many digits" } : inRange(spec, value);
}

function isCalendarDate(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text) === true;
}

function inRange({ kind, min, max }: FieldSpec, value: number | string): Reading {
  if (min !== undefined && value < min) return { problem: `must be ${min} or ${kind === "date" ? "later" : "more"}` };
  if (max !== undefined && value > max) return { problem: `must be ${max} or ${kind === "date" ? "earlier" : "less"}` };
  return { value };
}
