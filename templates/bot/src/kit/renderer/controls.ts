import {
  type ButtonProps,
  type CardElement,
  type CardNode,
  type FieldSpec,
  type FieldValue,
  inert,
  isSafeLink,
  specOf,
  textOf,
  wireIdOf,
  wireValueOf,
} from "copilotkit-teams-engine/platform";
import { type Envelope, envelopeOf, type SubmitAction } from "../envelope.ts";
import type { Draft } from "./shorten.ts";
import type { CardButton } from "./types.ts";

export function button(node: CardNode, draft: Draft): CardButton {
  const { url, onClick, value, style }: ButtonProps = node.props;
  const title = draft.label(textOf(node));
  if (url) {
    if (!isSafeLink(url)) throw new Error("A <Button url> must start with https://, http://, mailto: or tel:.");
    return { type: "Action.OpenUrl", title, url };
  }

  const action: SubmitAction = { type: "Action.Submit", title };
  const data = envelopeOf(onClick?.id, value);
  if (data) action.data = data;
  if (onClick?.opensDialog) Object.assign(action, opensDialog(data));
  if (style === "primary") action.style = "positive";
  if (style === "danger" || style === "destructive") action.style = "destructive";
  return action;
}

/** What makes Teams ask the bot for a dialog instead of sending a click. */
const opensDialog = (data?: Envelope) => ({
  data: { ...data, msteams: { type: "task/fetch" } },
  associatedInputs: "none",
});

/** A button that sends none of its card's inputs, such as the one that shows a shortened card in full. */
export function sideAction(title: string, target: { id: string; opensDialog: boolean }): object {
  const data = envelopeOf(target.id, undefined);
  return {
    type: "Action.Submit",
    title,
    ...(target.opensDialog ? opensDialog(data) : { data, associatedInputs: "none" }),
  };
}

const KINDS: Record<FieldSpec["kind"], { type: string; errorMessage: string }> = {
  text: { type: "Input.Text", errorMessage: "Fill in this field." },
  number: { type: "Input.Number", errorMessage: "Enter a number in the allowed range." },
  date: { type: "Input.Date", errorMessage: "Pick a date in the allowed range." },
  toggle: { type: "Input.Toggle", errorMessage: "Tick this to go on." },
  select: { type: "Input.ChoiceSet", errorMessage: "Choose an option." },
  multiselect: { type: "Input.ChoiceSet", errorMessage: "Choose at least one option." },
};

export function input(node: CardNode, draft: Draft): CardElement {
  const { name, kind, label, required, options, min, max, maxLength } = specOf(node);
  const { value, placeholder, multiline } = node.props as {
    value?: FieldValue;
    placeholder?: string;
    multiline?: true;
  };
  const element: CardElement = { type: KINDS[kind].type, id: wireIdOf(name) };

  // The client draws its own mark on an input that it validates.
  const mark = required && !draft.clientValidates ? " (required)" : "";
  element[kind === "toggle" ? "title" : "label"] = inert(draft.label(label)) + mark;
  if (placeholder && kind !== "toggle") element.placeholder = draft.label(placeholder);
  if (value !== undefined) element.value = kind === "number" ? value : wireValueOf(kind, value);
  if (multiline) element.isMultiline = true;
  if (maxLength !== undefined) element.maxLength = maxLength;
  if (kind === "multiselect") element.isMultiSelect = true;
  if (kind === "multiselect" || kind === "toggle") element.wrap = true;
  if (options) {
    element.choices = options.map((option) => ({
      title: inert(draft.label(option.label || option.value)),
      value: wireValueOf(kind, option.value),
    }));
  }

  if (draft.clientValidates && (required || min !== undefined || max !== undefined)) {
    if (required) element.isRequired = true;
    // A required input must have a label, and a toggle has only a title so far.
    element.label ??= "Required";
    if (min !== undefined) element.min = min;
    if (max !== undefined) element.max = max;
    element.errorMessage = KINDS[kind].errorMessage;
  }
  return element;
}
