import { isEnglish, type Words } from "./words.ts";

/** The number that an error shows as an example. */
export const EXAMPLE_NUMBER = 1234.5;

/**
 * A number as someone typed it in their locale, in the form that JavaScript reads. Undefined if it is not one, or if a
 * colleague could read it as another: "1.234" is about one in English and over a thousand in German.
 *
 * @example
 * readTypedNumber("1.234,5", wordsFor({ locale: "de" })); // "1234.5"
 */
export function readTypedNumber(typed: string, { locale }: Pick<Words, "locale">): string | undefined {
  const text = typed.normalize("NFKC").trim().replace(/^−/, "-").replace(/\s/g, " ").replaceAll("'", "’");
  const { group, decimal } = separatorsOf(locale);
  if (decimal === "." && /^[+-]?(?:\d+\.?|\d*\.\d+)(?:e[+-]?\d+)?$/i.test(text)) return text;
  const [whole = "", fraction, ...rest] = text.split(decimal);
  if (rest.length > 0 || (fraction !== undefined && !/^\d+$/.test(fraction))) return undefined;
  const [first = "", ...groups] = whole.split(whole.includes(group) ? group : " ");
  if (!(groups.length > 0 ? /^[+-]?[1-9]\d{0,2}$/ : /^[+-]?\d+$/).test(first)) return undefined;
  // India groups in twos before the last three digits.
  const isGroup = (digits: string, index: number) =>
    /^\d{3}$/.test(digits) || (/-in$/i.test(locale) && index < groups.length - 1 && /^\d\d$/.test(digits));
  if (!groups.every(isGroup)) return undefined;
  if (groups.length === 1 && fraction === undefined && /[.,]/.test(whole)) return undefined;
  return first + groups.join("") + (fraction === undefined ? "" : `.${fraction}`);
}

function separatorsOf(locale: string): { group: string; decimal: string } {
  if (isEnglish(locale)) return { group: ",", decimal: "." };
  const parts = new Intl.NumberFormat(locale, { numberingSystem: "latn" }).formatToParts(1234567.5);
  const partOf = (type: string) =>
    parts
      .find((part) => part.type === type)
      ?.value.replace(/\s/, " ")
      .replace("'", "’");
  return { group: partOf("group") ?? " ", decimal: partOf("decimal") ?? "." };
}
