import type { z } from "zod";
import type { OfferedButton } from "../cards/buttons.ts";
import type { ClickTarget } from "../cards/components.ts";
import type { FlowSignature } from "../flows/define.ts";
import type { State } from "../kernel/state.ts";
import type { Person } from "../people/person.ts";
import type { Fields } from "../store/documents.ts";
import type { Activity } from "./activities.ts";
import type { MessageRef, Thread } from "./thread.ts";

/**
 * What every handler is given.
 *
 * @example
 * const greet = ({ thread, from }: Turn) => thread.post(`Hello, ${from.name}.`);
 */
export type Turn = {
  readonly thread: Thread;
  readonly from: Person;
  readonly activity: Activity;
  /** Shared by everyone in this conversation. */
  readonly conversationState: State;
  /** The sender's, in every conversation. */
  readonly userState: State;
};

/**
 * Runs once per activity and cannot wait for a person: start a flow for that.
 *
 * @example
 * const echo: Handler<{ text: string }> = ({ thread, text }) => thread.post(text);
 * bot.onMessage(echo);
 */
export type Handler<Detail = unknown> = (turn: Turn & Detail) => unknown;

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
 *
 * @example
 * export const vote = defineAction("vote", z.enum(["up", "down"]), ({ thread, message, value, from }) =>
 *   thread.update(message, `${from.name} voted ${value}.`),
 * );
 */
export function defineAction<Schema extends z.ZodType>(
  name: string,
  schema: Schema,
  run: Handler<Clicked<z.output<Schema>>>,
): Action<Schema> & ClickTarget<z.input<Schema>> {
  return { id: name, schema, run };
}

/** What follows once an activity has been committed. */
export type Admission = {
  handler?: Handler;
  /** The answer to an invoke: known already, or whatever the handler returns. */
  reply?: unknown;
  handlerReplies?: boolean;
};

/** What a bot has registered by name. Of a dialog, messaging knows only that it is one. */
export interface Registry {
  readonly flows: ReadonlyMap<string, FlowSignature>;
  readonly actions: ReadonlyMap<string, Action | { readonly opensDialog: true }>;
  /** Throws if a button names an action that is not registered. */
  assertActions(buttons: OfferedButton[]): void;
}
