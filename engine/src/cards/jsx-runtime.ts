import { type CardNode, type Content, createNode, isNode } from "./tree.ts";

/**
 * The types that TypeScript checks JSX with.
 *
 * @example
 * const heading: JSX.Element = <Header>Done</Header>;
 */
export declare namespace JSX {
  type Element = CardNode;
  type ElementType = (props: never) => Content;
  type ElementChildrenAttribute = { children: unknown };
  type IntrinsicElements = Record<never, never>;
  type IntrinsicAttributes = { key?: string | number };
}

/**
 * Groups content without adding anything to the card.
 *
 * @example
 * const Choice = () => <><Button value="yes">Yes</Button><Button value="no">No</Button></>;
 */
export const Fragment = (props: { children?: Content }): CardNode => createNode("fragment", props);

/**
 * Calls the component at once, so that a tree holds data and never a function.
 *
 * @example
 * jsx(Text, { bold: true, children: "Done" }); // what <Text bold>Done</Text> compiles to
 */
export function jsx<Props>(component: (props: Props) => Content, props: Props): CardNode {
  if (typeof component !== "function") {
    throw new TypeError(`<${component}> is not a card component. Import one from "#kit", such as <Text>.`);
  }
  const content = component(props);
  return isNode(content) ? content : Fragment({ children: content });
}

export { jsx as jsxs, jsx as jsxDEV };
