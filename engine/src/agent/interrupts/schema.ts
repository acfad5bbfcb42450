import * as z from "zod";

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
export function plain(schema: Schema, root: Schema): Schema {
  const choices = (schema.anyOf ?? schema.oneOf)?.filter(({ type }) => type !== "null");
  const inner = choices?.length === 1 ? choices[0] : schema;
  const merged = { ...root.$defs?.[inner?.$ref?.replace("#/$defs/", "") ?? ""], ...inner, ...schema };
  const types = [merged.type].flat().filter((type) => type !== "null");
  const constants = choices?.every((choice) => "const" in choice) ? choices.map((choice) => choice.const) : undefined;
  return { ...merged, type: types.length === 1 ? types[0] : undefined, enum: merged.enum ?? constants };
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
