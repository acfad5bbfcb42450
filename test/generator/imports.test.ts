import { isBuiltin } from "node:module";
import { posix } from "node:path";
import { parse } from "@babel/parser";
import { traverseFast } from "@babel/types";
import { expect, test } from "vitest";
import { renderProject } from "../../generators/app/render.ts";
import { readJson, repository } from "../support/project.ts";

const ENGINE = "copilotkit-teams-engine";
const engine = readJson(repository, "engine/package.json");
const render = (tab: boolean) => renderProject({ name: "Ops", slug: "ops-bot", tab, copilot: false });

function specifiersIn(path: string, source: string): string[] {
  const plugins = path.endsWith("x") ? ["typescript", "jsx"] : ["typescript"];
  const found: string[] = [];
  traverseFast(parse(source, { sourceType: "module", plugins, createImportExpressions: true }), (node) => {
    const specifier = node.source;
    if (specifier?.type === "StringLiteral") found.push(specifier.value);
  });
  return found;
}

/** Imports that lead anywhere but to the project's own files, the engine's exports, Node or a listed dependency. */
function strayImports(files: ReturnType<typeof render>): string[] {
  const { imports, dependencies, devDependencies } = JSON.parse(String(files.get("package.json")));
  const isAllowed = (from: string, specifier: string): boolean => {
    if (specifier.startsWith("#")) return specifier in imports && isAllowed("package.json", imports[specifier]);
    if (specifier.startsWith(".")) return files.has(posix.join(posix.dirname(from), specifier));
    const [name] = /^(@[^/]+\/)?[^/]+/.exec(specifier);
    if (name === ENGINE) return specifier.replace(ENGINE, ".") in engine.exports;
    return isBuiltin(specifier) || name in dependencies || name in devDependencies;
  };
  return [...files]
    .filter(([path]) => /\.[cm]?[jt]sx?$/.test(path))
    .flatMap(([path, source]) => specifiersIn(path, String(source)).map((specifier) => [path, specifier]))
    .filter(([path, specifier]) => !isAllowed(path, specifier))
    .map(([path, specifier]) => `${path}: ${specifier}`);
}

test.each([true, false])("a project imports only the engine's exports, and what it lists (tab: %s)", (tab) => {
  expect(strayImports(render(tab))).toEqual([]);
});

test.each([
  `import "${ENGINE}/dist/store/index.js";`,
  `export * from "../node_modules/${ENGINE}/src/index.ts";`,
  'type Store = import("../../../engine/src/store/index.ts").Store;',
  'await import("#engine/store/index.ts");',
  'import type { Kysely } from "kysely";',
])("that check catches %s", (source) => {
  expect(strayImports(render(true).set("src/stray.ts", source))).toEqual([expect.stringContaining("src/stray.ts")]);
});

// `npm ci` trusts the lock file, so a dependency that it lacks would be missing from every new project.
test("the template's lock file describes the engine as it is", () => {
  const entry = readJson(repository, "templates/bot/package-lock.json").packages[`node_modules/${ENGINE}`];
  const described = ({ version, dependencies, peerDependencies, optionalDependencies, bin }) => ({
    version,
    dependencies,
    peerDependencies,
    optionalDependencies,
    bin,
  });

  expect(described(entry)).toEqual(described(engine));
  expect(readJson(repository, "package.json").version).toBe(engine.version);
});
