import { prettifyError } from "zod";
import type { Content } from "../../cards/tree.ts";
import type { Fields } from "../../store/documents.ts";
import { controlOf } from "./control.tsx";
import { plain, type Schema, validatorOf } from "./schema.ts";

/** A yes-or-no property of one of these names is answered by the buttons. */
const DECISION = /^(approved?|confirm(ed)?|accept(ed)?)$/i;

export type Form = {
  controls: Content;
  /** Whether the agent takes "no" for an answer. If not, declining cancels the interrupt. */
  hasDecision: boolean;
  payloadOf(agrees: boolean, fields: Fields): unknown;
  problemWith(payload: unknown): string | undefined;
};

export function formOf(root: Schema): Form {
  const schema = plain(root, root);
  const problemWith = (payload: unknown) => {
    const error = validatorOf(root)?.safeParse(payload).error;
    return error && prettifyError(error);
  };
  if (schema.type === "boolean") return { controls: [], hasDecision: true, payloadOf: (agrees) => agrees, problemWith };
  if (!schema.properties) {
    const { element, read } = controlOf("answer", { title: "Answer", ...schema }, true, root);
    return { controls: element, hasDecision: false, payloadOf: (_, { answer = "" }) => read(answer), problemWith };
  }

  const properties = Object.entries(schema.properties).map(([name, one]) => [name, plain(one, root)] as const);
  const [decision] = properties.find(([name, { type }]) => type === "boolean" && DECISION.test(name)) ?? [];
  const controls = properties
    .filter(([name]) => name !== decision)
    .map(([name, one]) => controlOf(name, one, schema.required?.includes(name) ?? false, root));
  const payloadOf = (agrees: boolean, fields: Fields) => {
    const entered = controls.filter(({ name }) => Object.hasOwn(fields, name));
    const values = entered.map(({ name, read }) => [name, read(fields[name] ?? "")]);
    return Object.fromEntries(decision ? [[decision, agrees], ...values] : values);
  };
  return { controls: controls.map(({ element }) => element), hasDecision: Boolean(decision), payloadOf, problemWith };
}
