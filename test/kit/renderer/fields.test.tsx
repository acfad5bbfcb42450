import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Button, Input, Select } from "#engine/cards/components.ts";
import { fieldsOf, toWireValues } from "#engine/cards/fields.ts";
import { type Content, toTree } from "#engine/cards/tree.ts";
import { readFields } from "#engine/cards/validation.ts";
import { parseCardAction } from "#kit/decoder/index.ts";
import { renderAdaptiveCard } from "#kit/renderer/index.ts";
import { ofType } from "./inspect.ts";

const form = toTree([
  <Input name="reason" label="Reason" required maxLength={10} />,
  <Input name="amount" label="Amount" type="number" min={0} max={500} />,
  <Input name="due" label="Due" type="date" min="2027-01-01" max="2028-12-31" />,
  <Input name="urgent" label="Urgent" type="toggle" />,
  <Select name="team" label="Team" options={["Ops, EU", "Sales"]} />,
  <Select name="sites" label="Sites" multi options={["Paris, TX", "Paris", "100%2C"]} />,
]);
const specs = fieldsOf(form);
const read = (values: object, rejects = false) => readFields(specs, { reason: "Audit", ...values }, { rejects });

test("answers come back typed, without keys that are not on the card", () => {
  const sent = {
    amount: "0",
    due: "2028-02-29",
    urgent: "true",
    team: "Ops, EU",
    sites: "Paris%2C TX,Paris",
    admin: "1",
  };
  expect(read(sent)).toEqual({
    ok: true,
    fields: {
      reason: "Audit",
      amount: 0,
      due: "2028-02-29",
      urgent: true,
      team: "Ops, EU",
      sites: ["Paris, TX", "Paris"],
    },
  });
});

test("numbers and toggles are also read when a client sends them typed", () => {
  expect(read({ amount: 1.5, urgent: true })).toEqual({
    ok: true,
    fields: { reason: "Audit", amount: 1.5, urgent: true },
  });
});

test("blank answers are unset, and an unset toggle is off", () => {
  expect(read({ amount: "", due: null, team: " ", sites: "", urgent: "" })).toStrictEqual({
    ok: true,
    fields: { reason: "Audit", urgent: false },
  });
});

test.each([
  [{ reason: " \n" }, "Reason is required."],
  [{ reason: "x".repeat(11) }, "Reason must be at most 10 characters."],
  [{ reason: { toString: 1 } }, "Reason could not be read."],
  [{ amount: "1,5" }, "Amount must be a number."],
  [{ amount: "0x10" }, "Amount must be a number."],
  [{ amount: "Infinity" }, "Amount must be a number."],
  [{ amount: "9007199254740993" }, "Amount has too many digits."],
  [{ amount: "-1" }, "Amount must be 0 or more."],
  [{ amount: "500.01" }, "Amount must be 500 or less."],
  [{ due: "2027-02-29" }, "Due must be a date (YYYY-MM-DD)."],
  [{ due: "2027-13-01" }, "Due must be a date (YYYY-MM-DD)."],
  [{ due: "2026-12-31" }, "Due must be 2027-01-01 or later."],
  [{ due: "2029-01-01" }, "Due must be 2028-12-31 or earlier."],
  [{ urgent: "yes" }, "Urgent must be on or off."],
  [{ team: "Ops" }, "Team must be one of the listed options."],
  [{ sites: "Paris,Rome" }, "Sites must be among the listed options."],
])("%j is refused: %s", (values, problem) => {
  expect(read(values)).toEqual({ ok: false, problems: [problem] });
});

test("a required toggle must be on, and text has a length limit by default", () => {
  const consent = fieldsOf(toTree([<Input name="Terms" type="toggle" required />, <Input name="Note" />]));
  expect(readFields(consent, { Terms: "false", Note: "x".repeat(4001) })).toEqual({
    ok: false,
    problems: ["Terms must be ticked.", "Note must be at most 4000 characters."],
  });
});

test("a lenient reading keeps what is valid and drops the rest", () => {
  expect(read({ reason: "", amount: "lots", team: "Sales" }, true)).toEqual({
    ok: true,
    fields: { team: "Sales", urgent: false },
  });
});

test("any names and options survive the trip through a card and a click", () => {
  const reserved = fc.constantFrom("value", "ckActionId", "action", "msteams", "__proto__", "toString", "field:value");
  const word = fc
    .string({ unit: fc.constantFrom("a", ",", "%", "2C", " ", "审"), minLength: 1 })
    .filter((s) => !!s.trim());
  const some = (item: fc.Arbitrary<string>) => fc.uniqueArray(item, { minLength: 1, maxLength: 5 });
  fc.assert(
    fc.property(some(fc.oneof(reserved, word)), some(word), (names, options) => {
      const tree = toTree(names.map((name) => <Select name={name} multi options={options} />));
      const inputs = ofType(renderAdaptiveCard(tree), "Input.");
      const sent = Object.fromEntries(
        inputs.map(({ id, choices }) => [id, choices.map((choice: { value: string }) => choice.value).join(",")]),
      );
      const fields = Object.fromEntries(names.map((name) => [name, options]));
      const click = parseCardAction({ value: Object.assign({ ckActionId: "ck:go", value: 1 }, sent) });

      expect(click).toMatchObject({ id: "ck:go", value: 1 });
      expect(sent.msteams).toBeUndefined();
      expect(JSON.stringify(readFields(fieldsOf(tree), click?.values))).toBe(JSON.stringify({ ok: true, fields }));
      expect(toWireValues(fieldsOf(tree), fields)).toEqual(sent);
    }),
    { seed: 2027, numRuns: 300 },
  );
});

test("a value that starts out wrong does not stop a rejection in the client", () => {
  const fields = [<Input name="a" type="number" max={5} value={9} />, <Input name="b" pattern="x" value="y" />];
  expect(JSON.stringify(renderAdaptiveCard([fields, <Button rejects>No</Button>]))).not.toMatch(/"(max|regex)"/);
  expect(ofType(renderAdaptiveCard([fields, <Button>Yes</Button>]), "Input.")).toMatchObject([
    { max: 5 },
    { regex: "^(?:x)$" },
  ]);
});

test("the client demands a field only if every button does, and always checks a range", () => {
  const [reason, amount] = ofType(renderAdaptiveCard([form, <Button style="danger">Delete</Button>]), "Input.");
  expect(reason).toMatchObject({ label: "Reason", isRequired: true });
  expect(amount).toMatchObject({ min: 0, max: 500 });

  const card = renderAdaptiveCard([form, <Button>Approve</Button>, <Button rejects>Reject</Button>]);
  expect(JSON.stringify(card)).not.toMatch(/"(isRequired|associatedInputs)"/);
  expect(ofType(card, "Input.")[1]).toMatchObject({ min: 0, max: 500 });
  expect(ofType(card, "Input.")[0]?.label).toBe("Reason (required for Approve)");
});

test.each<[Content, RegExp]>([
  [[<Input name="a" />, <Select name="a" options={["x"]} />], /Two fields on a card are named "a"/],
  [<Input name=" " />, /a name/],
  [<Select name="a" options={[]} />, /has no options/],
  [<Select name="a" options={[""]} />, /blank value/],
  [<Select name="a" options={["x", "x"]} />, /Two options of "a"/],
])("a form that could not be read back is refused (%#)", (content, message) => {
  expect(() => fieldsOf(toTree(content))).toThrow(message);
  expect(() => renderAdaptiveCard(content)).toThrow(message);
});
