import { existsSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Files, writeChanges } from "../shared/files.ts";
import { runGit } from "../shared/programs.ts";

/** One file as the generator last wrote it, as the team has it, and as the generator would write it now. */
export interface Versions {
  base: string;
  ours: string;
  theirs: string;
}

/** Puts `lines` in place of the lines from `start` up to `end`, counted from 0. */
export interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

/** A file's old and new path, and how alike the two are, in per cent. */
export interface Rename {
  from: string;
  to: string;
  similarity: number;
}

const DIFF = ["diff", "--no-index", "--no-ext-diff", "--no-textconv", "--no-color"];

export const hasMarkers = (text: string) => /^<{7} your project\r?$/m.test(text);

export const linesOf = (text: string) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

export function mergeText(versions: Versions): string {
  const labels = ["-L", "your project", "-L", "old template", "-L", "new template"];
  return gitOver(Object.entries(versions), "merge-file", "--stdout", ...labels, "ours", "base", "theirs");
}

export function hunksOf(before: string, after: string): Hunk[] {
  const diff = gitOver(Object.entries({ before, after }), ...DIFF, "-U0", "--inter-hunk-context=0", "before", "after");
  // An empty range is numbered by the line before it.
  const range = (line = "", count = "1") => [Number(line) - (count === "0" ? 0 : 1), Number(count)] as const;
  const lines = linesOf(after);
  return [...diff.matchAll(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm)].map((header) => {
    const [start, removed] = range(header[1], header[2]);
    const [first, added] = range(header[3], header[4]);
    return { start, end: start + removed, lines: lines.slice(first, first + added) };
  });
}

/** A patch, as `git apply` takes it, from one set of files to another. */
export function patchOf(before: Files, after: Files): string {
  // With git's own headers, `git apply` in a repository's subfolder would skip every file without a word.
  const headers = /(?<=^|\n)(diff --git|index|new file mode|deleted file mode) [^\n]*\n/g;
  return compare(before, after, "--no-renames", "--no-prefix", "--unified=3").replace(headers, "");
}

/** Pairs the files that are gone with the new ones that resemble them. */
export function renamesBetween(gone: Files, added: Files): Rename[] {
  if (gone.size === 0 || added.size === 0) return [];
  const renames = renamesIn(compare(gone, added, "--find-renames", "-l0", "--diff-filter=R", "--name-status", "-z"));
  return renames.map((rename) => ({ ...rename, from: rename.from.slice(2), to: rename.to.slice(2) }));
}

/** The renames in the project's history, oldest first. */
export function committedRenames(root: string): Rename[] {
  const flags = ["--reverse", "--topo-order", "--relative", "--find-renames", "--diff-filter=R", "--name-status"];
  return renamesIn(runGit(root, "log", ...flags, "--no-show-signature", "--format=", "-z", "--", ".").stdout ?? "");
}

const renamesIn = (output: string): Rename[] =>
  [...output.matchAll(/R(\d+)\0([^\0]+)\0([^\0]+)\0/g)].map(([, similarity, from = "", to = ""]) => ({
    from,
    to,
    similarity: Number(similarity),
  }));

/** The project's files that git does not ignore, less those too large to be source. */
export function listFiles(root: string): string[] {
  const listed = runGit(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").stdout ?? "";
  return listed.split("\0").filter((path) => {
    const stats = statSync(join(root, path), { throwIfNoEntry: false });
    return stats?.isFile() && stats.size < 1_000_000 && !/(^|\/)node_modules\//.test(path);
  });
}

function compare(before: Files, after: Files, ...flags: string[]): string {
  // Git needs both folders to exist, even with nothing to compare in one.
  const under = (folder: string, files: Files) =>
    [...files, [".folder", ""] as const].map(([path, content]) => [`${folder}/${path}`, content] as const);
  return gitOver([...under("a", before), ...under("b", after)], ...DIFF, ...flags, "a", "b");
}

/** Runs git in a scratch folder that holds these files. Statuses below 128 count differences or conflicts. */
function gitOver(files: (readonly [string, string | Buffer])[], ...args: string[]): string {
  const folder = mkdtempSync(join(tmpdir(), "copilotkit-teams-"));
  try {
    writeChanges(folder, new Map(files));
    const { status, stdout, stderr, error } = runGit(folder, "-c", "core.autocrlf=false", ...args);
    if (status === null || status > 127)
      throw new Error(`An update needs git, which failed: ${error?.message ?? stderr}`);
    return stdout;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Passes only if git alone can undo the update, and would take none of the team's work with it. */
export function refuseUncommittedWork(root: string, paths: string[]): void {
  const status = runGit(root, "status", "--porcelain", "--untracked-files=no", "--", ".");
  if (status.status !== 0) {
    const cause = status.error?.message ?? status.stderr.trim();
    throw new Error(`Commit the project to git first, so that the update can be undone. (${cause})`);
  }

  const modified = status.stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => line.slice(3));
  const tracked = new Set(runGit(root, "ls-files", "-z").stdout.split("\0"));
  const untracked = paths.filter((path) => !tracked.has(path) && existsSync(join(root, path)));
  const atRisk = [...modified, ...untracked];
  if (atRisk.length > 0) {
    const more = atRisk.length > 5 ? ` and ${atRisk.length - 5} more` : "";
    throw new Error(
      `Commit your work first, so that the update can be undone. Uncommitted: ${atRisk.slice(0, 5).join(", ")}${more}.`,
    );
  }
}
