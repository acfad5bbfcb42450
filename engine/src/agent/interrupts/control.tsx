import { Input, Select } from "../../cards/components.ts";
import type { FieldValue } from "../../cards/fields.ts";
import type { Content } from "../../cards/tree.ts";
import { parseJson } from "../transcript.ts";
import { plain, type Schema } from "./schema.ts";

/** An input is not shortened to fit its card, so one with a longer text starts empty. */
const LONGEST_PRESET = 1000;

type Control = { element: Content; read(value: FieldValue): unknown; isUntouched(value: FieldValue): boolean };

/** A client may trim a text, rewrite its line ends or reorder a list, and none of that is the person's doing. */
const normalized = (value: FieldValue) => [value].flat().toSorted().join().trim().replace(/\r\n?/g, "\n");

const fitting = (text: unknown, most = LONGEST_PRESET) =>
  typeof text === "string" && text.length <= Math.min(most, LONGEST_PRESET) ? text : undefined;

/** The input for one value, which starts as the schema's default. What no input fits is typed as JSON. */
export function controlOf(name: string, schema: Schema, required: boolean, root: Schema): Control {
  const common = { label: schema.title ?? name, name, placeholder: schema.description, required };
  const control = (element: Content, start?: FieldValue, read = (value: FieldValue): unknown => value): Control => ({
    element,
    read,
    isUntouched: (value) => start !== undefined && normalized(value) === normalized(start),
  });
  const preset = schema.default;

  const isList = schema.type === "array";
  const values: unknown[] | undefined = (isList ? plain(schema.items ?? {}, root).enum : schema.enum)?.filter(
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
