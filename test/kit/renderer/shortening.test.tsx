import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import {
  Button,
  Cell,
  Field,
  Fields,
  Image,
  Input,
  Raw,
  Row,
  Section,
  Select,
  Table,
  Text,
} from "#engine/cards/components.ts";
import type { Content } from "#engine/cards/tree.ts";
import { largestFitting } from "#kit/renderer/fit.ts";
import { renderAdaptiveCard, renderMessage } from "#kit/renderer/index.ts";
import { LIMITS } from "#kit/renderer/limits.ts";
import { bytesOf, ofType, paragraphsOf, times } from "./inspect.ts";

const showAll = { type: "Action.Submit", title: "Show all", data: { msteams: { type: "task/fetch" } } };

test("the longest text gives way first, and the card uses the room it has", () => {
  const card = renderAdaptiveCard([<Text>{"审".repeat(11_000)}</Text>, <Text>Total: $90</Text>]);
  expect(paragraphsOf(card)).toEqual([
    expect.stringMatching(/^审+…$/),
    "Total: $90",
    "Shortened to fit. Left out: the end of 1 text.",
  ]);
  expect(LIMITS.cardBytes - bytesOf(card)).toBeOneOf([0, 1, 2]);
});

test.each(["👩‍👩‍👧‍👦", "🇵🇱", "e\u0301", "👍🏽", "𠮷"])("%s is never split", (character) => {
  for (let budget = 1000; budget < 1030; budget++) {
    const [kept] = paragraphsOf(renderAdaptiveCard(character.repeat(2000), { budget }));
    expect(kept).toMatch(new RegExp(`^(?:${character})+…$`, "u"));
  }
});

test("a long table loses rows before the text after it, and the card counts them", () => {
  const row = <Row>{times(14, (index) => Cell({ children: index }))}</Row>;
  const card = renderAdaptiveCard([<Table>{times(5000, () => row)}</Table>, <Text>Total: $90</Text>]);
  expect(paragraphsOf(card).slice(-2)).toEqual([
    "Total: $90",
    `Shortened to fit. Left out: ${5000 - ofType(card, "TableRow").length} rows, 2 columns.`,
  ]);
});

test("an oversized image is left out alone", () => {
  const image = <Image alt="Plan" url={`data:image/png;base64,${"A".repeat(40_000)}`} />;
  expect(paragraphsOf(renderAdaptiveCard([image, <Text>Below</Text>]))).toEqual([
    "Below",
    "Shortened to fit. Left out: 1 block.",
  ]);
});

test("inputs and buttons after the hundredth block stay", () => {
  const link = { type: "ActionSet", actions: [{ type: "Action.OpenUrl", title: "Log", url: "https://example.com" }] };
  const card = renderAdaptiveCard([
    times(150, (index) => <Text>{index}</Text>),
    times(5, (index) => <Input name={`note${index}`} />),
    <Raw element={link} />,
    <Button>Go</Button>,
  ]);
  expect(card.body).toHaveLength(100);
  expect(ofType(card, "Input.")).toHaveLength(5);
  expect(ofType(card, "Action.").map((action) => action.title)).toEqual(["Log", "Go"]);
  expect(paragraphsOf(card).at(-1)).toBe("Shortened to fit. Left out: 50 blocks.");
});

test("a card whose controls alone are too big is refused", () => {
  expect(() => renderAdaptiveCard(<Button value={"x".repeat(30_000)}>Go</Button>)).toThrow(/do not fit in 28000/);
  expect(() => renderAdaptiveCard(<Select name="who" options={times(2000, String)} />)).toThrow(/`search`/);
});

test("the footer stays whole while the body can give way", () => {
  const comment = "c".repeat(20_000);
  const card = renderAdaptiveCard("b".repeat(11_000), { footer: [<Text>Approved</Text>, <Text>{comment}</Text>] });
  expect(paragraphsOf(card)).toEqual([expect.stringMatching(/^b{7000,}…$/), expect.any(String), "Approved", comment]);
});

test("the footer's first line stays whole when the rest cannot", () => {
  const decision = `Approved by ${"Ana, ".repeat(150)}`;
  const fields = <Fields>{times(40, () => Field({ label: "Note", children: "n".repeat(4000) }))}</Fields>;
  for (const footer of [[<Text>{decision}</Text>, fields], `${decision}\n${"n".repeat(4000)}`]) {
    const card = renderAdaptiveCard("Deploy 7", { footer, budget: 1400 });
    expect(paragraphsOf(card).join("\n")).toContain(decision);
    expect(bytesOf(card)).toBeLessThanOrEqual(1400);
  }
});

test("the whenShortened action appears only when something is missing, within the budget", () => {
  expect(renderAdaptiveCard("Short", { whenShortened: showAll }).actions).toBeUndefined();
  const card = renderAdaptiveCard("x".repeat(5000), { whenShortened: showAll, budget: 2000 });
  expect(card.actions).toEqual([showAll]);
  expect(bytesOf(card)).toBe(2000);
});

test.each(["x", '"', "\u0001", "😀"])("a text message of too many %j is shortened visibly", (character) => {
  const { text } = renderMessage(character.repeat(100_000));
  expect(text).toMatch(/…\n\n\(Shortened to fit/u);
  expect(JSON.stringify(text).length).toBeLessThanOrEqual(LIMITS.messageText);
  expect(JSON.stringify(text).length).toBeGreaterThan(LIMITS.messageText - 6);
});

test("text that is too long becomes a card when there is a way to see the rest", () => {
  const message = renderMessage("x".repeat(100_000), { whenShortened: showAll });
  expect(message.attachments?.[0]?.content.actions).toEqual([showAll]);
});

test("nesting past the limit is refused, in components, arrays and raw JSON", () => {
  const nested = <T,>(seed: T, wrap: (inner: T) => T) => times(50_000, String).reduce(wrap, seed);
  for (const content of [
    nested<Content>("x", (inner) => <Section>{inner}</Section>),
    nested<Content>("x", (inner) => [inner]),
    <Raw element={nested({ type: "Container" }, (inner) => ({ type: "Container", items: [inner] }))} />,
  ]) {
    expect(() => renderMessage(content)).toThrow(/more than 32 levels/);
  }
});

test("the search for the most that fits is exact, and brief however unevenly room shrinks", () => {
  const costs = fc.array(fc.oneof(fc.nat(3), fc.constant(0), fc.nat(5000)), { maxLength: 1000, size: "max" });
  const search = fc.property(costs, fc.nat(300_000), (costs, budget) => {
    const rooms = [budget];
    for (const cost of costs) rooms.push(rooms.at(-1) - cost);
    const roomAt = vi.fn((amount) => rooms[amount]);

    const found = largestFitting({ amount: 0, room: budget }, costs.length, roomAt);

    expect(found).toBe(rooms.findLastIndex((room) => room >= 0));
    expect(roomAt.mock.calls.length).toBeLessThanOrEqual(17);
  });
  fc.assert(search, { seed: 1, numRuns: 200 });
});
