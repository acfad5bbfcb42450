import { existsSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { type Files, withLf } from "../shared/files.ts";
import type { Base } from "../shared/record.ts";
import { committedRenames, listFiles, renamesBetween } from "./git.ts";

/** Where a project keeps the templates' files, once its team and the templates have each moved some. */
export interface Layout {
  /** The templates' own renames, from the old path to the new. */
  renamed: Map<string, string>;
  /** Where a template's file is in the project, or belongs. */
  place(path: string): string;
  /** Whether the team has deleted the folder that a new file belongs in. */
  isInDeletedFolder(path: string): boolean;
  /** A template's text, with its relative imports pointing to where the project keeps their files. */
  relink(path: string, text: string): string;
}

/** Under another name, a file must be this alike to count as moved. Flows resemble each other by half. */
const SAME_FILE = 80;

export function findLayout(root: string, base: Base, next: Base): Layout {
  const exists = (path: string) => existsSync(join(root, path));
  const moved = findMovedFiles(root, base);
  const folders = findMovedFolders(moved, [...base.keys()].filter(exists));

  const inMovedFolder = (path: string) => {
    const folder = foldersOf(path).find((folder) => folders.has(folder));
    const placed = folder ? posix.join(String(folders.get(folder)), path.slice(folder.length)) : path;
    const isTaken = base.has(placed) || [...moved.values()].includes(placed);
    return exists(path) || isTaken ? path : placed;
  };

  const gone = only(base, (path) => !next.has(path));
  const added = only(next, (path) => !base.has(path) && !exists(inMovedFolder(path)));
  const renamed = new Map(renamesBetween(gone, added).map(({ from, to }) => [from, to]));
  for (const [from, to] of renamed) {
    // A name that the team chose for a file outlasts the templates' new one.
    const chosen = moved.get(from);
    if (chosen && posix.basename(chosen) !== posix.basename(from)) moved.set(to, chosen);
  }

  const place = (path: string) => moved.get(path) ?? inMovedFolder(path);

  return {
    renamed,
    place,

    isInDeletedFolder(path) {
      const knownIn = (folder: string) => [...base.keys()].filter((known) => known.startsWith(`${folder}/`));
      const folder = foldersOf(path).find((folder) => exists(folder) || knownIn(folder).length > 0);
      return folder !== undefined && !exists(folder) && !knownIn(folder).map(place).some(exists);
    },

    relink: (path, text) =>
      text.replace(/(?<=")\.\.?\/[^"\n]+(?=")/g, (link) => {
        const target = posix.join(posix.dirname(path), link);
        if (!base.has(target) && !next.has(target)) return link;
        if (place(path) === path && place(target) === target) return link;
        return posix.relative(`/${posix.dirname(place(path))}`, `/${place(target)}`).replace(/^(?!\.\.\/)/, "./");
      }),
  };
}

/** Follows git's history first, which knows a file however much it was edited later, and then goes by content. */
function findMovedFiles(root: string, base: Base): Map<string, string> {
  const missing = only(base, (path) => !existsSync(join(root, path)));
  const moved = new Map<string, string>();
  if (missing.size === 0) return moved;

  const strangers = new Set(listFiles(root).filter((path) => !base.has(path)));
  const history = committedRenames(root);
  for (const path of missing.keys()) {
    const last = history.reduce((current, { from, to }) => (from === current ? to : current), path);
    if (strangers.delete(last)) moved.set(path, last);
  }

  const lost = only(missing, (path) => !moved.has(path));
  // As bytes, since a stranger need not be text.
  const bytesOf = (path: string) => Buffer.from(withLf(readFileSync(join(root, path), "latin1")), "latin1");
  const candidates: Files = new Map(lost.size > 0 ? [...strangers].map((path) => [path, bytesOf(path)]) : []);
  for (const { from, to, similarity } of renamesBetween(lost, candidates)) {
    if (similarity >= SAME_FILE || posix.basename(from) === posix.basename(to)) moved.set(from, to);
  }
  return moved;
}

/** A folder has moved to where most of its files went, unless as many stayed. */
function findMovedFolders(moved: Map<string, string>, stayed: string[]): Map<string, string> {
  const destinations = new Map<string, string[]>();
  for (const [from, to] of moved) {
    for (const folder of foldersOf(from)) {
      const rest = from.slice(folder.length);
      if (!`./${to}`.endsWith(rest)) break;
      destinations.set(folder, [...(destinations.get(folder) ?? []), `./${to}`.slice(0, -rest.length)]);
    }
  }

  const folders = new Map<string, string>();
  for (const [folder, places] of destinations) {
    const votes = (place: string) => places.filter((other) => other === place).length;
    const favourite = places.reduce((best, place) => (votes(place) > votes(best) ? place : best));
    const stayers = stayed.filter((path) => path.startsWith(`${folder}/`));
    if (votes(favourite) > stayers.length) folders.set(folder, favourite);
  }
  return folders;
}

/** The folders that hold a path, innermost first. */
const foldersOf = (path: string): string[] =>
  path.includes("/") ? [posix.dirname(path), ...foldersOf(posix.dirname(path))] : [];

const only = (files: Base, keep: (path: string) => boolean): Base => new Map([...files].filter(([path]) => keep(path)));
