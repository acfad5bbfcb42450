import type { z } from "zod";
import type { ClickTarget } from "../../renderer/index.ts";
import type { Fields } from "../../store/documents.ts";
import type { MessageRef } from "../thread.ts";
import type { Handler, Turn } from "./context.ts";

export type Clicked<Value> = {
  /** The value that the button was posted with, whatever the click claims. */
  readonly value: Value;
  /** The card's inputs, validated and typed. */
  readonly fields: Fields;
  /** The card that was clicked, for `thread.update` or `thread.delete`. */
  readonly message: MessageRef;
};

export interface Action<Schema extends z.ZodType = z.ZodType> {
  readonly id: string;
  readonly schema: Schema;
  run(turn: Turn & Clicked<z.output<Schema>>): unknown;
}

/**
 * A named click handler: `<Button onClick={vote} value="up">`. Anyone in the conversation can click, any number of
 * times. For a decision that is made once, by the right person, use `thread.awaitChoice` in a flow.
 */
export function defineAction<Schema extends z.ZodType>(
  name: string,
  schema: Schema,
  run: Handler<Clicked<z.output<Schema>>>,
): Action<Schema> & ClickTarget<z.input<Schema>> {
  return { id: name, schema, run };
}
