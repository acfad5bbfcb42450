import * as fc from "fast-check";
import { expect, test } from "vitest";
import { answerMessages, closeMarkup, safeMarkdown, settledPart } from "./markdown.ts";

test.each([
  ["Hello", "Hello"],
  ["a **b", "a"],
  ["a **b*", "a"],
  ["a **b** c", "a **b** c"],
  ["a ***b* c", "a"],
  ["a _b", "a"],
  ["a ~~b", "a"],
  ["snake_case and 2 * 3 < 7 ", "snake_case and 2 * 3 < 7"],
  ["* one\n* two", "* one\n* two"],
  ["a `b *", "a"],
  ["a `b *` c", "a `b *` c"],
  ["a [b](https://exa", "a"],
  ["a [b](https://example.com/_x) c", "a [b](https://example.com/_x) c"],
  ["a [1]", "a"],
  ["a [1].", "a [1]."],
  ["a\n```js\nb", "a"],
  ["a\n```js\n*b\n```\nc", "a\n```js\n*b\n```\nc"],
  ["a\n-", "a"],
  ["a *b\n\nc", "a *b\n\nc"],
  ["a \ud83d", "a"],
])("of %j a stream shows %j", (text, shown) => expect(settledPart(text)).toBe(shown));

test.each([
  ["a **b", "a **b**"],
  ["a **", "a"],
  ["a `b", "a `b`"],
  ["a [b](https://exa", "a b"],
  ["```js\na *b", "```js\na *b\n```"],
  ["It costs $5", "It costs $5"],
])("of %j an edit shows %j", (text, shown) => expect(closeMarkup(text)).toBe(shown));

test("whatever a stream has shown, the final message begins with it", () => {
  const marks = [
    "*",
    "**",
    "_",
    "`",
    "```",
    "~~",
    "[",
    "]",
    "](",
    ")",
    "!",
    "<",
    ">",
    "\\",
    "\n",
    "\n\n",
    "\r\n",
    " ",
    "-",
  ];
  const piece = fc.constantFrom(...marks, "word", "1.", "😀", "<img", "javascript:x", "https://example.com");
  const property = fc.property(fc.array(piece, { maxLength: 14 }), (pieces) => {
    const text = pieces.join("");
    const whole = answerMessages({ feedback: true }, text, [])[0]?.text ?? "";
    for (let end = 0; end <= text.length; end++) {
      const shown = safeMarkdown(settledPart(text.slice(0, end)));
      expect(whole.slice(0, shown.length)).toBe(shown);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 3000 });
});

test("an answer cannot make the client fetch an image, or link to a script", () => {
  expect(safeMarkdown("![a](https://example.com/?q) !\u0000[b](https://example.com) <IMG src=x>")).toBe(
    "! [a](https://example.com/?q) ! [b](https://example.com) <\u2060IMG src=x>",
  );
  expect(safeMarkdown("<video poster=x> List<Object>")).toBe("<\u2060video poster=x> List<Object>");
  expect(safeMarkdown("[a](javascript:x) [b](java\u0001script:x)")).not.toContain("](java");
});

test("a paragraph that would be slow to mend is held back by a stream, and left as it is by an edit", () => {
  expect(settledPart(`Hello ${"[".repeat(40)}${"]".repeat(40)} there`)).toBe("Hello");
  const long = `${"![a]".repeat(100_000)} **b`;
  expect(closeMarkup(long)).toBe(long);
  expect(closeMarkup(`${long}\n\n**c`)).toBe(`${long}\n\n**c**`);
});
