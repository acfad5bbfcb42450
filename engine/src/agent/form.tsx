// Turns an interrupt's JSON Schema into inputs, and what a person enters into a payload.

import * as z from "zod";
import { prettifyError } from "zod";
import { Input, Select } from "../cards/components.ts";
import type { Content } from "../cards/tree.ts";
import { english } from "../languages/index.ts";
import type { FieldValue } from "../platform.ts";
import type { Fields } from "../store/documents.ts";
import { parseJson } from "./transcript.ts";

/** A yes-or-no property of one of these names is answered by the buttons. */
const DECISION = /^(approved?|confirm(ed)?|accept(ed)?)$/i;
/** Among a schema's choices, these refuse. */
const REFUSAL = /^(reject(ed)?|den(y|ied)|declined?|cancel(l?ed)?|no)$/i;

export type Form = {
  controls: Content;
  /** Whether the buttons approve and reject. If not, they submit and decline. */
  hasDecision: boolean;
  /** The payload for a click on either button. Undefined if the schema has no way to say no. */
  payloadOf(agrees: boolean, fields: Fields): unknown;
  /** The payload for a request that was cancelled, expired or never arrived, likewise. */
  unanswered: unknown;
  problemWith(payload: unknown): string | undefined;
};

/** `args` are those of the call that the interrupt is about. A property that names one of them edits it. */
export function formOf(root: Schema, args?: Record<string, unknown>): Form {
  const schema = unwrapped(root, root);
  const problemWith = (payload: unknown) => {
    const error = validatorOf(root)?.safeParse(payload).error;
    return error && prettifyError(error);
  };
  if (schema.type === "boolean")
    return { controls: [], hasDecision: true, payloadOf: (agrees) => agrees, unanswered: false, problemWith };
  if (!schema.properties) {
    const { element, read } = controlOf("answer", { title: english("Answer"), ...schema }, true, root);
    const unanswered = refusalAmong(schema);
    const payloadOf = (agrees: boolean, { answer = "" }: Fields) => (agrees ? read(answer) : unanswered);
    return { controls: element, hasDecision: false, payloadOf, unanswered, problemWith };
  }

  const properties = Object.entries(schema.properties).map(([name, one]) => [name, unwrapped(one, root)] as const);
  const [decision] = properties.find(([name, { type }]) => type === "boolean" && DECISION.test(name)) ?? [];
  const current: Record<string, unknown> = { ...(args && { editedArgs: args }), ...args };
  const inputs = properties
    .filter(([name]) => name !== decision)
    .map(([name, one]) => {
      const isRequired = schema.required?.includes(name) ?? false;
      return inputOf(name, one, isRequired, root, Object.hasOwn(current, name) ? current[name] : undefined);
    });
  const entered = (fields: Fields) =>
    Object.fromEntries(
      inputs.map(({ name, valueIn }) => [name, valueIn(fields)]).filter(([, value]) => value !== undefined),
    );
  const controls = inputs.map(({ element }) => element);
  if (decision) {
    const payloadOf = (agrees: boolean, fields: Fields) => ({ [decision]: agrees, ...entered(fields) });
    return { controls, hasDecision: true, payloadOf, unanswered: payloadOf(false, {}), problemWith };
  }

  // Only where one choice is all that is required. Otherwise "no" might answer some other question.
  const [only, ...others] = properties.filter(([name]) => schema.required?.includes(name));
  const word = only && others.length === 0 ? refusalAmong(only[1]) : undefined;
  const unanswered = only && word ? { [only[0]]: word } : undefined;
  const payloadOf = (agrees: boolean, fields: Fields) => (agrees ? entered(fields) : unanswered);
  return { controls, hasDecision: false, payloadOf, unanswered, problemWith };
}

const refusalAmong = (schema: Schema) => schema.enum?.find((one) => typeof one === "string" && REFUSAL.test(one));

/** One property's input. What the person leaves alone is left out, or sent exactly as it was. */
function inputOf(name: string, schema: Schema, isRequired: boolean, root: Schema, current: unknown) {
  const isEdit = current !== undefined;
  const shown = isEdit ? { ...schema, default: current, description: english("Unchanged if left empty") } : schema;
  const { element, read, isUntouched } = controlOf(name, shown, isRequired && !isEdit, root);
  // Left out, it would be missing, or the agent would put in its default.
  const mustBeSent = isRequired || schema.default !== undefined;
  const valueIn = (fields: Fields): unknown => {
    const value = Object.hasOwn(fields, name) ? fields[name] : undefined;
    if (value !== undefined && !isUntouched(value)) return read(value);
    if (!mustBeSent) return undefined;
    return isEdit ? current : value === undefined ? undefined : read(value);
  };
  return { name, element, valueIn };
}

/** An input is not shortened to fit its card, so one with a longer text starts empty. */
const LONGEST_PRESET = 1000;

type Control = { element: Content; read(value: FieldValue): unknown; isUntouched(value: FieldValue): boolean };

/** A client may trim a text, rewrite its line ends or reorder a list, and none of that is the person's doing. */
const normalized = (value: FieldValue) => [value].flat().toSorted().join().trim().replace(/\r\n?/g, "\n");

const fitting = (text: unknown, most = LONGEST_PRESET) =>
  typeof text === "string" && text.length <= Math.min(most, LONGEST_PRESET) ? text : undefined;

/** The input for one value, which starts as the schema's default. What no input fits is typed as JSON. */
function controlOf(name: string, schema: Schema, required: boolean, root: Schema): Control {
  const common = { name, label: schema.title ?? name, placeholder: schema.description, required };
  const control = (element: Content, start?: FieldValue, read = (value: FieldValue): unknown => value): Control => ({
    element,
    read,
    isUntouched: (value) => start !== undefined && normalized(value) === normalized(start),
  });
  const preset = schema.default;

  const isList = schema.type === "array";
  const values: unknown[] | undefined = (isList ? unwrapped(schema.items ?? {}, root).enum : schema.enum)?.filter(
    (value) => value !== null,
  );
  if (values?.length) {
    // Options travel by position, so that numbers and text with commas come back as they were.
    const options = values.map((value, index) => ({
      label: typeof value === "string" && value.trim() ? value : JSON.stringify(value),
      value: String(index),
    }));
    const pick = (index: FieldValue) => values[Number(index)];
    const pickAll = (picked: FieldValue) => [picked].flat().map(pick);
    const chosen = [...new Set([preset].flat())].flatMap((value) => options[values.indexOf(value)]?.value ?? []);
    return isList
      ? control(<Select {...common} options={options} value={chosen} multi />, chosen, pickAll)
      : control(<Select {...common} options={options} value={chosen[0]} />, chosen[0], pick);
  }
  // To a card, a required toggle is one that must be on.
  if (schema.type === "boolean")
    return control(<Input {...common} required={false} type="toggle" value={preset === true} />, preset === true);
  if (schema.type === "number" || schema.type === "integer") {
    const value = typeof preset === "number" && Math.abs(preset) <= Number.MAX_SAFE_INTEGER ? preset : undefined;
    return control(<Input {...common} type="number" min={schema.minimum} max={schema.maximum} value={value} />, value);
  }
  if (schema.format === "date") {
    const date = fitting(preset)?.match(/^\d{4}-\d\d-\d\d$/)?.[0];
    return control(<Input {...common} type="date" value={date} />, date);
  }
  if (schema.type === "string") {
    const text = fitting(preset, schema.maxLength);
    const multiline = /[\r\n]/.test(text ?? "") || undefined;
    return control(<Input {...common} maxLength={schema.maxLength} multiline={multiline} value={text} />, text);
  }
  const json = preset === null ? undefined : fitting(JSON.stringify(preset));
  const asJson = <Input {...common} label={`${common.label} (JSON)`} multiline value={json} />;
  return control(asJson, json, (typed) => parseJson(String(typed)) ?? typed);
}

/** The parts of JSON Schema that a form can show. */
export type Schema = {
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  const?: unknown;
  format?: string;
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  $ref?: string;
  $defs?: Record<string, Schema>;
};

/** Where zod cannot read a schema, the form's own checks and the agent's have to do. */
export function validatorOf(schema: Schema): z.ZodType | undefined {
  try {
    return z.fromJSONSchema(schema as z.core.JSONSchema.JSONSchema);
  } catch {
    return undefined;
  }
}

/** Sees through the `$ref` and "or null" that generated schemas wrap simple fields in. */
function unwrapped(schema: Schema, root: Schema): Schema {
  const choices = (schema.anyOf ?? schema.oneOf)?.filter(({ type }) => type !== "null");
  const inner = choices?.length === 1 ? choices[0] : schema;
  const merged = { ...root.$defs?.[inner?.$ref?.replace("#/$defs/", "") ?? ""], ...inner, ...schema };
  const types = [merged.type].flat().filter((type) => type !== "null");
  const constants = choices?.every((choice) => "const" in choice) ? choices.map((choice) => choice.const) : undefined;
  return { ...merged, type: types.length === 1 ? types[0] : undefined, enum: merged.enum ?? constants };
}
