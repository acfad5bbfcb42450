import { Lexer, type Token } from "marked";
import { markdownOf } from "../cards/literal.ts";
import { plainTextOf } from "../cards/text.ts";
import type { CardNode } from "../cards/tree.ts";
import { clip } from "../support/text.ts";

/** Enough of a `<Markdown>` for a title and a preview. */
const MARKDOWN_READ = 1000;

/** A card's first line and the paragraph after it, to stand for it in a list. */
export function openingOf(card: CardNode): { title: string; preview: string } {
  const text = plainTextOf(withoutMarkup(card)).trim();
  const [title = ""] = text.split("\n", 1);
  const [paragraph = ""] = text.slice(title.length).trim().split("\n\n", 1);
  return { title: clip(title, 120), preview: clip(paragraph, 200).replaceAll("\n", " · ") };
}

function withoutMarkup(node: CardNode): CardNode {
  const children =
    node.type === "markdown"
      ? [wordsOf(Lexer.lexInline(markdownOf(node).slice(0, MARKDOWN_READ), { gfm: false }))]
      : node.children.map((child) => (typeof child === "string" ? child : withoutMarkup(child)));
  return { ...node, children };
}

const wordsOf = (tokens: Token[]): string =>
  tokens.map((token) => ("tokens" in token && token.tokens ? wordsOf(token.tokens) : token.raw)).join("");
