import type { TextStyle } from "../props.ts";
import { type CardNode, isParent } from "../tree.ts";

/** A stretch of text in one style. */
export type Span = { text: string; style: TextStyle };

/** The text inside a node, with the styles of the `<Text>` elements around each part. */
export function spansOf(node: CardNode, inherited: TextStyle = {}, spans: Span[] = []): Span[] {
  const style = node.type === "text" ? Object.assign({}, inherited, node.props) : inherited;
  for (const child of node.children) {
    if (typeof child === "string") spans.push({ text: child, style });
    else if (isParent(child)) spansOf(child, style, spans);
  }
  return spans;
}

export function textOf(node: CardNode): string {
  let text = "";
  for (const child of node.children) text += typeof child === "string" ? child : isParent(child) ? textOf(child) : "";
  return text;
}

/** A container's children as blocks. Bare text forms one paragraph with any `<Text>` that it touches. */
export function blocksOf({ children }: CardNode): CardNode[] {
  if (children.every((child) => typeof child !== "string")) return children;
  const blocks: CardNode[] = [];
  let paragraph: CardNode | undefined;
  children.forEach((child, index) => {
    const touchesText = typeof children[index - 1] === "string" || typeof children[index + 1] === "string";
    if (typeof child !== "string" && !(child.type === "text" && touchesText)) {
      paragraph = undefined;
      blocks.push(child);
    } else if (paragraph) {
      paragraph.children.push(child);
    } else {
      paragraph = { type: "text", props: {}, children: [child] };
      blocks.push(paragraph);
    }
  });
  return blocks;
}
