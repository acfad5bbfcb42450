// A model's Markdown as messages: made safe, split into pages, and fit to show while it is unfinished.
import remend from "remend";
import { pagesOf } from "../bot/internals.ts";
import { Markdown } from "../cards/components.ts";
import { clip, markdownOf, type OutboundMessage } from "../platform.ts";
import type { Source } from "./tool.ts";

/** With every character escaped as JSON, or with twenty citations, it is still within what Teams takes. */
const PAGE_LENGTH = 16_000;
/** No page is cut before this, so the first one always begins with what was streamed. */
export const STREAMED_LENGTH = PAGE_LENGTH / 2;
const MOST_CITATIONS = 20;
const LONGEST_URL = 1000;

/**
 * A model's text as Markdown that is safe to show. A client fetches an image unasked, so an injected prompt could
 * send the conversation away in its address. Here it becomes a link, by a space that leaves code such as `vec![]` valid.
 */
export const safeMarkdown = (text: string): string =>
  markdownOf(Markdown({ children: text.replace(/[^\P{Cc}\n\t]/gu, "") }))
    .replaceAll("![", "! [")
    .replace(/<(?=ima?ge?\b|(?:video|audio|source|iframe|embed|object)[\s/])/gi, "<\u2060");

/** A source within Teams' limits. */
export const citable = ({ title, url = "", abstract }: Source): Source => ({
  title: clip(title.trim() || "Source", 80),
  abstract: abstract && clip(abstract, 160),
  url: /^https?:\/\//i.test(url) && url.length <= LONGEST_URL ? url : undefined,
});

/** An answer as messages, each labelled as made by AI and carrying the sources that it cites. */
export function answerMessages(
  channel: { feedback: boolean; extendedMarkdown?: boolean },
  answer: string,
  sources: Source[],
): OutboundMessage[] {
  const pages = splitAnswer(answer).map((page) => safeMarkdown(page).trimEnd());
  return pages.filter(Boolean).map((text, index, all) => ({
    type: "message",
    text,
    textFormat: channel.extendedMarkdown ? "extendedmarkdown" : "markdown",
    entities: [labelFor(text, sources)],
    ...(channel.feedback && index === all.length - 1 && { channelData: { feedbackLoop: { type: "default" } } }),
  }));
}

/** Cuts between paragraphs, or else lines or words. A code block that is cut is closed, and opened again. */
function splitAnswer(answer: string): string[] {
  const pages: string[] = [];
  let reopened = "";
  for (let start = 0; start < answer.length;) {
    const [longest = "", more] = pagesOf(answer.slice(start, start + PAGE_LENGTH + 2), PAGE_LENGTH);
    const paragraphEnd = more === undefined ? -1 : longest.lastIndexOf("\n\n");
    const taken = paragraphEnd > STREAMED_LENGTH ? longest.slice(0, paragraphEnd + 2) : longest;
    const page = reopened + taken;
    const { open } = fencesIn(page);
    pages.push(open ? `${page.trimEnd()}\n${open.marks.slice(0, 80)}` : page);
    reopened = open ? `${open.line.slice(0, 80)}\n` : "";
    start += taken.length;
  }
  return pages;
}

/** Teams takes one such entity per message, so the label and the citations share it. */
function labelFor(text: string, sources: Source[]): object {
  const cited = new Set(Array.from(text.matchAll(/\[(\d{1,4})\]/g), ([, position]) => Number(position)));
  const citation = [...cited].flatMap((position) => {
    const source = sources[position - 1];
    if (!source) return [];
    const { title: name, abstract, url } = source;
    return {
      "@type": "Claim",
      position,
      appearance: { "@type": "DigitalDocument", name, abstract: abstract || name, url },
    };
  });
  return {
    type: "https://schema.org/Message",
    "@type": "Message",
    "@context": "https://schema.org",
    "@id": "",
    additionalType: ["AIGeneratedContent"],
    ...(citation.length > 0 && { citation: citation.slice(0, MOST_CITATIONS) }),
  };
}

// Past these, a paragraph is left as it is, since the work would grow with the square of its length.
const MOST_OPEN_MARKS = 32;
const LONGEST_REPAIRED = 4000;

const FENCE = /^[ \t]*(`{3,}(?=[^`\n]*$)|~{3,})(.*)$/gm;

/** The code block that is open at the end of the text, if one is, and where the last closed one ended. */
function fencesIn(text: string) {
  let open: { index: number; line: string; marks: string } | undefined;
  let lastEnd = 0;
  for (const { 0: line, 1: marks = "", 2: info = "", index } of text.matchAll(FENCE)) {
    if (!open) open = { index, line, marks };
    else if (marks.startsWith(open.marks) && info.trim() === "") [open, lastEnd] = [undefined, index + line.length];
  }
  return { open, lastEnd };
}

/** A last line that has only begun a list, heading, rule or quote, or half of a character. */
const UNDECIDED_END = /(?:^|\n)[-+#>=|\d.) \t]{1,40}$|[\\!\ud800-\udbff]$/;
/** What may yet become a link or a tag, which `safeMarkdown` would then alter. */
const UNDECIDED_TARGET = /(?:<|\][(:][\s><]{0,8})[\w+.:&\\-]{0,70}\/?$/;
const TOKEN = /\\.|`+|\*+|_+|~{2,}|~$|\]\(|[[\])>]|<(?=[a-z/]|$)/gi;

/** The longest start of the text with no unclosed markup. More text never changes it, only adds to it. */
export function settledPart(written: string): string {
  const text = written.replace(UNDECIDED_TARGET, (end) => (end.startsWith("]") ? "]" : ""));
  const { open, lastEnd } = fencesIn(text);
  if (open) return text.slice(0, open.index).trimEnd();
  // Inline markup cannot outlast its paragraph.
  const start = Math.max(lastEnd, text.lastIndexOf("\n\n"));
  const paragraph = text.slice(start).replace(UNDECIDED_END, "");
  return (text.slice(0, start) + paragraph.slice(0, firstUnclosed(paragraph))).trimEnd();
}

function firstUnclosed(text: string): number | undefined {
  const open: Array<{ mark: string; index: number }> = [];
  const close = (mark: string) => {
    const position = open.findLastIndex((one) => one.mark === mark);
    return position < 0 ? undefined : open.splice(position)[0];
  };
  for (const { 0: mark, index } of text.matchAll(TOKEN)) {
    if (open.length > MOST_OPEN_MARKS) break;
    const [before = " ", after] = [text[index - 1], text[index + mark.length]];
    const inside = open.at(-1)?.mark ?? "";
    // At the very end, a run of marks may yet grow, and a bracket may yet turn out to be a link.
    if (after === undefined && /^[`*_~\]]/.test(mark)) return open[0]?.index ?? index;
    if (inside.startsWith("`")) {
      if (mark === inside || (inside === "`" && mark === "\\`")) open.pop();
    } else if (mark === ")" || inside === "(") {
      if (mark === ")" && inside === "(") open.pop();
    } else if (mark === "]" || mark === ">") {
      close(mark === "]" ? "[" : "<");
    } else if (mark === "](") {
      open.push({ mark: "(", index: close("[")?.index ?? index });
    } else if (/^[`[<]/.test(mark)) {
      open.push({ mark, index });
    } else if (!mark.startsWith("\\")) {
      const isInWord = mark.startsWith("_") && /[\p{L}\p{N}]{2}/u.test(before + after);
      const units = mark.startsWith("~") ? ["~"] : [...mark];
      for (const unit of isInWord ? [] : units) {
        const closes = /\S/.test(before) && open.some((one) => one.mark === unit && one.index < index);
        if (closes) close(unit);
        else if (/\S/.test(after ?? "")) open.push({ mark: unit, index });
      }
    }
  }
  return open[0]?.index;
}

/** The text so far with its open markup closed, for a message that can be replaced. */
export function closeMarkup(text: string): string {
  const { open, lastEnd } = fencesIn(text);
  if (open) return `${text.trimEnd()}\n${open.marks}`;
  const start = Math.max(lastEnd, text.lastIndexOf("\n\n"));
  if (text.length - start > LONGEST_REPAIRED) return text.trimEnd();
  const paragraph = text.slice(start).replace(UNDECIDED_END, (end) => (end === "!" ? end : ""));
  const begun = paragraph.replace(/(?<=^|\s)[*_~`[]{1,3}$/, "");
  const options = { linkMode: "text-only", katex: false, singleTilde: false, comparisonOperators: false } as const;
  return (text.slice(0, start) + remend(begun, options)).trimEnd();
}
