// `npm run check` is the test here: it fails when a line marked as an error compiles.
import { expect, test } from "vitest";
import * as z from "zod";
import { Button, defineAction, Field, Input, Select, Text } from "#kit";

const vote = defineAction("vote", z.enum(["up", "down"]), () => {});
const refresh = defineAction("refresh", z.undefined(), () => {});

test("a button takes only the values that its action takes", () => {
  expect((<Button onClick={vote} value="up" />).props).toEqual({ onClick: { id: "vote" }, value: "up" });
  <Button onClick={refresh} />;
  <Button value={{ any: ["json", null] }} />;
  // @ts-expect-error: not one of the action's values
  <Button onClick={vote} value="sideways" />;
  // @ts-expect-error: the action needs a value
  <Button onClick={vote} />;
  // @ts-expect-error: the action takes no value
  <Button onClick={refresh} value="up" />;
  // @ts-expect-error: a date does not survive JSON
  <Button value={new Date()} />;
});

test("a closure is refused as a click handler", () => {
  // @ts-expect-error: a closure cannot survive a restart
  expect(() => <Button onClick={() => {}} />).toThrow(/named action/);
});

test("only card components and text can be shown", () => {
  const Later = async () => <Text>Soon</Text>;
  // @ts-expect-error: a component cannot be async
  expect(() => <Later />).toThrow(/Promise/);
  // @ts-expect-error: a card is not HTML
  expect(() => <div />).toThrow(/<div> is not a card component/);
  // @ts-expect-error: a date must be formatted first
  expect(() => <Text>{new Date()}</Text>).toThrow(/Date/);
});

test("a field takes the props of its kind", () => {
  expect((<Input name="count" type="number" min={1} />).props).toEqual({ name: "count", type: "number", min: 1 });
  // @ts-expect-error: text has no minimum
  <Input name="note" min={1} />;
  // @ts-expect-error: a list of values needs `multi`
  <Select name="region" options={["eu"]} value={["eu"]} />;
  // @ts-expect-error: a field needs a label
  <Field>7</Field>;
});
