// Turns a sentence of the catalogue into one locale's text. The tab's page runs this too, so it needs nothing of Node.
import type { REASONS, SENTENCES } from "./catalogue.ts";

/** Why something happened. It is stored in English, and translated when it is shown. */
export type Reason = (typeof REASONS)[number];

/** A sentence is known by its English wording. */
export type Sentence = (typeof SENTENCES)[number] | Reason;

/** A sentence with a `{count}` has a form for each of the language's plural categories. */
export type Translation = string | ({ other: string } & { [Form in Intl.LDMLPluralRule]?: string });

/**
 * Some or all of the catalogue in one language.
 *
 * @example
 * const dutch: Wording = { "Show all": "Alles tonen" };
 */
export type Wording = { readonly [Key in Sentence]?: Translation };

type Names<Text> = Text extends `${string}{${infer Name}}${infer Rest}` ? Name | Names<Rest> : never;
export type Values<Text> = [Names<Text>] extends [never]
  ? []
  : [values: { [Name in Names<Text>]: Name extends "count" ? number : string | number }];

/**
 * The catalogue in one locale. Get it from `wordsFor`.
 *
 * @example
 * t("Page {page} of {pages}", { page: 1, pages: 3 });
 */
export interface Words {
  <Text extends Sentence>(sentence: Text, ...values: Values<Text>): string;
  /** The locale that numbers and dates are written in. */
  readonly locale: string;
  /** The language of the sentences, which is English where there is no translation. */
  readonly language: string;
  readonly wording: Wording;
  /** With `decimals`, padded to that many places. */
  number(value: number, decimals?: number): string;
  list(items: readonly string[], conjunction: "and" | "or"): string;
}

/**
 * English needs no `Intl`, which is slow to start.
 *
 * @example
 * isEnglish("en-gb"); // true
 */
export const isEnglish = (locale: string): boolean => locale === "en" || locale.startsWith("en-");

const SINGULAR: { [Key in Sentence]?: string } = {
  "{count} others": "one other",
  "the end of {count} texts": "the end of 1 text",
  "{count} requests": "1 request",
  "{count} rows": "1 row",
  "{count} columns": "1 column",
  "{count} fields": "1 field",
  "{count} chart points": "1 chart point",
  "{count} blocks": "1 block",
  "{label} must have at most {count} decimal places.": "{label} must have at most 1 decimal place.",
};

export const PLACEHOLDER = /\{(\w+)\}/g;

/**
 * Words for a locale. What `wording` lacks is said in English.
 *
 * @example
 * const t = createWords("nl-BE", "nl", { "Show all": "Alles tonen" });
 */
export function createWords(locale: string, language: string, wording: Wording): Words {
  const numbers: Intl.NumberFormat[] = [];
  let plurals: Intl.PluralRules | undefined;
  const lists: { and?: Intl.ListFormat; or?: Intl.ListFormat } = {};

  function number(value: number, decimals?: number): string {
    const plain = decimals ? value.toFixed(decimals) : String(value);
    // Rounding a number would show something other than what is approved.
    if (isEnglish(locale) || /e|\.\d{21}/.test(plain)) return plain;
    const places = plain.split(".")[1]?.length ?? 0;
    numbers[places] ??= new Intl.NumberFormat(locale, {
      minimumFractionDigits: places,
      maximumFractionDigits: places,
      numberingSystem: "latn",
    });
    return numbers[places].format(value);
  }

  function list(items: readonly string[], conjunction: "and" | "or"): string {
    if (items.length < 2) return items.join("");
    if (isEnglish(language)) return `${items.slice(0, -1).join(", ")} ${conjunction} ${items.at(-1)}`;
    lists[conjunction] ??= new Intl.ListFormat(language, {
      type: conjunction === "or" ? "disjunction" : "conjunction",
    });
    return lists[conjunction].format(items);
  }

  function formOf(sentence: Sentence, count: unknown): string {
    const translation = wording[sentence];
    if (translation === undefined) return (count === 1 && SINGULAR[sentence]) || sentence;
    if (typeof translation === "string") return translation;
    plurals ??= new Intl.PluralRules(language);
    return translation[plurals.select(Number(count))] ?? translation.other;
  }

  function say(sentence: Sentence, values?: Record<string, string | number>): string {
    const form = formOf(sentence, values?.count);
    if (!values) return form;
    // One pass, so that braces in someone's name or text stay as they are.
    return form.replace(PLACEHOLDER, (whole, name) => {
      const value = values[name] ?? whole;
      return typeof value === "number" ? number(value) : value;
    });
  }

  return Object.assign(say, { locale, language, wording, number, list }) as Words;
}

/**
 * For what is stored, audited, logged or given to a model. No team's wording changes it.
 *
 * @example
 * english("{count} rows", { count: 1 }); // "1 row"
 */
export const english: Words = createWords("en", "en", {});
