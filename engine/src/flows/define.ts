import { prettifyError, type z } from "zod";
import { asStored, type Json } from "../support/json.ts";
import { InvalidInputError } from "./errors.ts";

/** A flow, as far as starting it goes. `defineFlow` makes one. */
export interface FlowSignature<Schema extends z.ZodType = z.ZodType, Result = unknown> {
  readonly name: string;
  readonly schema: Schema;
  run(context: never): Promise<Result>;
}

/** Checks the input as the flow will see it, which is after a trip through JSON. */
export function storableInput(flow: FlowSignature, input: unknown): Json | undefined {
  const stored = asStored(input);
  const { error } = flow.schema.safeParse(stored);
  if (error) throw new InvalidInputError(`The input of "${flow.name}" is not valid:\n${prettifyError(error)}`);
  return stored;
}
