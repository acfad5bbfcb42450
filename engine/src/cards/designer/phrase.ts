import { randomInt } from "node:crypto";

/** Digits survive an expression that changes case, and nobody's data can guess them. */
const SECRET = `${randomInt(1e12, 1e13)}${randomInt(1e12, 1e13)}`;

/** Stands where the template names something that the data lacks. */
export const missing = (path: string): string => `${SECRET}:${path}:${SECRET}`;

export const missingIn = (text: string): string | undefined => new RegExp(`${SECRET}:(.*?):${SECRET}`).exec(text)?.[1];

/** A string of the template that still knows which parts its author wrote: `bound` goes between those of `written`. */
export class Phrase {
  constructor(
    readonly written: readonly string[],
    readonly bound: readonly string[],
  ) {}

  /** Anything that is not a phrase came from the data whole. */
  static of(value: unknown): Phrase {
    return value instanceof Phrase ? value : new Phrase(["", ""], [String(value ?? "")]);
  }

  parts<Part>(wrap: (bound: string) => Part): (string | Part)[] {
    return this.written.flatMap((text, index) => (index === 0 ? [text] : [wrap(this.bound[index - 1] ?? ""), text]));
  }

  toString(): string {
    return this.parts(String).join("");
  }
}

/** Plain JSON again, with each bound part passed through `wrap`. */
export const withoutPhrases = (json: unknown, wrap: (bound: string) => string = String) =>
  JSON.parse(JSON.stringify(json, (_, value) => (value instanceof Phrase ? value.parts(wrap).join("") : value)));

// biome-ignore lint/suspicious/noExplicitAny: JSON from a file, whose properties are checked where they are read
export type Element = Record<string, any>;

export const stringOf = (value: unknown): string | undefined =>
  value === undefined || value === null ? undefined : String(value);

/** Clients read the names of sizes, styles and colours in any case. */
export const lower = (value: unknown): string => String(value ?? "").toLowerCase();
