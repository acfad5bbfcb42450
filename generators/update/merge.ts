import { parseEnv } from "node:util";
import { parseDocument } from "yaml";
import { isLifecycle } from "../app/edit.ts";
import { type Hunk, hasMarkers, hunksOf, linesOf, mergeText, type Versions } from "./git.ts";
import { mergeModule } from "./module.ts";
import { mergePackageJson } from "./package-json.ts";

export const isEnvFile = (path: string) => path.startsWith("env/.env.");

/** Merges a file that both the team and the templates have changed. */
export function mergeFile(path: string, versions: Versions): string {
  if (path === "package.json") return mergePackageJson(versions);
  if (isEnvFile(path)) return appendNewVariables(versions);
  if (isLifecycle(path)) return mergeLifecycle(versions);

  const merged = mergeText(versions);
  if (!hasMarkers(merged)) return merged;
  return (/\.tsx?$/.test(path) ? mergeModule(versions, mergeLines) : mergeLines(versions)) ?? merged;
}

/** Git calls changes to neighbouring lines a conflict. This gives up only where both changed the same line or gap. */
function mergeLines({ base, ours, theirs }: Versions): string | undefined {
  const unique = new Map(
    [...hunksOf(base, ours), ...hunksOf(base, theirs)].map((hunk) => [JSON.stringify(hunk), hunk]),
  );
  const hunks = [...unique.values()].sort((a, b) => a.start - b.start || a.end - b.end);
  if (hunks.some((hunk, index) => clashes(hunks[index - 1], hunk))) return undefined;

  const lines = linesOf(base);
  for (const { start, end, lines: added } of hunks.reverse()) lines.splice(start, end - start, ...added);
  return lines.join("");
}

function clashes(first: Hunk | undefined, second: Hunk): boolean {
  if (!first || first.end < second.start) return false;
  if (second.start < first.end) return true;
  if (first.lines.some((line) => !line.endsWith("\n"))) return true;
  // What both have added would be there twice. Two statements that begin differently may share their inner lines.
  const areParagraphs = isParagraph(first) && isParagraph(second);
  const telling = areParagraphs ? /^\w/ : /\w/;
  if (first.lines.some((line) => telling.test(line) && second.lines.includes(line))) return true;
  return second.end === first.start && !areParagraphs;
}

/** Whole statements at the top level, set off by a blank line, such as a new command or test. Two can share a gap. */
const isParagraph = ({ lines }: Hunk) =>
  [lines[0], lines.at(-1)].includes("\n") &&
  /^[\w/]/.test(lines.join("").replace(/^\n+/, "")) &&
  /^\S.*;\n/.test(lines.findLast((line) => line !== "\n") ?? "");

/** The toolkit keeps ids here, so no existing line changes. */
function appendNewVariables({ base, ours, theirs }: Versions): string {
  const known = { ...parseEnv(base), ...parseEnv(ours) };
  const added = theirs.split("\n").filter((line) => Object.keys(parseEnv(line)).some((name) => !(name in known)));
  return added.length > 0 ? `${ours}${ours.endsWith("\n") ? "" : "\n"}${added.join("\n")}\n` : ours;
}

/** The templates' new lines for variables that still have the templates' old value, and a base that lacks them. */
export function changedDefaults({ base, ours, theirs }: Versions): { lines: string[]; base: string } {
  const [old, current] = [base, ours].map((text) => parseEnv(text) as Record<string, string>);
  const isPending = (line: string) =>
    Object.entries(parseEnv(line)).some(
      ([name, value]) => old?.[name] !== undefined && old[name] !== value && old[name] === current?.[name],
    );
  const oldLine = (line: string) => linesOf(base).find((other) => other.split("=")[0] === line.split("=")[0]) ?? line;
  return {
    lines: theirs.split("\n").filter(isPending),
    base: linesOf(theirs)
      .map((line) => (isPending(line) ? oldLine(line) : line))
      .join(""),
  };
}

/** The toolkit appends a projectId and reprints the file as it does so. Neither is an edit of the team's. */
function mergeLifecycle({ base, ours, theirs }: Versions): string {
  const [projectId] = /^projectId:.*\n?/m.exec(ours) ?? [];
  if (!projectId) return mergeText({ base, ours, theirs });
  const reprint = (text: string) => parseDocument(text).toString();
  return mergeText({ base: reprint(base), ours: ours.replace(projectId, ""), theirs: reprint(theirs) }) + projectId;
}
