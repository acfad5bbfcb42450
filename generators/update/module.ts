import { LINE_WIDTH } from "../shared/files.ts";
import type { Versions } from "./git.ts";

const IMPORT = /import\s[^;"']*"[^"\n]+";\n/gy;
const NAMED = /^(import (?:type )?)\{([^}/]*)\}( from .*\n)$/;

/** The lists that `add` writes to. */
const LISTS = ["flows", "actions", "tools"].map((name) => new RegExp(`(?<=\\b${name}(?::| =) \\[)[\\w$,\\s]*(?=\\])`));

/**
 * Merges a module's imports and its lists of flows and tools name by name, since both sides so often add to the same
 * line, and the rest with `mergeRest`. Undefined if the rest cannot be merged.
 */
export function mergeModule(
  texts: Versions,
  mergeRest: (versions: Versions) => string | undefined,
): string | undefined {
  const versions = LISTS.reduce(withMergedList, texts);
  const [base, ours, theirs] = [split(versions.base), split(versions.ours), split(versions.theirs)];
  // A comment above one side's imports hides them.
  if ([base, ours, theirs].some(({ rest }) => /^import\s/m.test(rest))) return mergeRest(versions);
  const rest = mergeRest({ base: base.rest, ours: ours.rest, theirs: theirs.rest });
  if (rest === undefined) return undefined;

  const keys = union([...ours.imports.keys()], [...theirs.imports.keys()]);
  const statements = keys.map((key) => {
    const [old, mine, yours] = [base.imports.get(key), ours.imports.get(key), theirs.imports.get(key)];
    const [, opening, , closing] = NAMED.exec(mine ?? yours ?? "") ?? [];
    if (!opening) return old && !(mine && yours) ? "" : key;

    const wasDropped = (name: string) =>
      namesIn(old).includes(name) && !(namesIn(mine).includes(name) && namesIn(yours).includes(name));
    const words = new Set(rest.match(/[\w$]+/g));
    const names = [...new Set([...namesIn(mine), ...namesIn(yours)])]
      .filter((name) => !wasDropped(name) || words.has(String(name.split(" ").at(-1))))
      .sort((a, b) => a.replace(/^type /, "").localeCompare(b.replace(/^type /, ""), "en", { caseFirst: "upper" }));
    if (names.length === 0) return "";
    const line = `${opening}{ ${names.join(", ")} }${closing}`;
    return line.length <= LINE_WIDTH + 1 ? line : `${opening}{\n  ${names.join(",\n  ")},\n}${closing}`;
  });
  return statements.join("") + rest;
}

/** Puts the merged list into all three versions, which then agree on it. */
function withMergedList(versions: Versions, list: RegExp): Versions {
  const lists = [versions.base, versions.ours, versions.theirs].map((text) => list.exec(text)?.[0]);
  if (lists.includes(undefined)) return versions;
  const [base = [], ours = [], theirs = []] = lists.map((text): string[] => text?.match(/[\w$]+/g) ?? []);
  const names = union(ours, theirs).filter(
    (name) => !base.includes(name) || (ours.includes(name) && theirs.includes(name)),
  );

  const [, indent, closing] = /^(\n *)[\s\S]*?(\s*)$/.exec(lists[1] ?? "") ?? [];
  const merged = indent ? `${names.map((name) => `${indent}${name},`).join("")}${closing}` : names.join(", ");
  const put = (text: string) => text.replace(list, () => merged);
  return { base: put(versions.base), ours: put(versions.ours), theirs: put(versions.theirs) };
}

/** Ours in their order, with each of the templates' new ones after its neighbour. */
function union(ours: string[], theirs: string[]): string[] {
  const all = [...ours];
  let at = 0;
  for (const item of theirs) {
    if (!all.includes(item)) all.splice(at, 0, item);
    at = all.indexOf(item) + 1;
  }
  return all;
}

/** Statements that list names are keyed without the names, and others by their whole text. */
function split(text: string): { imports: Map<string, string>; rest: string } {
  const imports = new Map<string, string>();
  let length = 0;
  for (const statement of text.match(IMPORT) ?? []) {
    const key = statement.replace(NAMED, "$1$3");
    if (imports.has(key)) break;
    imports.set(key, statement);
    length += statement.length;
  }
  return { imports, rest: text.slice(length) };
}

const namesIn = (statement = "") =>
  (NAMED.exec(statement)?.[2] ?? "")
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
