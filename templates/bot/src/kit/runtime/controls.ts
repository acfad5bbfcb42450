import { isDeepStrictEqual } from "node:util";
import { bindButtons, type CardNode, fieldsOf } from "../renderer/index.ts";
import type { Controls, OfferedButton } from "../store/documents.ts";
import { digestOf } from "./digest.ts";

const BUTTON_ID = /^ck:([0-9a-f]{48}):([\w-]{1,16})$/;

/**
 * Gives each button with an action an id, and with `isQuestion` every other submit button too. The id is the
 * message's unguessable id and the button's key. An action's key follows from what the button does, so that a click
 * on an earlier edit of the card still means what it showed.
 */
export function bindControls(
  tree: CardNode,
  messageId: string,
  { isQuestion = false } = {},
): Controls & { card: CardNode } {
  const buttons: OfferedButton[] = [];
  const card = bindButtons(tree, (button) => {
    if (!button.action && !isQuestion) return undefined;
    const key = button.action ? digestOf([button.action, button.value, button.rejects]) : String(buttons.length);
    buttons.push({ key, ...button });
    return buttonId(messageId, key);
  });
  return { card, buttons, fields: buttons.length > 0 ? fieldsOf(tree) : [] };
}

export const buttonId = (messageId: string, key: string): string => `ck:${messageId}:${key}`;

export function parseButtonId(id: string): { messageId: string; key: string } | undefined {
  const [, messageId, key] = BUTTON_ID.exec(id) ?? [];
  return messageId && key ? { messageId, key } : undefined;
}

/** The key picks the button. A value may be missing from the click, but may not be another one. */
export const offeredButton = (buttons: OfferedButton[], key: string, value: unknown): OfferedButton | undefined =>
  buttons.find((button) => button.key === key && (value === undefined || isDeepStrictEqual(value, button.value)));

/** The button that a shortened question gets. */
export const FULL_CONTENT = { key: "full", title: "Show all" };
