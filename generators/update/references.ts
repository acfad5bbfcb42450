import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { listFiles } from "./git.ts";
import type { Outcome } from "./outcome.ts";

const SOURCE = /\.[cm]?[jt]sx?$/;
/** Files that name scripts to run. */
const COMMANDS = /(^|\/)(package\.json|Dockerfile|Makefile|tasks\.json|launch\.json)$|\.(ya?ml|sh|ps1)$/;
const SPECIFIER = /\b(?:from|import|require|mock)\s*\(?\s*["']([^"'\n]+)["']/g;

/** The project's code and commands, as they will be after these outcomes. */
export function sourcesAfter(root: string, outcomes: Outcome[]): Map<string, string> {
  const isWanted = (path: string) => SOURCE.test(path) || COMMANDS.test(path);
  const paths = listFiles(root).filter(isWanted);
  const sources = new Map(paths.map((path) => [path, readFileSync(join(root, path), "utf8")]));
  for (const { path, content } of outcomes) {
    if (content === null) sources.delete(path);
    else if (content !== undefined && isWanted(path)) sources.set(path, String(content));
  }
  return sources;
}

const specifiersIn = (path: string, text: string) =>
  SOURCE.test(path) ? [...text.matchAll(SPECIFIER)].map(([, specifier]) => String(specifier)) : [];

/** Those of the packages that some file imports, or that a script in package.json runs. */
export function packagesInUse(sources: Map<string, string>, names: string[]): string[] {
  const imported = [...sources].flatMap(([path, text]) => specifiersIn(path, text));
  const scripts = /"scripts": *\{(?:"(?:[^"\\]|\\.)*"|[^"}])*/.exec(sources.get("package.json") ?? "")?.[0] ?? "";
  const used = new Set([
    ...imported.map((specifier) => /^(@[^/]+\/)?[^/]+/.exec(specifier)?.[0]),
    ...scripts.replace(/"[^"\n]*":/g, "").split(/[\s"]+/),
  ]);
  return names.filter((name) => used.has(name.replace("@types/", "")));
}

/** Names each file that still imports or runs one that the update removes. */
export function findBroken(sources: Map<string, string>, outcomes: Outcome[]): Outcome[] {
  const removed = outcomes.filter(({ path, content }) => content === null && SOURCE.test(path));
  const stemOf = (path: string) => path.replace(SOURCE, "").replace(/\/(index)?$/, "");
  // A file may give way to a folder of the same name, which an import without an extension still finds.
  const remaining = new Set([...sources.keys()].map(stemOf));

  const leadsTo = (path: string, specifier: string, target: string) => {
    if (!SOURCE.test(specifier) && remaining.has(stemOf(target))) return false;
    if (specifier.startsWith(".")) return stemOf(posix.join(posix.dirname(path), specifier)) === stemOf(target);
    // An alias of the team's, such as #kit/* or @/*. Those that package.json lists in full are merged with it.
    const alias = /^(?:#|[@~]\/)(.+\/.+)/.exec(specifier)?.[1];
    if (!alias || sources.get("package.json")?.includes(`"${specifier}"`)) return false;
    return `/${stemOf(target)}`.endsWith(`/${stemOf(alias)}`);
  };

  return [...sources].flatMap(([path, text]) => {
    if (outcomes.some((outcome) => outcome.path === path && outcome.verdict === "conflict")) return [];
    const specifiers = specifiersIn(path, text);
    const targets = removed.filter((target) =>
      SOURCE.test(path)
        ? specifiers.some((specifier) => leadsTo(path, specifier, target.path))
        : text.split(/[\s"']+/).some((word) => word.replace(/^\.\//, "") === target.path),
    );
    return targets.map((target): Outcome => {
      const note = `${SOURCE.test(path) ? "imports" : "names"} ${target.path}, which is ${target.note ?? "removed"}`;
      return { path, verdict: "broken", note };
    });
  });
}
