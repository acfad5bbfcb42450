import semver from "semver";

/** Headings, list items and paragraphs, each with the blank lines that follow it. A code block stays in one piece. */
const BLOCK = /^ *```[\s\S]*?^ *```\n*|^#.*\n*|^.+(?:\n(?![-*#]| *```).+)*\n*/gm;

/**
 * What a changelog says that a project at `version` has not seen, under its headings. `seen` is the changelog of
 * the project's engine, which tells apart two builds of one version.
 */
export function newEntries(changelog: string, version: string, seen?: string): string {
  const blocksOf = (text: string) => text.replaceAll("\r\n", "\n").match(BLOCK) ?? [];
  const known = new Set(blocksOf(seen ?? "").map((block) => block.trim()));
  const entries: string[] = [];
  let headings: string[] = [];

  for (const block of blocksOf(changelog)) {
    const level = /^#*/.exec(block)?.[0].length ?? 0;
    const release = level === 2 && semver.coerce(block, { includePrerelease: true });
    if (release && (seen === undefined ? semver.lte : semver.lt)(release, version)) break;

    if (level > 1) headings = [...headings.filter((heading) => !heading.startsWith("#".repeat(level))), block];
    else if (level === 0 && !known.has(block.trim())) entries.push(...headings.splice(0), block);
  }
  return entries.join("").trim();
}
