/** @jsxImportSource preact */
import {
  type CardNode,
  type ChartProps,
  cellsOf,
  columnsOf,
  type ImageProps,
  isSafeLink,
  rowsOf,
  textOf,
} from "../../kit/tab/shared.ts";

type Props = { node: CardNode };

export function Table({ node }: Props) {
  const columns: { header: string; align?: string }[] = columnsOf(node.props);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a wide table scrolls, and the keyboard must reach it
    <div class="scroller" tabIndex={0}>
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
                <td data-align={columns[index]?.align}>{textOf(cell)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Every kind of chart is drawn as its figures, each with a bar from a common zero line. */
export function Chart({ node }: Props) {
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
            <td data-align="right">{value}</td>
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
export function Picture({ node }: Props) {
  const { url, alt } = node.props as ImageProps;
  if (!isSafeLink(url)) return <img src={url} alt={alt} />;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      Open image: {alt}
    </a>
  );
}
