import type { Json } from "copilotkit-teams-engine/platform";

/** What a button sends back when clicked. Each key is present only when the button has it. */
export type Envelope = { ckActionId?: string; value?: Json };

/** A button that comes back to the bot. It is never an `Action.Execute`, so it has no verb. */
export type SubmitAction = {
  type: "Action.Submit";
  title: string;
  data?: Envelope;
  style?: "positive" | "destructive";
};

/** A button that opens a page and never comes back to the bot. */
export type LinkAction = { type: "Action.OpenUrl"; title: string; url: string };

/** A decoded click. `values` holds the card's inputs by wire id, and is absent when there are none. */
export type CardAction = { id: string; value: unknown; values?: Record<string, unknown> };

/** The keys of a click's `activity.value` that belong to the envelope. Every other key is an input. */
export const ENVELOPE_KEYS: ReadonlySet<string> = new Set(["ckActionId", "value", "action"]);

/** A button's `data`, or `undefined` when it has nothing to carry. `false`, `0`, `""` and `null` are values. */
export function envelopeOf(id: string | undefined, value: Json | undefined): Envelope | undefined {
  if (value === undefined) return id ? { ckActionId: id } : undefined;
  return id ? { ckActionId: id, value } : { value };
}
