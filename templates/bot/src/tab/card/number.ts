/** A sign, digits with or without thousands separators, and decimals after a point or a comma. */
const NUMBER = /^([+-]?)(\d*|[1-9]\d{0,2}([.,'’\s])\d{3}(?:\3\d{3})*)(?:([.,])(\d+))?$/;
/** `1,250` and `1.250` are over a thousand in some countries and under two in others. `1250,000` may lack a comma. */
const AMBIGUOUS = /^([+-]?[1-9](?:\d{0,2}|\d+(?=,)))[.,](\d{3})$/;
/** A JavaScript number keeps this many for certain. */
const EXACT_DIGITS = 15;

/** Reads a number as people write it in any country, but only if it can mean nothing else. */
export function readNumber(typed: string): { text: string; problem?: string } {
  const text = typed.trim().replace("−", "-");
  if (text === "") return { text };
  const refuse = (problem: string) => ({ text: "", problem });

  const [, before, after] = AMBIGUOUS.exec(text) ?? [];
  if (after) {
    const decimals = after.endsWith("0") ? after.slice(0, 2) : `${after}0`;
    return refuse(`${text} can be read in two ways. Write ${before}${after} or ${before}.${decimals}.`);
  }
  const [, sign, whole, separator, mark, decimals = ""] = NUMBER.exec(text) ?? [];
  if (!(whole || decimals) || (mark && mark === separator)) return refuse("Write a number, such as 1250 or 12.50.");

  const digits = whole?.replace(/\D/g, "");
  const plain = `${sign}${digits}${decimals && `.${decimals}`}`;
  const isExact = `${digits}${decimals}`.replace(/^0+|0+$/g, "").length <= EXACT_DIGITS || `${Number(plain)}` === plain;
  return isExact ? { text: plain } : refuse(`Write at most ${EXACT_DIGITS} digits, such as 1250.75.`);
}
