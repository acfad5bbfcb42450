import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "@babel/parser";
import { expect, test } from "vitest";

const SOURCE = join(import.meta.dirname, "../../engine/src");

type Export = { name: string; file: string; comment: string; isFunction: boolean };

/** What a module declares, imports and exports, each traced to its declaration. */
function lookUp(file: string, wanted?: string): Export[] {
  const plugins = file.endsWith("x") ? (["typescript", "jsx"] as const) : (["typescript"] as const);
  const { body } = parse(readFileSync(file, "utf8"), { sourceType: "module", plugins: [...plugins] }).program;
  const from = (source: { value: string }, name?: string) => lookUp(join(dirname(file), source.value), name);

  const found = body.flatMap((node): Export[] => {
    if (node.type === "ExportAllDeclaration") return from(node.source, wanted);
    if (node.type === "ImportDeclaration")
      return node.specifiers.some(({ local }) => local.name === wanted) ? from(node.source, wanted) : [];
    if (node.type === "ExportNamedDeclaration" && !node.declaration)
      return node.specifiers.flatMap((specifier) => {
        if (specifier.type !== "ExportSpecifier") return [];
        const { name } = specifier.local;
        if (node.source) return !wanted || wanted === name ? from(node.source, name) : [];
        return wanted ? [] : lookUp(file, name);
      });
    if (node.type !== "ExportNamedDeclaration" && !wanted) return [];

    const declaration = node.type === "ExportNamedDeclaration" ? node.declaration : node;
    const variable = declaration?.type === "VariableDeclaration" ? declaration.declarations[0] : undefined;
    const id = variable?.id ?? (declaration && "id" in declaration ? declaration.id : undefined);
    if (id?.type !== "Identifier" || (wanted && id.name !== wanted)) return [];
    const comment = node.leadingComments?.findLast(({ value }) => value.startsWith("*"))?.value ?? "";
    const isFunction = /Function/.test(variable?.init?.type ?? declaration?.type ?? "");
    return [{ name: id.name, file, comment, isFunction }];
  });
  // Of overloads, the first carries the comment.
  return found.filter(({ name }, index) => found.findIndex((other) => other.name === name) === index);
}

test.each([
  ["index.ts", "export"],
  ["testing/index.ts", "export"],
  ["operator/index.ts", "export"],
  ["tab/index.ts", "export"],
  ["platform.ts", "function"],
  ["tab/shared.ts", "function"],
])("all of %s has doc comments, with an example for each %s", (entry, each) => {
  const exported = lookUp(join(SOURCE, entry));
  const lacking = exported.filter(({ comment, isFunction }) =>
    each === "export" || isFunction ? !comment.includes("@example") : !comment,
  );
  expect(exported).not.toEqual([]);
  expect(lacking.map(({ name, file }) => `${name} in ${file.slice(SOURCE.length + 1)}`)).toEqual([]);
});

test("every error class extends EngineError", () => {
  const direct = readdirSync(SOURCE, { recursive: true, encoding: "utf8" })
    .filter((file) => /(?<!\.test)\.tsx?$/.test(file))
    // The gate is copied out as one file, so it can import nothing.
    .filter((file) => file !== join("cli", "gate.ts"))
    .flatMap((file) => readFileSync(join(SOURCE, file), "utf8").match(/class \w+ extends Error\b/g) ?? []);
  expect(direct).toEqual(["class EngineError extends Error"]);
});
