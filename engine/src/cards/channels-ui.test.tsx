/** @jsxImportSource @copilotkit/channels-ui */
import * as ui from "@copilotkit/channels-ui";
import { expect, test } from "vitest";
import * as kit from "#kit";
import { asked } from "../../../test/support/teams.tsx";
import { jsx } from "./jsx-runtime.ts";
import { plainTextOf } from "./text.ts";
import { toTree } from "./tree.ts";

const Confirm = ({ service }: { service: string }) => (
  <ui.Message accent="#27AE60">
    <ui.Header>Restart {service}?</ui.Header>
    {service && (
      <>
        <ui.Section>It takes {2} minutes.</ui.Section>
        <ui.Divider />
      </>
    )}
    <ui.Fields>
      <ui.Field label="Region">EU</ui.Field>
    </ui.Fields>
    <ui.Table columns={[{ header: "Pod" }]}>
      {["a", "b"].map((pod) => (
        <ui.Row key={pod}>
          <ui.Cell>{pod}</ui.Cell>
        </ui.Row>
      ))}
    </ui.Table>
    <ui.Chart title="Load" data={[{ label: "Mon", value: 3 }]} />
    <ui.Carousel>
      <ui.CarouselCard>
        <ui.Image url="https://example.com/a.png" alt="Graph" />
      </ui.CarouselCard>
    </ui.Carousel>
    <ui.Select name="when" options={[{ label: "Now", value: "now" }]} />
    <ui.Input name="note" />
    <ui.Actions>
      <ui.Button value={true} style="primary">
        Restart
      </ui.Button>
      <ui.Button value={false}>Cancel</ui.Button>
    </ui.Actions>
  </ui.Message>
);

test("a component written for CopilotKit is asked, checked and settled", async () => {
  const { chat, card, answers } = await asked({}, <Confirm service="checkout" />);

  await card.click("Restart", { fields: { when: "never" } });
  expect(chat.lastMessage.text).toContain("one of the listed options");
  await card.click("Cancel", { fields: { when: "now" } });

  expect(answers).toMatchObject([{ status: "answered", value: false, fields: { when: "now" } }]);
  expect(card.buttons).toEqual([]);
});

test("its elements, its rendered form and its components in our JSX give one tree of plain data", () => {
  const element = <Confirm service="checkout" />;
  const tree = toTree(element);

  expect(plainTextOf(tree)).toBe(
    "Restart checkout?\n\nIt takes 2 minutes.\n\nRegion: EU\n\nPod\na\nb\n\nLoad\nMon: 3\n\nGraph",
  );
  expect(JSON.parse(JSON.stringify(tree))).toStrictEqual(tree);
  expect(toTree(ui.renderToIR(element))).toEqual(tree);
  expect(toTree(jsx(Confirm, { service: "checkout" }))).toEqual(tree);
  expect(toTree(jsx(ui.Button, { value: 1, children: "Go" }))).toEqual(
    toTree(kit.Button({ value: 1, children: "Go" })),
  );
});

test("our components can stand among its own", () => {
  const tree = toTree(<ui.Actions>{kit.Button({ rejects: true, children: "No" })}</ui.Actions>);
  expect(tree.children).toMatchObject([{ children: [{ props: { rejects: true }, children: ["No"] }] }]);
});

const Endless = (): ui.ChannelNode => <Endless />;

test.each<[unknown, string]>([
  [<ui.Button onClick={() => {}}>Go</ui.Button>, "`onClick` is a closure"],
  [<ui.Select options={[]} onSelect={() => {}} />, "`onSelect` is a closure"],
  [<ui.Message onReaction={() => {}} />, "`onReaction` is a closure"],
  [<ui.Render alt="A map" />, "<render> cannot be drawn"],
  [{ raw: { type: "AdaptiveCard" }, provider: "teams" }, "importCard"],
  [<Endless />, "nested more than"],
])("what cannot work (%#) is refused, and never dropped", (content, explanation) => {
  expect(() => toTree(content as kit.Content)).toThrow(explanation);
});
