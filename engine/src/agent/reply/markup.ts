import remend from "remend";

// Past these, a paragraph is left as it is, since the work would grow with the square of its length.
const MOST_OPEN_MARKS = 32;
const LONGEST_REPAIRED = 4000;

const FENCE = /^[ \t]*(`{3,}(?=[^`\n]*$)|~{3,})(.*)$/gm;

/** The code block that is open at the end of the text, if one is, and where the last closed one ended. */
export function fencesIn(text: string) {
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
