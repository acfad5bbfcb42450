import {
  blocksOf,
  type CardElement,
  type CardNode,
  type ChartProps,
  cellsOf,
  columnsOf,
  inert,
  isParent,
  pointsAsText,
  rowsOf,
  spansOf,
} from "copilotkit-teams-engine/platform";
import { LIMITS } from "./limits.ts";
import type { Draft } from "./shorten.ts";
import { paragraph, richText } from "./text.ts";
import { capitalized } from "./types.ts";

/** Labels beside values. A FactSet would look the same, but it parses both as Markdown. */
export function fieldList(node: CardNode, draft: Draft): CardElement | undefined {
  const fields = node.type === "field" ? [node] : blocksOf(node).filter(isParent);
  const items = draft.entries(fields, "field").map((field) => {
    const label = richText([{ text: draft.label(String(field.props.label ?? "")), style: { bold: true } }]);
    const columns = [
      { type: "Column", width: 1, items: [label] },
      { type: "Column", width: 2, items: [paragraph(spansOf(field), draft)] },
    ];
    return { type: "ColumnSet", spacing: "Small", columns };
  });
  return items.length > 0 ? { type: "Container", items } : undefined;
}

export function table(node: CardNode, draft: Draft): CardElement | undefined {
  const declared = columnsOf(node.props);
  const body = draft.entries(rowsOf(node), "row").map(cellsOf);
  const widest = body.reduce((width, cells) => Math.max(width, cells.length), declared.length);
  if (widest === 0) return undefined;
  const columns = Array.from({ length: Math.min(widest, LIMITS.tableColumns) }, (_, index) => declared[index]);
  draft.omit("column", widest - columns.length);
  draft.wide = true;

  const rows = body.map((cells) =>
    columns.map((_, index) => {
      const cell = cells[index];
      return paragraph(cell ? spansOf(cell) : [], draft);
    }),
  );
  const hasHeader = declared.length > 0;
  if (hasHeader) {
    rows.unshift(
      columns.map((column) => richText([{ text: draft.label(column?.header ?? ""), style: { bold: true } }])),
    );
  }
  return {
    type: "Table",
    columns: columns.map((column) =>
      column?.align ? { width: 1, horizontalCellContentAlignment: capitalized(column.align) } : { width: 1 },
    ),
    // The schema has the first spelling, and Microsoft's JavaScript renderer reads the second.
    firstRowAsHeader: hasHeader,
    firstRowAsHeaders: hasHeader,
    rows: rows.map((cells) => ({
      type: "TableRow",
      cells: cells.map((cell) => ({ type: "TableCell", items: [cell] })),
    })),
  };
}

export function chart(node: CardNode, draft: Draft): CardElement {
  const { type = "verticalBar", data, ...props } = node.props as ChartProps;
  const points = draft.entries(data, "chart point").map(({ label, value }) => {
    if (!Number.isFinite(value)) throw new Error(`A chart has a point whose value is ${value}. Give it a number.`);
    return { label: draft.label(label), value };
  });
  const isRound = type === "pie" || type === "donut";
  const element: CardElement = { type: `Chart.${capitalized(type)}` };
  for (const name of isRound ? (["title"] as const) : (["title", "xAxisTitle", "yAxisTitle"] as const)) {
    const text = props[name];
    if (text) element[name] = inert(draft.label(text));
  }

  const values = points.map(({ label, value }) =>
    isRound ? { legend: inert(label), value } : { x: inert(label), y: value },
  );
  element.data = type === "line" ? [{ legend: element.title ?? "", values }] : values;
  // For hosts without charts.
  element.fallback = paragraph([{ text: pointsAsText(points), style: {} }], draft);
  draft.wide = true;
  if (!props.title) return element;
  // The Agents Playground ignores a chart's `showTitle`, so the title is a line of its own.
  return { type: "Container", items: [richText([{ text: draft.label(props.title), style: { bold: true } }]), element] };
}
