import type { ChartProps, TableProps, TextStyle } from "./components.ts";
import { type CardNode, type Content, findAll, isParent, toTree } from "./tree.ts";

/**
 * A stretch of text in one style.
 *
 * @example
 * const span: Span = { text: "Late", style: { color: "warning" } };
 */
export type Span = { text: string; style: TextStyle & { time?: string } };

/**
 * The text inside a node, with the styles of the `<Text>` elements around each part.
 *
 * @example
 * spansOf(<Text bold>Late</Text>); // [{ text: "Late", style: { bold: true } }]
 */
export function spansOf(node: CardNode, inherited: TextStyle = {}, spans: Span[] = []): Span[] {
  const style = node.type === "text" ? { ...inherited, ...node.props } : inherited;
  for (const child of node.children) {
    if (typeof child === "string") spans.push({ text: child, style });
    else if (isParent(child)) spansOf(child, style, spans);
  }
  return spans;
}

/**
 * The text inside a node, without styles or line breaks between its parts.
 *
 * @example
 * textOf(<Button>Approve</Button>); // "Approve"
 */
export function textOf(node: CardNode): string {
  let text = "";
  for (const child of node.children) text += typeof child === "string" ? child : isParent(child) ? textOf(child) : "";
  return text;
}

/**
 * A container's children as blocks. Bare text forms one paragraph with any `<Text>` that it touches.
 *
 * @example
 * blocksOf(<Section>By <Text bold>Ben</Text><Divider /></Section>).length; // 2
 */
export function blocksOf({ children }: CardNode): CardNode[] {
  if (children.every((child) => typeof child !== "string")) return children;
  const blocks: CardNode[] = [];
  let paragraph: CardNode | undefined;
  children.forEach((child, index) => {
    const touchesText = typeof children[index - 1] === "string" || typeof children[index + 1] === "string";
    if (typeof child !== "string" && !(child.type === "text" && touchesText)) {
      paragraph = undefined;
      blocks.push(child);
    } else if (paragraph) {
      paragraph.children.push(child);
    } else {
      paragraph = { type: "text", props: {}, children: [child] };
      blocks.push(paragraph);
    }
  });
  return blocks;
}

/**
 * The readable text of a message, in full, without its buttons, inputs and raw elements.
 *
 * @example
 * plainTextOf(<Field label="Target">Production</Field>); // "Target: Production"
 */
export function plainTextOf(content: Content): string {
  return readable(toTree(content));
}

/**
 * A chart's figures, one on each line.
 *
 * @example
 * pointsAsText([{ label: "EU", value: 3 }]); // "EU: 3"
 */
export const pointsAsText = (data: ChartProps["data"]): string =>
  data.map(({ label, value }) => `${label}: ${value}`).join("\n");

/**
 * A table's columns, each as an object.
 *
 * @example
 * columnsOf({ columns: ["Item"] }); // [{ header: "Item" }]
 */
export const columnsOf = ({ columns = [] }: TableProps) =>
  columns.map((column) => (typeof column === "string" ? { header: column } : column));

/**
 * The rows of a table, without its header.
 *
 * @example
 * rowsOf(table).map(cellsOf);
 */
export const rowsOf = (table: CardNode): CardNode[] => findAll(table, (node) => node.type === "row");

/**
 * The cells of a row.
 *
 * @example
 * cellsOf(<Row><Cell>EU</Cell></Row>).map(textOf); // ["EU"]
 */
export const cellsOf = (row: CardNode): CardNode[] => findAll(row, (node) => node.type === "cell");

const join = (parts: (string | undefined)[], separator: string) => parts.filter(Boolean).join(separator);

function readable(node: CardNode): string {
  switch (node.type) {
    case "header":
    case "text":
    case "markdown":
    case "context":
      return textOf(node);
    case "image":
      return String(node.props.alt ?? "");
    case "field":
      return node.props.label ? `${node.props.label}: ${textOf(node)}` : textOf(node);
    case "fields":
      return join(blocksOf(node).map(readable), "\n");
    case "table": {
      const headers = columnsOf(node.props).map((column) => column.header);
      const rows = [headers, ...rowsOf(node).map((row) => cellsOf(row).map(textOf))];
      return join(
        rows.map((cells) => cells.join(" | ")),
        "\n",
      );
    }
    case "chart": {
      const { title, data } = node.props as ChartProps;
      return join([title, pointsAsText(data)], "\n");
    }
    default:
      return isParent(node) ? join(blocksOf(node).map(readable), "\n\n") : "";
  }
}
