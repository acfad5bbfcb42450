import { Input, Select } from "../../cards/components.ts";
import type { FieldValue } from "../../cards/fields.ts";
import type { Content } from "../../cards/tree.ts";
import { parseJson } from "../transcript.ts";
import { plain, type Schema } from "./schema.ts";

type Control = { name: string; element: Content; read(value: FieldValue): unknown };

/** The input for one value. What no input fits is typed as JSON. */
export function controlOf(name: string, schema: Schema, required: boolean, root: Schema): Control {
  const common = { name, label: schema.title ?? name, placeholder: schema.description, required };
  const control = (element: Content, read = (value: FieldValue): unknown => value) => ({ name, element, read });
  const preset = schema.default;
  const text = typeof preset === "string" ? preset : undefined;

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
    const chosen = [preset].flat().flatMap((value) => options[values.indexOf(value)]?.value ?? []);
    return isList
      ? control(<Select {...common} options={options} value={chosen} multi />, (picked) => [picked].flat().map(pick))
      : control(<Select {...common} options={options} value={chosen[0]} />, pick);
  }
  // To a card, a required toggle is one that must be on.
  if (schema.type === "boolean")
    return control(<Input {...common} required={false} type="toggle" value={preset === true} />);
  if (schema.type === "number" || schema.type === "integer") {
    const value = typeof preset === "number" ? preset : undefined;
    return control(<Input {...common} type="number" min={schema.minimum} max={schema.maximum} value={value} />);
  }
  if (schema.format === "date") return control(<Input {...common} type="date" value={text} />);
  if (schema.type === "string") return control(<Input {...common} maxLength={schema.maxLength} value={text} />);
  const asJson = <Input {...common} label={`${common.label} (JSON)`} multiline />;
  return control(asJson, (typed) => parseJson(String(typed)) ?? typed);
}
