import type { Json } from "../json.ts";
import { isField } from "./fields/specs.ts";
import type { ButtonProps } from "./props.ts";
import { textOf } from "./text/spans.ts";
import { type CardNode, mapLeaves } from "./tree.ts";

/** A button that calls the bot. `action` is the id that its `onClick` has so far. */
type SubmitButton = { title: string; value?: Json; action?: string; rejects: boolean };

export const isButton = (node: CardNode): boolean => node.type === "button";

export const isSubmitButton = (node: CardNode): boolean => isButton(node) && !node.props.url;

/** Gives each button that is not a link the id from `idFor`, in document order. `undefined` leaves it as it is. */
export function bindButtons(tree: CardNode, idFor: (button: SubmitButton) => string | undefined): CardNode {
  return mapLeaves(tree, (node) => {
    if (!isSubmitButton(node)) return node;
    const { value, onClick, rejects }: ButtonProps = node.props;
    const button: SubmitButton = { title: textOf(node), rejects: Boolean(rejects) };
    if (value !== undefined) button.value = value;
    if (onClick) button.action = onClick.id;
    const id = idFor(button);
    if (id === undefined) return node;
    // On Node 20, a spread that is followed by a new property is many times slower than this.
    const props = Object.assign({}, node.props, { onClick: { ...onClick, id } });
    return { type: node.type, props, children: node.children };
  });
}

/** The tree without its inputs and submit buttons, for a settled card. Link buttons stay. */
export function withoutControls(tree: CardNode): CardNode {
  return mapLeaves(tree, (node) => (isSubmitButton(node) || isField(node) ? undefined : node));
}
