import { isDeepStrictEqual } from "node:util";
import semver from "semver";
import { parseJson } from "../shared/files.ts";
import { mergeText, type Versions } from "./git.ts";

type Values = Record<keyof Versions, unknown>;

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

type Manifest = Partial<Record<"dependencies" | "devDependencies", Record<string, string | undefined>>>;

export const indentOf = (json: string) => /^[ \t]+/m.exec(json)?.[0] ?? "  ";

/** What a package.json depends on, in production or in development. */
export function dependenciesOf(manifest = "{}"): Record<string, string | undefined> {
  const { dependencies, devDependencies } = parseJson<Manifest>(manifest, "package.json");
  return { ...devDependencies, ...dependencies };
}

/** Gives dependencies that it lists another range, or none. */
export function withDependencies(manifest: string, ranges: Record<string, string | undefined>): string {
  const data = parseJson<Manifest>(manifest, "package.json");
  for (const listed of [data.dependencies ?? {}, data.devDependencies ?? {}]) {
    for (const [name, range] of Object.entries(ranges)) if (name in listed) listed[name] = range;
  }
  return `${JSON.stringify(data, null, 2)}\n`;
}

/** Merges key by key. Only a key that both sides changed differently gets markers. */
export function mergePackageJson(versions: Versions): string {
  const parse = (side: keyof Versions) => parseJson(versions[side], "package.json");
  const values = { base: parse("base"), ours: parse("ours"), theirs: parse("theirs") };
  const indent = indentOf(versions.ours);
  const wonBy = (side: keyof Versions) => `${JSON.stringify(merge(values, side), null, indent)}\n`;
  // The three texts differ only where the sides disagree, so git marks just those lines.
  return mergeText({ base: wonBy("base"), ours: wonBy("ours"), theirs: wonBy("theirs") });
}

function merge(values: Values, winner: keyof Versions, path: string[] = []): unknown {
  const { base, ours, theirs } = values;
  if (isDeepStrictEqual(base, theirs) || isDeepStrictEqual(ours, theirs)) return ours;
  if (isDeepStrictEqual(base, ours)) return theirs;

  const isDependency = /dependencies$/i.test(path[0] ?? "");
  if (!isObject(ours) || !isObject(theirs)) return isDependency && isAhead(ours, theirs) ? ours : values[winner];

  const keys = Object.keys({ ...ours, ...theirs });
  if (isDependency) keys.sort((a, b) => a.localeCompare(b, "en"));
  const at = (key: string) => ({ base: isObject(base) ? base[key] : undefined, ours: ours[key], theirs: theirs[key] });
  return Object.fromEntries(keys.map((key) => [key, merge(at(key), winner, [...path, key])]));
}

/** Whether the team has already raised a dependency as far as the templates do. */
function isAhead(...ranges: [ours: unknown, theirs: unknown]): boolean {
  const [ours, theirs] = ranges.map((range) =>
    typeof range === "string" && semver.validRange(range) ? semver.minVersion(range) : null,
  );
  return Boolean(ours && theirs && semver.gte(ours, theirs));
}
