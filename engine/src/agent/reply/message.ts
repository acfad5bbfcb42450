import { Markdown } from "../../cards/components.ts";
import { markdownOf } from "../../cards/literal.ts";
import type { OutboundMessage } from "../../cards/renderer.ts";
import { capabilitiesOf } from "../../messaging/channels.ts";
import type { Conversation } from "../../people/person.ts";
import { clip, pagesOf } from "../../support/text.ts";
import type { Source } from "../tool.ts";
import { fencesIn } from "./markup.ts";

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
    .replace(/<(?=ima?ge?\b)/gi, "<\u2060");

/** A source within Teams' limits. */
export const citable = ({ title, url = "", abstract }: Source): Source => ({
  title: clip(title.trim() || "Source", 80),
  abstract: abstract && clip(abstract, 160),
  url: /^https?:\/\//i.test(url) && url.length <= LONGEST_URL ? url : undefined,
});

/** An answer as messages, each labelled as made by AI and carrying the sources that it cites. */
export function answerMessages(to: Conversation, answer: string, sources: Source[]): OutboundMessage[] {
  const pages = splitAnswer(answer).map((page) => safeMarkdown(page).trimEnd());
  return pages.filter(Boolean).map((text, index, all) => ({
    type: "message",
    text,
    textFormat: "markdown",
    entities: [labelFor(text, sources)],
    ...(capabilitiesOf(to).feedback &&
      index === all.length - 1 && { channelData: { feedbackLoop: { type: "default" } } }),
  }));
}

/** Cuts between paragraphs, or else lines or words. A code block that is cut is closed, and opened again. */
function splitAnswer(answer: string): string[] {
  const pages: string[] = [];
  let reopened = "";
  for (let start = 0; start < answer.length; ) {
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
