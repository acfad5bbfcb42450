import type { Row } from "./database.ts";

/** Both drivers give a row as an array, which they build much faster than an object. */
export function rowReader(
  columns: readonly { name: string }[],
  json: readonly string[] = [],
): (cells: unknown[]) => Row {
  const described = columns.map(({ name }) => ({ name, isJson: json.includes(name) }));
  return (cells) => {
    const row: Row = {};
    let index = 0;
    for (const { name, isJson } of described) {
      const cell = cells[index++];
      row[name] = isJson && typeof cell === "string" ? JSON.parse(cell) : cell;
    }
    return row;
  };
}
