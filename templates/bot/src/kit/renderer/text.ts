import { type CardElement, type Span, splitMacros, type TextStyle } from "copilotkit-teams-engine/platform";
import type { Draft } from "./shorten.ts";
import { capitalized } from "./types.ts";

type Size = "Small" | "Large";

/** Literal text, shortened to the draft's allowance. */
export function paragraph(spans: Span[], draft: Draft, size?: Size): CardElement {
  const whole = spans.reduce((text, span) => text + span.text, "");
  const kept = draft.text(whole);
  if (kept === whole) return richText(spans, size);

  const shortened: Span[] = [];
  let start = 0;
  for (const { text, style } of spans) {
    if (start >= kept.length) break;
    shortened.push({ text: kept.slice(start, start + text.length), style });
    start += text.length;
  }
  return richText(shortened, size);
}

/** Literal text. Unlike a TextBlock or a FactSet, a RichTextBlock is never parsed as Markdown. */
export function richText(spans: Span[], size?: Size): CardElement {
  const inlines: CardElement[] = [];
  for (const { text, style } of spans) {
    // Each reader's client writes these in its own zone and locale.
    const parts = style.time ? [`{{DATE(${style.time}, SHORT)}} {{TIME(${style.time})}}`] : splitMacros(text);
    for (const part of parts) if (part !== "") inlines.push(run(part, style, size));
  }
  // Clients refuse a block with no runs, and an empty cell still needs one.
  return { type: "RichTextBlock", inlines: inlines.length > 0 ? inlines : [run(" ", {})] };
}

function run(text: string, style: TextStyle, size?: Size): CardElement {
  const element: CardElement = { type: "TextRun", text };
  if (size) element.size = size;
  return styled(element, style);
}

export function styled(element: CardElement, style: TextStyle): CardElement {
  if (style.bold) element.weight = "Bolder";
  if (style.italic) element.italic = true;
  if (style.subtle) element.isSubtle = true;
  if (style.monospace) element.fontType = "Monospace";
  if (style.color) element.color = capitalized(style.color);
  return element;
}
