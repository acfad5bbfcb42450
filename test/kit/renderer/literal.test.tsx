import { expect, test } from "vitest";
import {
  Button,
  Cell,
  Chart,
  Context,
  Field,
  Header,
  Image,
  Input,
  Markdown,
  Row,
  Section,
  Select,
  Table,
  Text,
} from "#engine/cards/components.ts";
import { renderAdaptiveCard, renderMessage } from "#kit/renderer/index.ts";
import { objectsIn, ofType, paragraphsOf } from "./inspect.ts";

const typed = "[pay](https://example.test) **now** {{DATE(2027-01-02T00:00:00Z)}} <at>Ben</at>";
const asSeen = (text: string) => text.normalize().replace(/[\u2060\u200a]/g, "");
const titleOf = (label: string) =>
  ofType(renderAdaptiveCard(<Input type="toggle" name="ok" label={label} />), "Input.")[0]?.title;

test("typed text is shown exactly, in runs that hold no whole macro", () => {
  const card = renderAdaptiveCard(
    [
      <Header>{typed}</Header>,
      <Section>{typed}</Section>,
      <Context>{typed}</Context>,
      <Field label={typed}>{typed}</Field>,
      <Table columns={[typed]}>
        <Row>
          <Cell>{typed}</Cell>
        </Row>
      </Table>,
      <Text>{[...typed]}</Text>,
    ],
    { footer: typed },
  );
  expect(paragraphsOf(card)).toEqual(Array(9).fill(typed));
  expect([...ofType(card, "TextBlock"), ...ofType(card, "FactSet")]).toEqual([]);
  for (const run of ofType(card, "TextRun")) expect(run.text).not.toMatch(/\{\{DATE|<\/?at>/);
});

test("typed text holds no syntax where a card takes a single string", () => {
  const card = renderAdaptiveCard([
    <Input name="note" label={typed} />,
    <Select name="pick" multi options={[{ label: typed, value: "a" }]} />,
    <Chart title={typed} xAxisTitle={typed} data={[{ label: typed, value: 1 }]} />,
    <Chart type="pie" data={[{ label: typed, value: 1 }]} />,
    <Markdown>
      <Text>{typed}</Text>
    </Markdown>,
  ]);
  const strings = objectsIn(card)
    .filter(({ type }) => type !== "TextRun")
    .flatMap(Object.values)
    .filter((value) => typeof value === "string" && value.includes("pay"));
  expect(strings.map(asSeen)).toEqual(Array(7).fill(typed));
  for (const text of strings) expect(text).not.toMatch(/\]\(|\*\*|\{\{|<\/?at>/);
});

test.each(["- item", "1. item", "# Title", "> quote", "_it_", "`code`", "~~gone~~", "&lt;", "a\\.b", "[a]: /b"])(
  "the label %j is defused and looks the same",
  (label) => {
    expect(titleOf(label)).not.toBe(label);
    expect(asSeen(titleOf(label))).toBe(label);
  },
);

test.each(["R&D", "snake_case", "[EU] prod", "1.5 GB", "a < b", "C:\\temp", "~5 days", "审批"])(
  "the ordinary label %j is sent untouched",
  (label) => expect(titleOf(label)).toBe(label),
);

test.each([
  "[a](javascript:void(0))",
  "[a]( <JavaScript: void(0)>)",
  "[a](java&#115;cript:void(0))",
  "[a]\n\n[a]: file:///notes",
  "<ms-word://open>",
  "![a](data:text/html,hi)",
])("the Markdown link %j is broken up", (source) => {
  const { text = "" } = renderMessage(<Markdown>{source}</Markdown>);
  expect(text).toMatch(/[\]<]\u2060/);
  expect(asSeen(text)).toBe(source);
});

test.each([
  "**Hi** [a](https://example.com/?a=1&b=2) [b](mailto:ana@example.com) <https://example.com>",
  "```\nif row[0]:\n  try:\n    calls[1](x)\nvector<std::string> names;\n```",
])("the Markdown %j is sent untouched", (source) => {
  expect(renderMessage(<Markdown>{source}</Markdown>).text).toBe(source);
});

test.each(["javascript:void(0)", " javascript:void(0)", "data:text/html,hi", "file:///notes", "//example.com"])(
  "the address %j is refused on a button and an image",
  (url) => {
    expect(() => renderAdaptiveCard(<Button url={url}>Open</Button>)).toThrow(/must start with https/);
    expect(() => renderAdaptiveCard(<Image url={url} alt="" />)).toThrow(/needs an http\(s\) address/);
  },
);

test.each([
  ["See [1]", "(https://example.test)", ""],
  ["[a]", ": https://example.test", ""],
  ["[a]", "[b]", ""],
  ["", "Hello!", "[Open](https://example.com)"],
])("after %j, the typed text %j forms no link or image with the Markdown around it", (before, text, after) => {
  const sent = renderMessage(<Markdown>{[before, <Text>{text}</Text>, after]}</Markdown>).text ?? "";
  expect(asSeen(sent)).toBe(before + text + after);
  expect(sent).not.toMatch(after ? /!\[/ : /\][(:[]/);
});
