import {
  accepts,
  type ButtonProps,
  type CardElement,
  type CardNode,
  type FieldSpec,
  type FieldValue,
  inert,
  isRequiredBy,
  isSafeLink,
  specOf,
  textOf,
  type Words,
  wireIdOf,
  wireValueOf,
} from "copilotkit-teams-engine/platform";
import { type Envelope, envelopeOf, type SubmitAction } from "../envelope.ts";
import { LIMITS } from "./limits.ts";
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

const KINDS: Record<FieldSpec["kind"], { type: string; errorMessage: (t: Words) => string }> = {
  text: { type: "Input.Text", errorMessage: (t) => t("Fill in this field.") },
  password: { type: "Input.Text", errorMessage: (t) => t("Fill in this field.") },
  number: { type: "Input.Number", errorMessage: (t) => t("Enter a number in the allowed range.") },
  date: { type: "Input.Date", errorMessage: (t) => t("Pick a date in the allowed range.") },
  time: { type: "Input.Time", errorMessage: (t) => t("Pick a time in the allowed range.") },
  toggle: { type: "Input.Toggle", errorMessage: (t) => t("Tick this to go on.") },
  select: { type: "Input.ChoiceSet", errorMessage: (t) => t("Choose an option.") },
  multiselect: { type: "Input.ChoiceSet", errorMessage: (t) => t("Choose at least one option.") },
  person: { type: "Input.ChoiceSet", errorMessage: (t) => t("Pick a person.") },
  people: { type: "Input.ChoiceSet", errorMessage: (t) => t("Pick at least one person.") },
};

type Look = { value?: FieldValue; placeholder?: string; multiline?: boolean; expanded?: boolean; dataset?: string };

export function input(node: CardNode, draft: Draft): CardElement {
  const { t } = draft;
  const spec = specOf(node);
  const { name, kind, label, min, max, maxLength, pattern } = spec;
  const { value, placeholder, multiline }: Look = node.props;
  const element: CardElement = { type: KINDS[kind].type, id: wireIdOf(name) };

  // A client's check blocks every button, so it may demand only what they all need. It draws its own mark.
  const needing = draft.submitButtons.filter(({ props }) => isRequiredBy(props, spec));
  const isRequired = needing.length === draft.submitButtons.length && (spec.required || needing.length > 0);
  const mark =
    isRequired || needing.length === 0
      ? ""
      : ` ${t("(required for {buttons})", { buttons: draft.label(needing.map(textOf).join(", ")) })}`;
  element[kind === "toggle" ? "title" : "label"] = inert(draft.label(label) + mark);
  if (placeholder && kind !== "toggle") element.placeholder = draft.label(placeholder);
  if (value !== undefined) element.value = kind === "number" ? value : wireValueOf(kind, value);
  if (multiline) element.isMultiline = true;
  if (maxLength !== undefined) element.maxLength = maxLength;
  if (kind === "password") element.style = "password";
  if (kind === "multiselect" || kind === "people") element.isMultiSelect = true;
  if (kind === "multiselect" || kind === "toggle") element.wrap = true;
  if (element.type === "Input.ChoiceSet") Object.assign(element, choices(spec, node.props, draft));

  // Nobody should have to correct the card's own value in order to reject it.
  const wouldBlock =
    value !== undefined && !accepts(spec, value) && draft.submitButtons.some(({ props }) => props.rejects);
  if (isRequired || (!wouldBlock && (min ?? max ?? pattern) !== undefined)) {
    if (isRequired) element.isRequired = true;
    // A required input must have a label, and a toggle has only a title so far.
    element.label ??= t("Required");
    if (min !== undefined) element.min = min;
    if (max !== undefined) element.max = max;
    if (pattern !== undefined) element.regex = `^(?:${pattern})$`;
    const usual = pattern === undefined ? KINDS[kind].errorMessage(t) : t("Enter this in the right format.");
    element.errorMessage = inert(draft.label(spec.errorMessage ?? usual));
  }
  return element;
}

const query = (dataset: string) => ({ "choices.data": { type: "Data.Query", dataset } });

function choices({ kind, options, search }: FieldSpec, { value, expanded, dataset }: Look, draft: Draft): object {
  if (!options) return { choices: [], ...query("graph.microsoft.com/users") };
  const chosen = [value].flat();
  const shown = search
    ? options.filter((option, index) => index < LIMITS.firstOptions || chosen.includes(option.value))
    : options;
  const choices = shown.map((option) => ({
    title: inert(draft.label(option.label || option.value)),
    value: wireValueOf(kind, option.value),
  }));
  if (search) return { choices, style: "filtered", ...(dataset && query(dataset)) };
  return expanded ? { choices, style: "expanded" } : { choices };
}
