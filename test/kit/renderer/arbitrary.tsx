import * as fc from "fast-check";
import * as Card from "#engine/cards/components.ts";
import { type CardNode, mapLeaves, toTree } from "#engine/cards/tree.ts";
import { times } from "./inspect.ts";

const piece = fc.constantFrom("deploy ", "审批", "👩‍👩‍👧", "🇵🇱", "e\u0301", '"\n', "{{DATE(", "<at>", "[a](b)", "*");
const short = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(""));
const text = fc.tuple(short, fc.constantFrom(1, 1, 1, 30, 2000)).map(([unit, count]) => unit.repeat(count));
const count = fc.constantFrom(0, 1, 3, 14, 120);
const chartType = fc.constantFrom("verticalBar", "horizontalBar", "line", "pie", "donut");

const leaf: fc.Arbitrary<CardNode | string> = fc.oneof(
  text,
  fc
    .tuple(fc.constantFrom(Card.Header, Card.Text, Card.Markdown, Card.Context), text)
    .map(([Block, content]) => <Block>{content}</Block>),
  fc.constant(<Card.Divider />),
  fc.constant(<Card.Raw element={{ type: "TextBlock", text: "raw" }} />),
  fc.constant<CardNode>({ type: "hologram", props: {}, children: [<Card.Button>Hidden</Card.Button>] }),
  fc.tuple(short, count).map(([alt, n]) => <Card.Image alt={alt} url={`https://example.com/${"a".repeat(n * n)}`} />),
  fc
    .tuple(short, text, count)
    .map(([label, children, n]) => Card.Fields({ children: times(n, () => Card.Field({ label, children })) })),
  fc.tuple(short, count, fc.nat(14), fc.nat(3)).map(([cell, rows, cells, headers]) => {
    const row = <Card.Row>{times(cells, () => Card.Cell({ children: cell }))}</Card.Row>;
    return <Card.Table columns={times(headers, () => cell)}>{times(rows, () => row)}</Card.Table>;
  }),
  fc
    .tuple(chartType, short, count)
    .map(([type, label, n]) => <Card.Chart type={type} title={label} data={times(n, (value) => ({ label, value }))} />),
  fc.tuple(short, fc.boolean()).map(([title, rejects]) => (
    <Card.Button rejects={rejects} value={title} onClick={{ id: "ck:go" }}>
      Go {title}
    </Card.Button>
  )),
  fc
    .tuple(fc.constantFrom("text", "number", "date", "toggle"), short, fc.boolean())
    .map(([type, label, required]) => Card.Input({ name: "", type, label, required })),
  fc
    .tuple(short, fc.boolean())
    .map(([label, multi]) => Card.Select({ name: "", multi, options: ["a,b", { label, value: "c" }] })),
);

const parent = fc.constantFrom(Card.Section, Card.Columns, Card.Column, Card.Actions, Card.Text, Card.Fields);
const nest = (child: typeof leaf): typeof leaf =>
  fc.oneof(
    { arbitrary: leaf, weight: 3 },
    fc.tuple(parent, fc.array(child, { maxLength: 4 })).map(([Parent, children]) => <Parent>{children}</Parent>),
  );

/** Any card, from empty to far over the budget, with each field named uniquely. */
export const anyTree = fc.array(nest(nest(leaf)), { maxLength: 12 }).map((children) => {
  let fields = 0;
  return mapLeaves(toTree(children), (node) =>
    "name" in node.props ? { ...node, props: { ...node.props, name: `field${fields++}` } } : node,
  );
});
