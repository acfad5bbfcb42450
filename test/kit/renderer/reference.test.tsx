import * as reference from "@copilotkit/channels-teams/render";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Button } from "#engine/cards/components.ts";
import type { Json } from "#engine/support/json.ts";
import { renderAdaptiveCard } from "#kit/renderer/index.ts";
import { type Loose, times } from "./inspect.ts";

const ours = (buttons: Loose[]) =>
  renderAdaptiveCard(buttons.map(({ title, ...props }) => Button({ ...props, children: title }))).actions;

const theirs = (buttons: Loose[]) =>
  reference.renderAdaptiveCard(
    buttons.map(({ title, ...props }) => ({
      type: "button",
      props: { ...props, children: [{ type: "text", props: { value: title } }] },
    })),
  ).actions;

const button = fc.record(
  {
    title: fc.oneof(fc.string({ unit: "grapheme" }), fc.string({ minLength: 250, maxLength: 262 })),
    onClick: fc.record({ id: fc.string({ minLength: 1 }) }),
    value: fc.oneof(fc.constantFrom(false, 0, "", null), fc.jsonValue({ maxDepth: 2 }) as fc.Arbitrary<Json>),
    style: fc.constantFrom("primary", "danger", "destructive", "unheard-of"),
    url: fc.oneof({ arbitrary: fc.constant(""), weight: 2 }, fc.webUrl()),
    rejects: fc.boolean(),
  },
  { requiredKeys: ["title"] },
);

test("the same buttons give the same actions as @copilotkit/channels-teams, byte for byte", () => {
  fc.assert(
    fc.property(fc.array(button, { maxLength: 6 }), (buttons) => {
      expect(JSON.stringify(ours(buttons))).toBe(JSON.stringify(theirs(buttons)));
    }),
    { seed: 2027, numRuns: 1000 },
  );
});

test("buttons past the sixth go to the overflow menu, where the reference drops them", () => {
  const buttons = times(8, (index) => ({ title: `Option ${index}`, value: index }));
  expect(ours(buttons)).toEqual([
    ...(theirs(buttons) ?? []),
    { type: "Action.Submit", title: "Option 6", data: { value: 6 }, mode: "secondary" },
    { type: "Action.Submit", title: "Option 7", data: { value: 7 }, mode: "secondary" },
  ]);
});

test("a long title is cut between characters, where the reference cuts through one", () => {
  const buttons = [{ title: `${"a".repeat(254)}😀😀` }];
  expect(ours(buttons)?.[0]?.title).toBe(`${"a".repeat(254)}…`);
  expect(theirs(buttons)?.[0]?.title).toBe(`${"a".repeat(254)}\ud83d…`);
});

test("a script link is refused, where the reference sends it", () => {
  const buttons = [{ title: "Open", url: "javascript:void(0)" }];
  expect(() => ours(buttons)).toThrow(/must start with https/);
  expect(theirs(buttons)?.[0]?.url).toBe("javascript:void(0)");
});
