// Chooses the words for a conversation or a person: the team's own, then those that ship, then English.
import { readFileSync } from "node:fs";
import { LRUCache } from "lru-cache";
import { literalPattern } from "../support/text.ts";
import { REASONS, SENTENCES } from "./catalogue.ts";
import {
  createWords,
  english,
  PLACEHOLDER,
  type Reason,
  type Sentence,
  type Values,
  type Wording,
  type Words,
} from "./words.ts";

export { english, type Sentence, type Wording, type Words };

export const SHIPPED: readonly string[] = ["de", "es", "fr", "ja", "pl", "zh"];

const own = new Map<string, Wording>();
const known = new LRUCache<string, Words>({ max: 200 });

/**
 * The engine's sentences for a conversation, or for anything else that has a `locale`.
 *
 * @example
 * const t = wordsFor(thread.conversation);
 * t.list(["Ada", "Ben"], "or"); // "Ada oder Ben"
 */
export function wordsFor(reader: { readonly locale?: string } | undefined): Words {
  const wanted = reader?.locale || "en";
  let words = known.get(wanted);
  if (!words) {
    words = choose(wanted);
    known.set(wanted, words);
  }
  return words;
}

function choose(wanted: string): Words {
  const locale = /^en\b/i.test(wanted) ? wanted.toLowerCase() : canonical(wanted);
  if (!locale) return choose("en");
  // "de-ch" reads "de", and then its own.
  const tags = locale.split("-").map((_, index, parts) => parts.slice(0, index + 1).join("-"));
  const spoken = tags.filter((tag) => own.has(tag) || SHIPPED.includes(tag));
  const layers = spoken.length > 0 ? spoken.flatMap((tag) => [shipped(tag), own.get(tag)]) : [own.get("en")];
  return createWords(locale, spoken.at(-1) ?? "en", Object.assign({}, ...layers));
}

/** Undefined for a tag that `Intl` would throw on, or would replace with the server's own locale. */
function canonical(tag: string): string | undefined {
  try {
    return Intl.NumberFormat.supportedLocalesOf(tag.replaceAll("_", "-"))[0]?.toLowerCase();
  } catch {
    return undefined;
  }
}

function shipped(language: string): Wording {
  if (!SHIPPED.includes(language)) return {};
  try {
    // The same path leads there from a bundle's dist/chunks/.
    return JSON.parse(readFileSync(new URL(`../languages/${language}.json`, import.meta.url), "utf8")).sentences;
  } catch (error) {
    // An approval in English is better than none.
    process.emitWarning(`The translation "${language}" could not be read, so English is used. ${error}`);
    return {};
  }
}

const namesIn = (text: string): string[] => Array.from(text.matchAll(PLACEHOLDER), ([name]) => name);

/** What is wrong with a wording, if anything. A plural form may spell its count out. */
export function problemsIn(wording: Wording): string[] {
  const sentences = new Set<string>([...SENTENCES, ...REASONS]);
  return Object.entries(wording).flatMap(([sentence, translation]) => {
    if (!sentences.has(sentence)) return `"${sentence}" is not a sentence of the catalogue.`;
    const isPlural = typeof translation !== "string";
    const forms: unknown[] = isPlural ? [translation?.other, ...Object.values(translation ?? {})] : [translation];
    if (!forms.every((form) => typeof form === "string" && form.trim()))
      return `"${sentence}" needs some text, or plural forms that include \`other\`.`;
    const wanted = namesIn(sentence);
    return (forms as string[]).flatMap((form) => [
      ...namesIn(form).flatMap((name) => (wanted.includes(name) ? [] : `"${form}" cannot use ${name}.`)),
      ...wanted.flatMap((name) =>
        form.includes(name) || (isPlural && name === "{count}") ? [] : `"${form}" lacks ${name}.`,
      ),
    ]);
  });
}

/**
 * Rewords some of the engine's sentences, or adds a language, for every bot in this process. Call it before `run()`.
 *
 * @example
 * defineLanguage("en", { "Hand on": "Delegate" });
 * defineLanguage("nl", { "Sent by {caller}.": "Verzonden door {caller}." });
 */
export function defineLanguage(locale: string, wording: Wording): void {
  const tag = canonical(locale);
  if (!tag) throw new RangeError(`"${locale}" is not a language tag, such as "nl" or "pt-BR".`);
  const problems = new Set(problemsIn(wording));
  if (problems.size > 0) throw new TypeError(`The wording for "${locale}" is not right. ${[...problems].join(" ")}`);
  own.set(tag, { ...own.get(tag), ...wording });
  known.clear();
}

/**
 * A reason as it is stored and audited: in English. The engine translates it when it is shown.
 *
 * @example
 * throw new FileError(because("it took too long"));
 */
export const because = <Text extends Reason>(reason: Text, ...values: Values<Text>): string =>
  english(reason, ...values);

let patterns: [Reason, RegExp][] | undefined;
const LONGEST_REASON = 1000;

/** A stored reason in the reader's language. One that a person or a team's code wrote stays as it is. */
export function explained(t: Words, stored: string): string {
  if (stored.length > LONGEST_REASON || !REASONS.some((reason) => t.wording[reason])) return stored;
  // A request that ends for several reasons lists them.
  if (stored.includes("; "))
    return stored
      .split("; ")
      .map((one) => explained(t, one))
      .join("; ");
  // The longest first, since "{who} could not…" also matches "The group {group} could not…".
  patterns ??= REASONS.toSorted((one, other) => other.length - one.length).map((reason) => [
    reason,
    new RegExp(`^${literalPattern(reason).replace(/\\\{(\w+)\\\}/g, "(?<$1>.+?)")}$`, "is"),
  ]);
  for (const [reason, pattern] of patterns) {
    const match = pattern.exec(stored);
    if (!match) continue;
    const values = { ...match.groups };
    if (values.reason) values.reason = explained(t, values.reason);
    return (t as (sentence: Sentence, values: object) => string)(reason, values);
  }
  return stored;
}
