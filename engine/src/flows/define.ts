import type { Jsonify } from "type-fest";
import { prettifyError, type z } from "zod";
import type { FlowThread } from "../approvals/thread.ts";
import type { PersonRef } from "../people/person.ts";
import { asStored, type Json } from "../support/json.ts";

export type StepOptions = {
  /**
   * Says that doing this twice under one `idempotencyKey` has the effect of doing it once. Such a step is run again
   * after a crash. Any other is not, and throws `StepInterruptedError`.
   */
  idempotent?: boolean;
};

/**
 * Runs `work` at most once, however often the flow is replayed, and returns its result as stored in JSON. `name` is
 * unique within the run. `work` may post, but may not call `step` or `awaitChoice`.
 */
export type Step = <T>(
  name: string,
  work: (context: { idempotencyKey: string }) => T | Promise<T>,
  options?: StepOptions,
) => Promise<T extends void ? undefined : unknown extends T ? Json | undefined : Jsonify<T>>;

export type FlowContext<Input> = {
  readonly input: Input;
  /** The conversation where the flow began. */
  readonly thread: FlowThread;
  readonly step: Step;
  /** Who started it, if a person did. */
  readonly requester: PersonRef | undefined;
  readonly runId: string;
};

export interface Flow<Schema extends z.ZodType = z.ZodType> {
  readonly name: string;
  readonly schema: Schema;
  /** Whether the pipeline route may start it. */
  readonly pipeline: boolean;
  run(context: FlowContext<z.output<Schema>>): Promise<unknown>;
}

/**
 * A function that may wait for people. It goes on by running again from the top with its stored results, so whatever
 * has an effect or may differ between runs (a call, the clock, a random number) belongs in a `step`.
 */
export function defineFlow<Schema extends z.ZodType>(
  name: string,
  schema: Schema,
  run: (context: FlowContext<z.output<Schema>>) => Promise<unknown>,
  { pipeline = false } = {},
): Flow<Schema> {
  return { name, schema, pipeline, run };
}

export class InvalidInputError extends TypeError {}

/** Checks the input as the flow will see it, which is after a trip through JSON. */
export function storableInput(flow: Flow, input: unknown): Json | undefined {
  const stored = asStored(input);
  const { error } = flow.schema.safeParse(stored);
  if (error) throw new InvalidInputError(`The input of "${flow.name}" is not valid:\n${prettifyError(error)}`);
  return stored;
}
