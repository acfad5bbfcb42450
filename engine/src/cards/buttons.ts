import { isDeepStrictEqual } from "node:util";
import { digestOf } from "../support/ids.ts";
import type { Json } from "../support/json.ts";
import type { ButtonProps } from "./components.ts";
import { type FieldSpec, fieldsOf, isField } from "./fields.ts";
import { textOf } from "./text.ts";
import { type CardNode, mapLeaves } from "./tree.ts";

/** A button that calls the bot. `action` is the id that its `onClick` has so far. */
type SubmitButton = { title: string; value?: Json; action?: string; rejects: boolean; requires?: string[] };

/**
 * A button as it is stored with its card. A click names it by its `key`.
 *
 * @example
 * const approve: OfferedButton = { key: "0", title: "Approve", value: "approve", rejects: false };
 */
export type OfferedButton = {
  key: string;
  title: string;
  value?: Json;
  rejects: boolean;
  requires?: string[];
  action?: string;
};

/** What a card offered: the only things that a click on it can mean. */
export type Controls = { buttons: OfferedButton[]; fields: FieldSpec[] };

/**
 * Whether a node is a button of any kind, a link included.
 *
 * @example
 * const buttons = findAll(tree, isButton);
 */
export const isButton = (node: CardNode): boolean => node.type === "button";

/**
 * Whether a node is a button that calls the bot, and not a link.
 *
 * @example
 * isSubmitButton(<Button url="https://example.com">Open</Button>); // false
 */
export const isSubmitButton = (node: CardNode): boolean => isButton(node) && !node.props.url;

/** Gives each button that is not a link the id from `idFor`, in document order. `undefined` leaves it as it is. */
export function bindButtons(tree: CardNode, idFor: (button: SubmitButton) => string | undefined): CardNode {
  return mapLeaves(tree, (node) => {
    if (!isSubmitButton(node)) return node;
    const { value, onClick, rejects, requires }: ButtonProps = node.props;
    const button: SubmitButton = { title: textOf(node), rejects: Boolean(rejects) };
    if (value !== undefined) button.value = value;
    if (onClick) button.action = onClick.id;
    if (requires?.length) button.requires = [requires].flat();
    const id = idFor(button);
    if (id === undefined) return node;
    return { ...node, props: { ...node.props, onClick: { ...onClick, id } } };
  });
}

/** The tree without its inputs and submit buttons, for a settled card. Link buttons stay. */
export function withoutControls(tree: CardNode): CardNode {
  return mapLeaves(tree, (node) => (isSubmitButton(node) || isField(node) ? undefined : node));
}

const BUTTON_ID = /^ck:([0-9a-f]{48}):([\w-]{1,16})$/;

/**
 * Gives each button with an action an id, and with `isRequest` every other submit button too. The id is the
 * message's unguessable id and the button's key. An action's key follows from what the button does, so that a click
 * on an earlier edit of the card still means what it showed.
 */
export function bindControls(
  tree: CardNode,
  messageId: string,
  { isRequest = false } = {},
): Controls & { card: CardNode } {
  const buttons: OfferedButton[] = [];
  const card = bindButtons(tree, (button) => {
    if (!button.action && !isRequest) return undefined;
    const { action, value, rejects, requires = [] } = button;
    const key = action ? digestOf([action, value, rejects, ...requires]) : String(buttons.length);
    buttons.push({ key, ...button });
    return buttonId(messageId, key);
  });
  const fields = buttons.length > 0 ? fieldsOf(tree) : [];
  for (const { title, requires } of buttons) {
    const missing = requires?.find((name) => !fields.some((field) => field.name === name));
    if (missing !== undefined) {
      throw new Error(`The button "${title}" requires "${missing}", but the card has no field with that \`name\`.`);
    }
  }
  return { card: fields.some(({ search }) => search) ? bindSearches(card, messageId) : card, buttons, fields };
}

/** Names, in each select that searches, the message whose options Teams should ask for. */
function bindSearches(card: CardNode, messageId: string): CardNode {
  return mapLeaves(card, (node) => {
    if (node.type !== "select" || !node.props.search) return node;
    return { ...node, props: { ...node.props, dataset: buttonId(messageId, searchKeyOf(String(node.props.name))) } };
  });
}

export const searchKeyOf = (fieldName: string): string => digestOf(["search", fieldName]);

export const buttonId = (messageId: string, key: string): string => `ck:${messageId}:${key}`;

export function parseButtonId(id: string): { messageId: string; key: string } | undefined {
  const [, messageId, key] = BUTTON_ID.exec(id) ?? [];
  return messageId && key ? { messageId, key } : undefined;
}

/** The key picks the button. A value may be missing from the click, but may not be another one. */
export const offeredButton = (buttons: OfferedButton[], key: string, value: unknown): OfferedButton | undefined =>
  buttons.find((button) => button.key === key && (value === undefined || isDeepStrictEqual(value, button.value)));

/** The button that a shortened request gets. */
export const FULL_CONTENT = { key: "full" };

/** The button of a request whose approvers may give it to someone else. */
export const HAND_ON = { key: "hand-on" };
