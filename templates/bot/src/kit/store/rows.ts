import type { Row } from "./database.ts";

/** Columns kept as JSON text. Each holds an object or an array. */
const JSON_COLUMNS = new Set(
  "address controls received launch outcome events request votes answer actor detail stored held".split(" "),
);

/** Both drivers give a row as an array, which they build much faster than an object. */
export function rowReader(columns: readonly { name: string }[]): (cells: unknown[]) => Row {
  const described = columns.map(({ name }) => ({ name, isJson: JSON_COLUMNS.has(name) }));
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
