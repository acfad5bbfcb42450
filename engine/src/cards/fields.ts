import type { InputProps, PeoplePickerProps, SelectProps } from "./components.ts";
import { type CardNode, findAll } from "./tree.ts";

/**
 * An answer: a string for text, a date, a time, an option or a person's object id, and a list with `multi`.
 *
 * @example
 * const fields: Record<string, FieldValue> = { amount: 12.5, regions: ["EU"] };
 */
export type FieldValue = string | number | boolean | string[];

/**
 * What a card asks in one field, as plain JSON.
 *
 * @example
 * const spec: FieldSpec = { name: "day", label: "Day", kind: "date", required: true };
 */
export type FieldSpec = {
  name: string;
  label: string;
  kind: "text" | "password" | "number" | "date" | "time" | "toggle" | "select" | "multiselect" | "person" | "people";
  required: boolean;
  options?: { label: string; value: string }[];
  /** The options stay in the bot, which searches them. */
  search?: true;
  /** A number, a date as `YYYY-MM-DD`, or a time as `HH:MM`. */
  min?: number | string;
  max?: number | string;
  maxLength?: number;
  decimals?: number;
  pattern?: string;
  errorMessage?: string;
};

/** An answer to a text input that sets no `maxLength`, in UTF-16 code units. */
export const LONGEST_INPUT = 4000;

const MOST_DECIMALS = 8;

/**
 * Whether a node asks for an answer.
 *
 * @example
 * findAll(tree, isField).map(specOf);
 */
export const isField = (node: CardNode): boolean => node.type === "input" || node.type === "select";

/** The fields of a card, in document order. Throws if two share a name. */
export function fieldsOf(tree: CardNode): FieldSpec[] {
  const fields = findAll(tree, isField);
  checkNames(fields);
  return fields.map(specOf);
}

/**
 * Throws if two of these fields share a name.
 *
 * @example
 * checkNames(findAll(tree, isField));
 */
export function checkNames(fields: CardNode[]): void {
  const repeated = firstRepeat(fields.map(({ props }) => props.name));
  if (repeated !== undefined) throw new Error(`Two fields on a card are named "${repeated}". Give each its own name.`);
}

/**
 * What a field asks, with its defaults filled in. Throws if its props could not work.
 *
 * @example
 * specOf(<Input name="day" type="date" />); // { name: "day", label: "day", required: false, kind: "date" }
 */
export function specOf(node: CardNode): FieldSpec {
  const props = node.props as InputProps | (PeoplePickerProps & { type: "people" });
  const { name } = props;
  if (typeof name !== "string" || name.trim() === "") throw new Error("Give every <Input> and <Select> a name.");
  const label = props.label || name;
  const required = Boolean(props.required);

  if (node.type === "select") {
    const select = node.props as SelectProps;
    const kind = select.multi ? "multiselect" : "select";
    const spec: FieldSpec = { name, label, required, kind, options: optionsOf(select) };
    if (select.search) spec.search = true;
    return spec;
  }
  switch (props.type) {
    case undefined:
    case "text":
    case "password": {
      const maxLength = props.maxLength ?? LONGEST_INPUT;
      const spec: FieldSpec = { name, label, required, kind: props.type ?? "text", maxLength };
      if (props.pattern !== undefined) spec.pattern = checkedPattern(name, props.pattern);
      if (props.errorMessage) spec.errorMessage = props.errorMessage;
      return spec;
    }
    case "people":
      return { name, label, required, kind: props.multi ? "people" : "person" };
    case "toggle":
      return { name, label, required, kind: "toggle" };
    case "number":
    case "date":
    case "time": {
      const spec: FieldSpec = { name, label, required, kind: props.type };
      if (props.min !== undefined) spec.min = props.min;
      if (props.max !== undefined) spec.max = props.max;
      if (props.type === "number" && props.decimals !== undefined) {
        if (!Number.isInteger(props.decimals) || props.decimals < 0 || props.decimals > MOST_DECIMALS) {
          throw new Error(`The \`decimals\` of "${name}" must be a whole number from 0 to ${MOST_DECIMALS}.`);
        }
        spec.decimals = props.decimals;
      }
      // Times are compared as text, where "9:00" would come after "17:00".
      if (props.type === "time" && [props.min, props.max].some((time) => time !== undefined && !isTime(time))) {
        throw new Error(`Write the \`min\` and \`max\` of "${name}" as HH:MM, such as "09:00".`);
      }
      return spec;
    }
    default:
      throw new Error(`The input "${name}" has an unknown type. Use text, password, number, date, time or toggle.`);
  }
}

export const isTime = (text: string): boolean => /^(?:[01]\d|2[0-3]):[0-5]\d$/.test(text);

function checkedPattern(name: string, pattern: string): string {
  const problem = `The \`pattern\` of "${name}" must be a regular expression in a string, such as "[A-Z]+-[0-9]+".`;
  if (typeof pattern !== "string") throw new TypeError(problem);
  try {
    new RegExp(pattern);
  } catch (cause) {
    throw new SyntaxError(problem, { cause });
  }
  return pattern;
}

function optionsOf({ name, options }: SelectProps): FieldSpec["options"] {
  const listed = options.map((option) =>
    typeof option === "string" ? { label: option, value: option } : { label: option.label, value: option.value },
  );
  const values = listed.map((option) => option.value);
  if (values.length === 0) throw new Error(`The select "${name}" has no options. Give it some, or leave it out.`);
  if (values.some((value) => typeof value !== "string" || value.trim() === "")) {
    throw new Error(`An option of "${name}" has a blank value, which would read as no answer. Give it some text.`);
  }
  const repeated = firstRepeat(values);
  if (repeated !== undefined) throw new Error(`Two options of "${name}" have the value "${repeated}". Change one.`);
  return listed;
}

function firstRepeat<Value>(values: Value[]): Value | undefined {
  if (values.length < 2) return undefined;
  const seen = new Set<Value>();
  return values.find((value) => seen.size === seen.add(value).size);
}

const ESCAPE = "field:";
const RESERVED = new Set(["ckActionId", "value", "action", "msteams"]);

/**
 * A field's id on the wire. Teams merges inputs over a button's data, so a name that could overwrite the envelope,
 * change the kind of action (`msteams`) or trip a client's plain object (`__proto__`) gets a prefix.
 *
 * @example
 * wireIdOf("value"); // "field:value"
 */
export function wireIdOf(name: string): string {
  const isReserved = RESERVED.has(name) || name in Object.prototype;
  return isReserved || name.startsWith(ESCAPE) ? ESCAPE + name : name;
}

/**
 * An answer as Teams sends it. A multiple select is joined with commas, so those in its values are escaped.
 *
 * @example
 * wireValueOf("multiselect", ["Paris, TX", "Rome"]); // "Paris%2C TX,Rome"
 */
export function wireValueOf(kind: FieldSpec["kind"] | undefined, value: FieldValue): string {
  if (kind !== "multiselect") return String(value);
  const chosen = Array.isArray(value) ? value : [String(value)];
  return chosen.map((option) => option.replace(/[%,]/g, encodeURIComponent)).join(",");
}

/** What Teams would send for these answers: the inverse of `readFields`. Nothing is validated. */
export function toWireValues(
  specs: readonly FieldSpec[],
  fields: Readonly<Record<string, FieldValue | undefined>>,
): Record<string, string> {
  const kinds = new Map(specs.map((spec) => [spec.name, spec.kind]));
  return Object.fromEntries(
    Object.entries(fields).flatMap(([name, value]) =>
      value === undefined ? [] : [[wireIdOf(name), wireValueOf(kinds.get(name), value)]],
    ),
  );
}
