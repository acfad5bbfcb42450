/** @jsxImportSource preact */

import {
  blocksOf,
  type CardNode,
  type ChartProps,
  cellsOf,
  columnsOf,
  findAll,
  type ImageProps,
  isField,
  isSafeLink,
  markdownOf,
  rowsOf,
  spansOf,
  textOf,
} from "copilotkit-teams-engine/tab/page";
import { decodeHTMLStrict } from "entities";
import { Lexer, type MarkedToken, type Token } from "marked";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "./api.ts";
import { Field } from "./fields.tsx";
import { Notice } from "./parts.tsx";

type Props = { of: CardNode; withFields: boolean };

const CONTAINERS = new Set(["message", "section", "actions", "columns", "column", "fields", "row", "cell"]);

/** Draws the tree that the card was made from, with nothing shortened. All text goes into text nodes. */
export function Blocks({ of: parent, withFields }: Props): ComponentChildren {
  return blocksOf(parent).map((node) => {
    if (CONTAINERS.has(node.type)) {
      return (
        <div class={`block-${node.type}`} data-style={node.props.style}>
          <Blocks of={node} withFields={withFields} />
        </div>
      );
    }
    const fields = isField(node) ? [node] : findAll(node, isField);
    return [contentOf(node), withFields && fields.map((field) => <Field node={field} />)];
  });
}

function contentOf(node: CardNode): ComponentChildren {
  switch (node.type) {
    case "header":
      return <h3 dir="auto">{styled(node)}</h3>;
    case "text":
      return <p dir="auto">{styled(node)}</p>;
    case "context":
      return <small dir="auto">{styled(node)}</small>;
    case "markdown":
      return <Markdown source={markdownOf(node)} />;
    case "divider":
      return <hr />;
    case "field":
      return (
        <dl class="fact">
          <dt>{String(node.props.label ?? "")}</dt>
          <dd dir="auto">{styled(node)}</dd>
        </dl>
      );
    case "table":
      return <Table node={node} />;
    case "chart":
      return <Chart node={node} />;
    case "image":
      return <Picture node={node} />;
    case "raw":
      return (
        <Notice>{t("Part of this request shows only on its card. Read it in the chat before you answer.")}</Notice>
      );
  }
}

const styled = (node: CardNode) =>
  spansOf(node).map(({ text, style: { color, ...flags } }) => {
    const names = Object.entries(flags).flatMap(([name, isSet]) => (isSet ? name : []));
    return (
      <span class={names.join(" ")} data-color={color}>
        {text}
      </span>
    );
  });

type NodeProps = { node: CardNode };

/** A table that is too wide becomes a list of its rows, because a figure cut off at the edge reads as another. */
function Table({ node }: NodeProps) {
  const columns: { header: string; align?: string }[] = columnsOf(node.props);
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = frame.current as HTMLDivElement;
    const fit = () => {
      element.dataset.stacked = "false";
      element.dataset.stacked = String(element.scrollWidth > element.clientWidth);
    };
    fit();
    addEventListener("resize", fit);
    return () => removeEventListener("resize", fit);
  });
  return (
    <div class="table" ref={frame}>
      <table>
        {columns.length > 0 && (
          <thead>
            <tr>
              {columns.map(({ header, align }) => (
                <th data-align={align}>{header}</th>
              ))}
            </tr>
          </thead>
        )}
        <tbody>
          {rowsOf(node).map((row) => (
            <tr>
              {cellsOf(row).map((cell, index) => (
                <td data-align={columns[index]?.align} data-header={columns[index]?.header}>
                  {textOf(cell)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Every kind of chart is drawn as its figures, each with a bar from a common zero line. */
function Chart({ node }: NodeProps) {
  const { title, xAxisTitle, yAxisTitle, data } = node.props as ChartProps;
  const lowest = data.reduce((least, { value }) => Math.min(least, value), 0);
  const highest = data.reduce((most, { value }) => Math.max(most, value), 0);
  const share = (length: number) => `${100 * (length / (highest - lowest)) || 0}%`;
  return (
    <table class="chart">
      {title && <caption>{title}</caption>}
      {(xAxisTitle || yAxisTitle) && (
        <thead>
          <tr>
            {xAxisTitle ? <th scope="col">{xAxisTitle}</th> : <td />}
            {yAxisTitle ? (
              <th scope="col" colSpan={2}>
                {yAxisTitle}
              </th>
            ) : (
              <td colSpan={2} />
            )}
          </tr>
        </thead>
      )}
      <tbody>
        {data.map(({ label, value }) => (
          <tr>
            <th scope="row">{label}</th>
            <td data-align="right">{t.number(value)}</td>
            <td class="plot">
              <div
                class="bar"
                data-negative={value < 0}
                style={{ left: share(Math.min(value, 0) - lowest), width: share(Math.abs(value)) }}
              />
              <div class="zero" style={{ left: share(-lowest) }} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** The page loads nothing from other sites, so a picture from one is a link. */
function Picture({ node }: NodeProps) {
  const { url, alt } = node.props as ImageProps;
  if (!isSafeLink(url)) return <img src={url} alt={alt} />;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      {t("Open image: {description}", { description: alt ?? "" })}
    </a>
  );
}

/** What cards allow: bold, italic, lists and links. Anything else, HTML included, shows as it was written. */
const Markdown = ({ source }: { source: string }) => (
  <div class="markdown" dir="auto">
    {draw(Lexer.lex(source, { gfm: false }))}
  </div>
);

const draw = (tokens: Token[]): ComponentChildren => (tokens as MarkedToken[]).map(drawOne);

function drawOne(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
      return null;
    case "paragraph":
      return <p>{draw(token.tokens)}</p>;
    case "strong":
      return <strong>{draw(token.tokens)}</strong>;
    case "em":
      return <em>{draw(token.tokens)}</em>;
    case "codespan":
      return <code>{token.text}</code>;
    case "escape":
      return token.text;
    case "text":
      return token.tokens ? draw(token.tokens) : decodeHTMLStrict(token.raw);
    case "list": {
      const items = token.items.map((item) => <li>{draw(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "link":
      if (!isSafeLink(token.href)) return token.raw;
      return (
        <a href={decodeHTMLStrict(token.href)} target="_blank" rel="noreferrer">
          {draw(token.tokens)}
        </a>
      );
    default:
      return token.raw;
  }
}
