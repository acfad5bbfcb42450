import * as fc from "fast-check";
import { expect, test } from "vitest";
import { conversationKeyOf, parseCardAction } from "#kit/decoder/index.ts";
// The package root re-exports this file, but also loads optional peers that the decoder does not need.
import * as reference from "../../../node_modules/@copilotkit/channels-teams/dist/interaction.js";

const runs = { seed: 2027, numRuns: 2000 };
const json = fc.jsonValue({ maxDepth: 2 });
const often = (usual: fc.Arbitrary<unknown>) => fc.oneof({ arbitrary: usual, weight: 4 }, json);
const optional = { requiredKeys: [] };

const envelope = fc.record({ ckActionId: often(fc.string()), value: json, comment: fc.string() }, optional);
const inputs = fc.dictionary(fc.oneof(fc.string(), fc.constantFrom("__proto__", "msteams", "data")), json);
const nesting = fc.record({ action: often(fc.record({ data: often(envelope) }, optional)) }, optional);
const activity = fc.record(
  {
    type: fc.constantFrom("message", "invoke"),
    text: fc.constantFrom("", "hello"),
    conversation: fc.record({ id: fc.string() }, optional),
    value: often(fc.tuple(inputs, envelope, nesting).map(([a, b, c]) => ({ ...a, ...b, ...c }))),
  },
  optional,
);

test("the same activities decode as they do in @copilotkit/channels-teams", () => {
  let clicks = 0;
  fc.assert(
    fc.property(activity, (generated) => {
      const sent = JSON.parse(JSON.stringify(generated));
      const click = parseCardAction(sent);
      expect(click).toStrictEqual(reference.parseCardAction(sent));
      expect(conversationKeyOf(sent)).toBe(reference.conversationKeyOf(sent));
      if (click) clicks++;
    }),
    runs,
  );
  expect(clicks).toBeGreaterThan(runs.numRuns / 4);
});

test("whatever it is given, the decoder gives a click or nothing, and a string key", () => {
  const anything = fc.anything({ withBigInt: true, withMap: true, withNullPrototype: true, withTypedArray: true });
  fc.assert(
    fc.property(anything, (junk) => {
      for (const given of [junk, { value: junk, conversation: junk }, { conversation: { id: junk } }]) {
        expect(typeof (parseCardAction(given)?.id ?? "")).toBe("string");
        expect(typeof conversationKeyOf(given)).toBe("string");
      }
    }),
    runs,
  );
});

test("an object that throws when read is not a click", () => {
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  for (const given of [proxy, { value: proxy, conversation: proxy }]) {
    expect(parseCardAction(given)).toBeUndefined();
    expect(conversationKeyOf(given)).toBe("");
  }
});

test("an input called __proto__ stays an ordinary key", () => {
  const click = parseCardAction(JSON.parse('{"value":{"ckActionId":"ck:1","__proto__":{"admin":true}}}'));
  expect(Object.keys(click?.values ?? {})).toEqual(["__proto__"]);
  expect(click?.values?.admin).toBeUndefined();
});
