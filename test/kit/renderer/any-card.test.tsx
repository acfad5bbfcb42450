import { createRequire } from "node:module";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { bindButtons, withoutControls } from "#engine/cards/buttons.ts";
import { fieldsOf } from "#engine/cards/fields.ts";
import { renderAdaptiveCard } from "#kit/renderer/index.ts";
import { LIMITS } from "#kit/renderer/limits.ts";
import { anyTree } from "./arbitrary.tsx";
import { bytesOf, ofType, paragraphsOf } from "./inspect.ts";

// The package's main file needs a browser's module loader. Its bundle runs in Node.
const { AdaptiveCard, SerializationContext, Versions } = createRequire(import.meta.url)(
  "adaptivecards/dist/adaptivecards.js",
);

/** What Microsoft's parser objects to. Only Teams knows charts. */
function objections(json: object): string[] {
  const context = new SerializationContext(Versions.v1_5);
  const card = new AdaptiveCard();
  card.parse(json, context);
  const events = Array.from({ length: context.eventCount }, (_, index) => context.getEventAt(index));
  return [...events, ...card.validateProperties().validationEvents]
    .map((event) => event.message)
    .filter((message) => !message.includes('Unknown element type "Chart.'));
}

test("Microsoft's parser does object to a faulty card", () => {
  const body = [{ type: "Hologram" }, { type: "Input.Text" }];
  expect(objections({ type: "AdaptiveCard", version: "1.5", body })).toHaveLength(2);
});

test("any card parses in Microsoft's adaptivecards, fits the budget and keeps its controls", () => {
  let shortened = 0;
  fc.assert(
    fc.property(anyTree, fc.constantFrom(LIMITS.cardBytes, 6000), (tree, budget) => {
      const card = renderAdaptiveCard(tree, { budget, footer: "Approved by Ana" });
      expect(objections(card)).toEqual([]);
      expect(bytesOf(card)).toBeLessThanOrEqual(budget);
      expect(card.body.length).toBeLessThanOrEqual(LIMITS.bodyElements);
      expect(JSON.stringify(card), "half of a surrogate pair").not.toMatch(/\\ud[89a-f]/);
      expect(paragraphsOf(card).at(-1)).toBe("Approved by Ana");

      const offered: string[] = [];
      bindButtons(tree, ({ title }) => void offered.push(title));
      expect((card.actions ?? []).map((action) => action.title)).toEqual(offered);
      expect(ofType(card, "Input.").map((input) => input.id)).toEqual(fieldsOf(tree).map((field) => field.name));
      if (JSON.stringify(card).includes("Shortened to fit")) shortened++;
    }),
    { seed: 2027, numRuns: 300 },
  );
  expect(shortened).toBeGreaterThan(50);
  expect(shortened).toBeLessThan(250);
});

test("a stored tree renders as the original does, and settles with no controls", () => {
  fc.assert(
    fc.property(anyTree, (tree) => {
      const stored = JSON.parse(JSON.stringify(tree));
      expect(JSON.stringify(renderAdaptiveCard(stored))).toBe(JSON.stringify(renderAdaptiveCard(tree)));
      const settled = renderAdaptiveCard(withoutControls(stored));
      expect([...ofType(settled, "Input."), ...ofType(settled, "Action.")]).toEqual([]);
    }),
    { seed: 2028, numRuns: 60 },
  );
});
