let graphemes: Intl.Segmenter | undefined;

/**
 * The text if it fits in `max` code units; otherwise as many whole characters as fit, and an ellipsis.
 *
 * @example
 * clip("Deploy to production", 7); // "Deploy…"
 */
export function clip(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, boundaryAtOrBefore(text, max - 1))}…`;
}

/** The last place up to `index` where a cut leaves every character whole, accents, flags and emoji included. */
export function boundaryAtOrBefore(text: string, index: number): number {
  graphemes ??= new Intl.Segmenter();
  // A boundary depends on one code point after it at most, so the rest of a long text need not be read.
  return graphemes.segment(text.slice(0, index + 2)).containing(index)?.index ?? 0;
}

/** Splits text into parts of at most `max` code units that join up to it again, at a line or word where it can. */
export function pagesOf(text: string, max: number): string[] {
  const pages: string[] = [];
  let start = 0;
  while (text.length - start > max) {
    const ahead = text.slice(start, start + max + 2);
    const whole = ahead.slice(0, boundaryAtOrBefore(ahead, max) || max);
    const cut = ["\n", " "].map((gap) => whole.lastIndexOf(gap) + 1).find((index) => index > max / 2) ?? whole.length;
    pages.push(whole.slice(0, cut));
    start += cut;
  }
  return [...pages, text.slice(start)];
}

/** The start of a text on one line, enough for someone to recognise it. */
export function quote(text: string): string {
  const line = text
    .slice(0, 400)
    .trim()
    .replace(/\s*\n\s*/g, " – ");
  const [start = ""] = /^.{0,100}$|^.{40,100}(?=\s)|^.{100}/su.exec(line) ?? [];
  return `“${start}${start === line ? "" : "…"}”`;
}

/** The source of a regular expression that matches this text and nothing else. */
export const literalPattern = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
