import { prettifyError } from "zod";
import type { Content } from "../../cards/tree.ts";
import type { Fields } from "../../store/documents.ts";
import { controlOf } from "./control.tsx";
import { plain, type Schema, validatorOf } from "./schema.ts";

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
  const schema = plain(root, root);
  const problemWith = (payload: unknown) => {
    const error = validatorOf(root)?.safeParse(payload).error;
    return error && prettifyError(error);
  };
  if (schema.type === "boolean")
    return { controls: [], hasDecision: true, payloadOf: (agrees) => agrees, unanswered: false, problemWith };
  if (!schema.properties) {
    const { element, read } = controlOf("answer", { title: "Answer", ...schema }, true, root);
    const unanswered = refusalAmong(schema);
    const payloadOf = (agrees: boolean, { answer = "" }: Fields) => (agrees ? read(answer) : unanswered);
    return { controls: element, hasDecision: false, payloadOf, unanswered, problemWith };
  }

  const properties = Object.entries(schema.properties).map(([name, one]) => [name, plain(one, root)] as const);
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
  const shown = isEdit ? { ...schema, default: current, description: "Unchanged if left empty" } : schema;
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
