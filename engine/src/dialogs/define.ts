import type { z } from "zod";
import type { Approvers } from "../approvals/rule.ts";
import type { ClickTarget } from "../cards/components.ts";
import type { Content } from "../cards/tree.ts";
import type { Turn } from "../messaging/handlers.ts";
import type { MessageRef } from "../messaging/thread.ts";
import type { PersonRef } from "../people/person.ts";
import type { Fields } from "../store/documents.ts";
import type { Json } from "../support/json.ts";

type Opened<Value> = Turn & {
  /** The value of the button that opened the dialog. */
  readonly value: Value;
  /** The card that holds that button. */
  readonly message: MessageRef;
};

type Submitted<Value> = Opened<Value> & {
  /** The value of the dialog's own button. */
  readonly choice: Json | undefined;
  readonly fields: Fields;
};

export interface DialogParts<Value> {
  readonly title: string;
  /** Who may open and submit it. By default the requester: the person on whose behalf its card was posted. */
  approvers?(value: Value): Approvers<PersonRef>;
  /** Has about four seconds. Its buttons need no `onClick`. */
  render(turn: Opened<Value>): Content | Promise<Content>;
  /** Runs once per opening, with validated fields, after the dialog has closed. */
  onSubmit(turn: Submitted<Value>): unknown;
}

export interface Dialog<Schema extends z.ZodType = z.ZodType> extends DialogParts<z.output<Schema>> {
  readonly id: string;
  readonly schema: Schema;
  readonly opensDialog: true;
}

/**
 * A form in a Teams dialog, opened by `<Button onClick={dialog} value={…}>` and registered among the `actions`.
 * For a decision, use `awaitChoice`, which is audited.
 *
 * @example
 * export const estimate = defineDialog("estimate", z.object({ ticket: z.string() }), {
 *   title: "Estimate",
 *   render: () => [<Input name="days" type="number" required />, <Button value="save">Save</Button>],
 *   onSubmit: ({ thread, value, fields }) => thread.post(`${value.ticket}: ${fields.days} days`),
 * });
 */
export function defineDialog<Schema extends z.ZodType>(
  name: string,
  schema: Schema,
  parts: DialogParts<z.output<Schema>>,
): Dialog<Schema> & ClickTarget<z.input<Schema>> {
  return { ...parts, id: name, schema, opensDialog: true };
}
