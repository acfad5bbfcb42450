import { type CardNode, clip, type Words } from "copilotkit-teams-engine/platform";
import { LIMITS } from "./limits.ts";

export type Amounts = {
  /** Code units of each text. */
  text: number;
  /** Rows, fields or points of each list. */
  entries: number;
  /** Bytes of each image or raw element. */
  embedded: number;
  blocks: number;
};

/** How much content an attempt at a card may keep. */
export class Allowance {
  /** The most that the content has asked for, above which a limit changes nothing. */
  readonly asked: Amounts = { text: 0, entries: 0, embedded: 0, blocks: 0 };

  constructor(readonly most: Amounts) {}

  admits(kind: keyof Amounts, amount: number): boolean {
    if (amount > this.asked[kind]) this.asked[kind] = amount;
    return amount <= this.most[kind];
  }
}

/** What can be left out, named as the card's notice names it. */
export type Omission = "text" | "row" | "column" | "field" | "chart point" | "block";

/** One attempt at rendering part of a card within an allowance. It counts what it leaves out. */
export class Draft {
  /** Whether the part holds something that needs the chat's full width. */
  wide = false;
  private blocks = 0;

  constructor(
    readonly allowance: Allowance,
    readonly omitted: Map<Omission, number>,
    private readonly rules: { submitButtons: CardNode[]; keepsFirstLine: boolean; t: Words },
  ) {}

  get submitButtons(): CardNode[] {
    return this.rules.submitButtons;
  }

  get t(): Words {
    return this.rules.t;
  }

  omit(what: Omission, count = 1): void {
    if (count > 0) this.omitted.set(what, (this.omitted.get(what) ?? 0) + count);
  }

  /** Whether there is room for one more block of content. */
  admitBlock(): boolean {
    if (this.allowance.admits("blocks", ++this.blocks)) return true;
    this.omit("block");
    return false;
  }

  entries<T>(items: readonly T[], what: Omission): readonly T[] {
    if (this.allowance.admits("entries", items.length)) return items;
    const kept = items.slice(0, this.allowance.most.entries);
    this.omit(what, items.length - kept.length);
    return kept;
  }

  text(text: string): string {
    const { keepsFirstLine } = this.rules;
    this.rules.keepsFirstLine = false;
    if (this.allowance.admits("text", text.length)) return text;
    if (!keepsFirstLine) return this.clipped(text, this.allowance.most.text);
    const lineEnd = text.search(/[\r\n]/);
    return lineEnd < 0 ? text : this.clipped(text, Math.max(this.allowance.most.text, lineEnd + 1));
  }

  label(text: string): string {
    return this.clipped(String(text), LIMITS.label);
  }

  private clipped(text: string, max: number): string {
    if (text.length > max) this.omit("text");
    return clip(text, max);
  }
}

/** The sentence that tells a reader what is missing. */
export function noticeOf(omitted: Map<Omission, number>, t: Words): string {
  const counted: Record<Omission, (count: number) => string> = {
    text: (count) => t("the end of {count} texts", { count }),
    row: (count) => t("{count} rows", { count }),
    column: (count) => t("{count} columns", { count }),
    field: (count) => t("{count} fields", { count }),
    "chart point": (count) => t("{count} chart points", { count }),
    block: (count) => t("{count} blocks", { count }),
  };
  const parts = [...omitted].map(([what, count]) => counted[what](count));
  return t("Shortened to fit. Left out: {parts}.", { parts: parts.join(", ") });
}
