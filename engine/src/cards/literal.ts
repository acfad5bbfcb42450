import { textOf } from "./text.ts";
import { type CardNode, isParent } from "./tree.ts";

const WORD_JOINER = "\u2060";
const HAIR_SPACE = "\u200a";
/** Nothing invisible stops a backtick. Unicode counts this character as the same one, and Markdown does not. */
const BACKTICK_TWIN = "\u1fef";

/** The inside of `{{DATE(`, `{{TIME(` and `<at>`, which Teams expands even where it parses no Markdown. */
const INSIDE_MACRO = /(?<=\{)(?=\{(?:DATE|TIME)\()|(?<=<)(?=\/?at\b)/i;

/**
 * Splits text so that no part holds a whole macro. Each part goes in a run of its own.
 *
 * @example
 * splitMacros("<at>Ben"); // ["<", "at>Ben"]
 */
export const splitMacros = (text: string): string[] => (/[{<]/.test(text) ? text.split(INSIDE_MACRO) : [text]);

const MAY_BE_SYNTAX = /[\]{<&\\~_*`\r\n]|^[\s\d#>+=-]/;
const OPENS_INLINE = /\](?=[(:[])|\{(?=\{)|<(?=\S)|&(?=#?\w{1,32};)|\\(?=[^\p{L}\p{N}])|~(?=~)/gu;
const OPENS_BLOCK = /^(?=[\s#>+=-]|\d{1,9}[.)](?:\s|$))/;
const UNDERSCORE_AT_EDGE = /(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;

/**
 * Makes one line of text literal where a card takes a single string and may parse it, such as an option's title.
 * Clients disagree on backslash escapes, so invisible characters break up the syntax instead.
 *
 * @example
 * const choice = { title: inert(option.label), value: option.value };
 */
export function inert(text: string): string {
  if (!MAY_BE_SYNTAX.test(text)) return text;
  return text
    .replace(/[\r\n]+/g, " ")
    .replace(OPENS_INLINE, `$&${WORD_JOINER}`)
    .replace(UNDERSCORE_AT_EDGE, `${WORD_JOINER}_${WORD_JOINER}`)
    .replaceAll("*", `${HAIR_SPACE}*${HAIR_SPACE}`)
    .replaceAll("`", BACKTICK_TWIN)
    .replace(OPENS_BLOCK, WORD_JOINER);
}

const SAFE_SCHEME = "(?:https?://|mailto:|tel:)";
const SAFE_LINK = new RegExp(`^${SAFE_SCHEME}`, "i");
// An `&` may start an entity that spells a scheme.
const OTHER_SCHEME = String.raw`(?!${SAFE_SCHEME})[\w+.\\-]{0,64}[:&]`;
// Narrow enough to leave code alone, such as `if row[0]:` above `try:`, or `vector<std::string>`.
const OPENS_UNSAFE_LINK = new RegExp(
  String.raw`\](?=[(:][\s>]*(?:<${OTHER_SCHEME}|${OTHER_SCHEME}\S))|` +
    String.raw`<(?!${SAFE_SCHEME})(?=[\w+.-]{1,32}:/|(?:javascript|vbscript|data|file):)`,
  "gi",
);

/**
 * Whether an address is `https`, `http`, `mailto` or `tel`.
 *
 * @example
 * isSafeLink("file:///report.pdf"); // false
 */
export const isSafeLink = (url: string): boolean => SAFE_LINK.test(url);

/**
 * The source of a `<Markdown>`. A `<Text>` inside it stays literal, and a link to an unsafe scheme becomes text.
 *
 * @example
 * markdownOf(<Markdown>**From:** <Text>Ben</Text></Markdown>); // "**From:** Ben"
 */
export function markdownOf(node: CardNode): string {
  return sourceOf(node).replace(OPENS_UNSAFE_LINK, `$&${WORD_JOINER}`);
}

/** Where a literal text could form syntax with what stands beside it, such as `(address)` after `[1]`. */
const OPEN_EDGE = /^(?=[(:[])|(?<=[\]{<&\\~!])$/g;

function sourceOf(node: CardNode | string): string {
  if (typeof node === "string") return node;
  if (node.type === "text") return inert(textOf(node)).replace(OPEN_EDGE, WORD_JOINER);
  return isParent(node) ? node.children.map(sourceOf).join("") : "";
}
