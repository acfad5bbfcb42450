// The HTML copy of a message, which alone has its links' addresses, its emoji and what was forwarded.
import type { Quote } from "copilotkit-teams-engine/platform";
import { type DomUtils, ElementType, parseDocument } from "htmlparser2";
import type { Body, Piece } from "./message.ts";

type Node = ReturnType<typeof parseDocument>["children"][number];
type Element = ReturnType<typeof DomUtils.getElementsByTagName>[number];

const BLOCK = /^(p|div|li|tr|h[1-6]|pre|blockquote|codeblock|hr)$/;
/** Reading recurses, so what is nested deeper than any message of Teams' is left out. */
const DEEPEST = 100;

export function readHtml(html: string): Body {
  const quotes: Quote[] = [];
  const emoji: string[] = [];

  const readAll = (nodes: Node[], depth: number): Piece[] =>
    depth > DEEPEST ? ["…"] : nodes.flatMap((node) => read(node, depth + 1));
  const textIn = (nodes: Node[], depth: number) =>
    readAll(nodes, depth)
      .map((piece) => (typeof piece === "string" ? piece : piece.name))
      .join("")
      .trim();

  function read(node: Node, depth: number): Piece[] {
    // Teams breaks the lines of its source between blocks.
    if (node.type === ElementType.Text) return node.data.includes("\n") && !node.data.trim() ? [] : [node.data];
    if (node.type !== ElementType.Tag) return [];
    const { name, attribs, children } = node;
    const kind = attribs.itemtype?.split("/").at(-1)?.toLowerCase();

    if (kind === "mention" || name === "at") return [{ name: textIn(children, depth) }];
    if (kind === "emoji" || name === "emoji") {
      if (attribs.src) emoji.push(attribs.src);
      return [attribs.alt ?? "", ...readAll(children, depth)];
    }
    if (kind === "forward" || kind === "reply") {
      const author = children.find((child) => (child as Partial<Element>).attribs?.itemprop === "mri");
      const rest = children.filter((child) => child !== author);
      quotes.push({ kind, author: author && textIn([author], depth), text: textIn(rest, depth) });
      return ["\n"];
    }
    if (name === "a" && attribs.href) return [linkOf(textIn(children, depth), attribs.href)];
    if (name === "br") return ["\n"];

    const content = readAll(children, depth);
    if (name === "td" || name === "th") return [...content, "\t"];
    if (!BLOCK.test(name)) return content;
    const opening = `${node.prev && !isBlock(node.prev) ? "\n" : ""}${{ li: "- ", blockquote: "> " }[name] ?? ""}`;
    return [opening, ...content, "\n"];
  }

  return { pieces: readAll(parseDocument(html).children, 0), quotes, emoji };
}

/** Or the white space that follows one. */
const isBlock = (node: Node) =>
  node.type === ElementType.Tag ? BLOCK.test(node.name) : node.type === ElementType.Text && !node.data.trim();

/** A title can say anything, so the address stands beside it unless the two are the same. */
function linkOf(title: string, address: string): string {
  const bare = (text: string) => text.replace(/^(https?:\/\/|mailto:)|\/$/gi, "");
  return !title ? address : bare(title) === bare(address) ? title : `${title} (${address})`;
}
