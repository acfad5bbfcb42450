import { expect, test } from "vitest";
import { bindButtons, type OfferedButton, withoutControls } from "#engine/cards/buttons.ts";
import {
  Actions,
  Button,
  Cell,
  Chart,
  Column,
  Columns,
  Divider,
  Field,
  Fields,
  Header,
  Input,
  Markdown,
  Message,
  Raw,
  Row,
  Section,
  Table,
  Text,
} from "#engine/cards/components.ts";
import { plainTextOf } from "#engine/cards/text.ts";
import { toTree } from "#engine/cards/tree.ts";
import { renderAdaptiveCard, renderMessage } from "#kit/renderer/index.ts";
import { ofType, paragraphsOf } from "./inspect.ts";

const request = (
  <Message>
    <Header>Deploy 7</Header>
    <Fields>
      <Field label="Region">EU</Field>
      <Field label="Risk">Low</Field>
    </Fields>
    <Table columns={["Service", { header: "Pods", align: "right" }]}>
      <Row>
        <Cell>api</Cell>
        <Cell>{0}</Cell>
      </Row>
    </Table>
    <Input name="comment" />
    <Actions>
      <Button value={false}>Later</Button>
      <Button url="https://example.com/log">Log</Button>
      <Button onClick={{ id: "ck:stop" }} rejects>
        Stop
      </Button>
    </Actions>
  </Message>
);

test("unstyled text goes out as plain text", () => {
  const Greeting = ({ name }: { name: string }) => ["Hi ", name, null, false];
  expect(renderMessage(<Greeting name="*Ana*" />)).toEqual({ type: "message", text: "Hi *Ana*", textFormat: "plain" });
  expect(renderMessage(0).text).toBe("0");
  expect(renderMessage([<Text>One</Text>, <Section>Two</Section>]).text).toBe("One\n\nTwo");
});

test("a lone Markdown goes out as Markdown text", () => {
  expect(renderMessage(<Markdown>**Hi**</Markdown>)).toEqual({
    type: "message",
    text: "**Hi**",
    textFormat: "markdown",
  });
});

test("anything else, and anything with a footer, is a card with no text", () => {
  for (const message of [
    renderMessage(request),
    renderMessage(<Text bold>Hi</Text>),
    renderMessage(["*literal*", <Markdown>**Hi**</Markdown>]),
    renderMessage("Hi", { footer: "Expired" }),
  ]) {
    expect(Object.keys(message)).toEqual(["type", "attachments"]);
    expect(message.attachments?.[0]?.contentType).toBe("application/vnd.microsoft.card.adaptive");
  }
});

test("an empty message is refused", () => {
  for (const content of [null, " ", [], <Text />]) expect(() => renderMessage(content)).toThrow(/nothing to post/);
});

test("a Text beside bare text is part of its paragraph", () => {
  const card = renderAdaptiveCard([
    "Deploy ",
    <Text bold>7</Text>,
    " now",
    <Divider />,
    <Text>A</Text>,
    <Text>B</Text>,
  ]);
  expect(paragraphsOf(card)).toEqual(["Deploy 7 now", "A", "B"]);
  expect(ofType(card, "TextRun").map((run) => run.weight)).toEqual([undefined, "Bolder", ...Array(3)]);
  expect(card.body.map((element) => element.separator)).toEqual([undefined, true, undefined]);
});

test("columns keep their widths", () => {
  const card = renderAdaptiveCard(<Columns>{[<Column width="auto">A</Column>, <Text>B</Text>]}</Columns>);
  expect(card.body).toMatchObject([{ type: "ColumnSet", columns: [{ width: "auto" }, { width: "stretch" }] }]);
});

test.each([
  ["verticalBar", "Chart.VerticalBar", [{ x: "EU", y: 3 }]],
  ["horizontalBar", "Chart.HorizontalBar", [{ x: "EU", y: 3 }]],
  ["line", "Chart.Line", [{ legend: "Pods", values: [{ x: "EU", y: 3 }] }]],
  ["pie", "Chart.Pie", [{ legend: "EU", value: 3 }]],
  ["donut", "Chart.Donut", [{ legend: "EU", value: 3 }]],
] as const)("a %s chart has its own data shape and a text fallback", (kind, type, data) => {
  const card = renderAdaptiveCard(<Chart type={kind} title="Pods" data={[{ label: "EU", value: 3 }]} />);
  expect(card.body).toMatchObject([{ items: [{ type: "RichTextBlock" }, { type, title: "Pods", data }] }]);
  expect(paragraphsOf(card)).toEqual(["Pods", "EU: 3"]);
  expect(card.msteams).toEqual({ width: "full" });
});

test("a chart with a missing figure is refused, not drawn as zero", () => {
  expect(() => renderAdaptiveCard(<Chart data={[{ label: "EU", value: Number.NaN }]} />)).toThrow(/value is NaN/);
});

test("unknown nodes are skipped with all that they hold", () => {
  for (const type of ["hologram", "constructor"]) {
    const unknown = { type, props: {}, children: ["Hidden", <Button>Hidden</Button>] };
    expect(renderAdaptiveCard([unknown, <Text>Shown</Text>])).toEqual(renderAdaptiveCard("Shown"));
  }
});

test("a raw element is sent as written, unless it holds a control", () => {
  const element = { type: "CodeBlock", codeSnippet: "a * b" };
  expect(renderAdaptiveCard(<Raw element={element} />).body).toEqual([element]);
  for (const type of ["Input.Time", "Action.Submit", "Action.Execute"]) {
    expect(() => renderAdaptiveCard(<Raw element={{ type: "Container", items: [{ type }] }} />)).toThrow(type);
  }
});

test("binding visits the submit buttons in order and leaves the original alone", () => {
  const before = JSON.stringify(request);
  const seen: OfferedButton[] = [];
  const bound = bindButtons(request, (button) => (seen.push(button) === 1 ? "ck:first" : undefined));
  expect(seen).toStrictEqual([
    { title: "Later", value: false, rejects: false },
    { title: "Stop", action: "ck:stop", rejects: true },
  ]);
  expect(ofType(renderAdaptiveCard(bound), "Action.").map((action) => action.data)).toEqual([
    { ckActionId: "ck:first", value: false },
    undefined,
    { ckActionId: "ck:stop" },
  ]);
  expect(JSON.stringify(request)).toBe(before);
});

test("a settled card keeps its content and its links", () => {
  const card = renderAdaptiveCard(withoutControls(request));
  expect(paragraphsOf(card)).toEqual(paragraphsOf(renderAdaptiveCard(request)));
  expect(card.actions?.map((action) => action.title)).toEqual(["Log"]);
  expect(ofType(card, "Input.")).toEqual([]);
});

test("the plain text of a card has its content and none of its controls", () => {
  expect(plainTextOf(request)).toBe("Deploy 7\n\nRegion: EU\nRisk: Low\n\nService | Pods\napi | 0");
});

test("normalising a tree again changes nothing", () => {
  expect(toTree(toTree(["a", [1, <Divider />]]))).toEqual(toTree(["a1", <Divider />]));
});
