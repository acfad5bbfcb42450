import {
  AliasNode,
  ColumnNode,
  type DeleteQueryNode,
  IdentifierNode,
  type InsertQueryNode,
  type OperationNode,
  RawNode,
  ReferenceNode,
  SelectAllNode,
  SelectQueryNode,
  TableNode,
  type UpdateQueryNode,
} from "kysely";
import { JSON_COLUMNS } from "./tables.ts";

/** The JSON columns of each table, by the name that a query knows it under. */
type Scope = Record<string, string[]>;
type Clauses = Partial<
  Pick<SelectQueryNode, "with" | "from" | "joins" | "selections"> &
    Pick<InsertQueryNode, "into" | "returning"> &
    Pick<UpdateQueryNode, "table"> &
    Pick<DeleteQueryNode, "using">
>;

const TABLES: Scope = Object.fromEntries(
  Object.entries(JSON_COLUMNS).map(([table, columns]) => [table, Object.keys(columns)]),
);

/** Which columns of a query's result hold JSON, found by following each back to its table. */
export function jsonColumnsOf(query: OperationNode, outerTables: Scope = TABLES): string[] {
  const { with: common, from, joins = [], into, table, using, selections, returning } = query as Clauses;

  const tables = { ...outerTables };
  for (const { name, expression } of common?.expressions ?? []) {
    tables[nameOf(name.table)] = jsonColumnsOf(expression, tables);
  }

  const scope: Scope = {};
  const joined = joins.map((join) => join.table);
  for (const source of [into, table, ...(from?.froms ?? []), ...(using?.tables ?? []), ...joined]) {
    if (!source) continue;
    const node = AliasNode.is(source) ? source.node : source;
    scope[nameOf(source)] = TableNode.is(node) ? (tables[nameOf(node)] ?? []) : jsonColumnsOf(node, tables);
  }

  /** Those among the columns that one selection yields. */
  function selectedBy(node: OperationNode): string[] {
    if (AliasNode.is(node)) return selectedBy(node.node).length > 0 ? [nameOf(node)] : [];
    if (SelectQueryNode.is(node)) return jsonColumnsOf(node, tables);
    if (RawNode.is(node)) return [];

    const { table, column } = ReferenceNode.is(node) ? node : { table: undefined, column: node };
    const candidates = table ? (scope[nameOf(table)] ?? []) : Object.values(scope).flat();
    if (SelectAllNode.is(column)) return candidates;
    if (ColumnNode.is(column)) return candidates.filter((name) => name === column.column.name);

    // The value of an expression over JSON may or may not be JSON. The `*` of `count(*)` is no column.
    const operands = Object.values(node).flat().filter(isNode);
    const [used] = operands.filter((operand) => !SelectAllNode.is(operand)).flatMap(selectedBy);
    if (used) throw new Error(`A query computes a result from the JSON column "${used}". Select the column itself.`);
    return [];
  }

  return (selections ?? returning?.selections ?? []).flatMap(({ selection }) => selectedBy(selection));
}

const isNode = (value: unknown): value is OperationNode => value instanceof Object && "kind" in value;

function nameOf(node: OperationNode): string {
  if (AliasNode.is(node)) return nameOf(node.alias);
  if (TableNode.is(node)) return node.table.identifier.name;
  if (IdentifierNode.is(node)) return node.name;
  throw new Error(`A query has a ${node.kind} where a table or an alias belongs. Name it with .as("name").`);
}
