import {
  blocksOf,
  type CardElement,
  type CardNode,
  type ColumnProps,
  checkDepth,
  findAll,
  type ImageProps,
  isField,
  markdownOf,
  type RawProps,
  type SectionProps,
  spansOf,
} from "copilotkit-teams-engine/platform";
import { input } from "./controls.ts";
import { chart, fieldList, table } from "./data.ts";
import { bytesOf } from "./fit.ts";
import type { Draft } from "./shorten.ts";
import { paragraph, styled } from "./text.ts";
import { capitalized } from "./types.ts";

type Render = (node: CardNode, draft: Draft) => CardElement | undefined;

/** The blocks that shortening may cut or leave out. */
const CONTENT = new Map<string, Render>([
  ["header", (node, draft) => paragraph(spansOf(node, { bold: true }), draft, "Large")],
  ["text", (node, draft) => paragraph(spansOf(node), draft)],
  ["context", (node, draft) => paragraph(spansOf(node, { subtle: true }), draft, "Small")],
  [
    "markdown",
    (node, draft) => styled({ type: "TextBlock", text: draft.text(markdownOf(node)) || " ", wrap: true }, node.props),
  ],
  ["fields", fieldList],
  ["field", fieldList],
  ["table", table],
  ["chart", chart],
  ["image", image],
]);

/** The body elements for a container's children. Buttons are not among them: they go to the top level. */
export function elementsOf(container: CardNode, draft: Draft): CardElement[] {
  const elements: CardElement[] = [];
  let divided = false;
  for (const block of blocksOf(container)) {
    divided ||= block.type === "divider";
    for (const element of render(block, draft)) {
      if (!element) continue;
      // Cards have no rule element, only a line above an element.
      elements.push(divided ? { ...element, separator: true, spacing: "Medium" } : element);
      divided = false;
    }
  }
  return elements;
}

function render(node: CardNode, draft: Draft): (CardElement | undefined)[] {
  switch (node.type) {
    case "message":
    case "actions":
    case "column":
    case "row":
    case "cell":
      return elementsOf(node, draft);
    case "section":
      return [section(node, draft)];
    case "columns":
      return [columns(node, draft)];
    case "input":
    case "select":
      return [input(node, draft)];
    case "raw":
      return [raw(node, draft)];
  }
  const content = CONTENT.get(node.type);
  if (!content) return [];
  // An input written inside a text or a table comes after it, and stays even if the block is left out.
  const element = draft.admitBlock() ? content(node, draft) : undefined;
  return [element, ...findAll(node, isField).map((field) => input(field, draft))];
}

function section(node: CardNode, draft: Draft): CardElement | undefined {
  const { style }: SectionProps = node.props;
  const items = elementsOf(node, draft);
  if (style && items.length > 0) return { type: "Container", style, items };
  return items.length > 1 ? { type: "Container", items } : items[0];
}

function columns(node: CardNode, draft: Draft): CardElement | undefined {
  const filled = blocksOf(node).flatMap((child) => {
    const { width = "stretch" }: ColumnProps = child.type === "column" ? child.props : {};
    const items = render(child, draft).filter(Boolean);
    return items.length > 0 ? [{ type: "Column", width, items }] : [];
  });
  return filled.length > 0 ? { type: "ColumnSet", columns: filled } : undefined;
}

const IMAGE_URL = /^(?:https?:\/\/|data:image\/(?:png|jpeg|gif);base64,)/i;

function image(node: CardNode, draft: Draft): CardElement | undefined {
  const { url, alt, size } = node.props as ImageProps;
  if (!IMAGE_URL.test(url)) {
    throw new Error("An <Image> needs an http(s) address, or a base64 data: URL of a PNG, JPEG or GIF.");
  }
  const element: CardElement = { type: "Image", url, altText: draft.label(alt ?? "") };
  if (size) element.size = capitalized(size);
  return wholeOrNothing(element, draft);
}

function raw(node: CardNode, draft: Draft): CardElement | undefined {
  const { element } = node.props as RawProps;
  if (typeof element?.type !== "string") throw new Error('<Raw> needs an element, such as { type: "Media", … }.');
  // Shortening never removes a button, so an element that holds one is always kept.
  if (holdsButton(element, 0)) return element;
  return draft.admitBlock() ? wholeOrNothing(element, draft) : undefined;
}

function wholeOrNothing(element: CardElement, draft: Draft): CardElement | undefined {
  if (draft.allowance.admits("embedded", bytesOf(element))) return element;
  draft.omit("block");
  return undefined;
}

/** Also refuses controls, whose answers nothing would check and which would outlive the decision. */
function holdsButton(json: unknown, depth: number): boolean {
  if (typeof json !== "object" || json === null) return false;
  checkDepth(depth);
  const { type, data } = json as { type?: unknown; data?: { msteams?: unknown } };
  const kind = typeof type === "string" ? type : "";
  if (kind.startsWith("Input.") || kind === "Action.Execute" || (kind === "Action.Submit" && !data?.msteams)) {
    throw new Error(`<Raw> cannot hold an ${kind}, as its answer would be lost. Use <Input>, <Select> or <Button>.`);
  }
  const inside = Object.values(json).map((value) => holdsButton(value, depth + 1));
  return kind.startsWith("Action.") || inside.includes(true);
}
