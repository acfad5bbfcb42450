import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { ENGINE, INSTALLED_ENGINE, integrityOf, tarballIn } from "../app/engine.ts";
import type { Lock } from "../app/lock.ts";
import { type Files, parseJson, readText, withLf } from "../shared/files.ts";
import type { Base, Project } from "../shared/record.ts";
import { newEntries } from "./changelog.ts";
import { patchOf } from "./git.ts";
import { type Outcome, saveEdits } from "./outcome.ts";
import { dependenciesOf, indentOf } from "./package-json.ts";
import { unpack } from "./tarball.ts";

/** The change from the project's engine to the generator's. */
export interface Swap {
  /** How package.json names the engine now, if it does. */
  from: string | undefined;
  /** The new tarball's path in the project. */
  path: string;
  outcomes: Outcome[];
  /** Where the team's hot-fix is, if the swap takes one out of use. */
  hotFix: string | undefined;
  /** The changelog's new entries. */
  news: string;
  /** Points package.json and the lock files, as the merge leaves them, at the new tarball. */
  repoint(merged: Outcome[]): Outcome[];
}

const lockEntryIn = (lock: string | Buffer = "{}") =>
  (JSON.parse(String(lock)) as Partial<Lock>).packages?.[INSTALLED_ENGINE];

/** The hash of the tarball that the generator last wrote. Undefined from 0.1.0, which had none. */
const recordedIntegrity = (base: Base) => lockEntryIn(base.get("package-lock.json"))?.integrity;

const specIn = (manifest = "{}") => dependenciesOf(manifest)[ENGINE];
const pathOf = (spec?: string) => (spec?.startsWith("file:") ? posix.normalize(spec.slice(5)) : undefined);

/** Undefined if the project has this engine already, with or without a hot-fix. */
export function planSwap({ root, version }: Project, base: Base, files: Files): Swap | undefined {
  const read = (path?: string) =>
    path && statSync(join(root, path), { throwIfNoEntry: false })?.isFile()
      ? readFileSync(join(root, path))
      : undefined;
  const textOf = (path: string) => (existsSync(join(root, path)) ? readText(join(root, path)).text : undefined);

  const shipped = tarballIn(files);
  const recorded = recordedIntegrity(base);
  const recordedPath = pathOf(specIn(base.get("package.json")));
  const isSame = recorded === integrityOf(shipped.bytes);
  // The tarball may be missing because a rule of the team's kept it out of git.
  if (isSame && (read(shipped.path) || !textOf("package.json")?.includes(`"file:${shipped.path}"`))) return undefined;

  const from = specIn(textOf("package.json"));
  const usedPath = pathOf(from);
  const used = read(usedPath);
  const originalPath = [usedPath, recordedPath].find((path) => {
    const bytes = read(path);
    return bytes && integrityOf(bytes) === recorded;
  });
  const original = unpack(read(originalPath) ?? Buffer.alloc(0));
  const path = originalPath ? posix.join(posix.dirname(originalPath), posix.basename(shipped.path)) : shipped.path;

  const isOwnBuild = from !== undefined && (used ? usedPath !== originalPath : usedPath !== recordedPath);
  const running = withInstalledEdits(root, used);
  const hotFix = isOwnBuild ? (usedPath ?? `${ENGINE}@${from}`) : running.isEdited ? INSTALLED_ENGINE : undefined;

  const outcomes: Outcome[] = [{ path, verdict: read(path) ? "replaced" : "added", content: shipped.bytes }];
  for (const old of new Set([originalPath, used && usedPath])) {
    if (old && old !== path && !old.startsWith("../")) outcomes.push({ path: old, verdict: "removed", content: null });
  }
  if (hotFix && used) {
    const note = `your hot-fix from ${hotFix}, which no longer runs`;
    const patch =
      original.size > 0 && running.files.size > 0 && patchOf(asUnpacked(original), asUnpacked(running.files));
    outcomes.push(patch ? saveEdits(root, version, "patch", patch, note) : saveEdits(root, version, "tgz", used, note));
  }
  for (const name of existsSync(join(root, "patches")) ? readdirSync(join(root, "patches")) : []) {
    const note = "it was made for the old engine, so check that it still applies";
    if (name.startsWith(ENGINE)) outcomes.push({ path: `patches/${name}`, verdict: "kept", note });
  }

  const changelogIn = (files: Map<string, Buffer>) => files.get("CHANGELOG.md")?.toString();
  const news = newEntries(changelogIn(unpack(shipped.bytes)) ?? "", version, changelogIn(original));

  const spec = `file:${path}`;
  const edits: Record<string, (text: string) => string> = {
    "package.json": (text) => text.replace(`"file:${shipped.path}"`, () => JSON.stringify(spec)),
    // Left alone, npm and pnpm would go on installing the old bytes from their caches if the name is the same.
    "package-lock.json"(text) {
      const lock = parseJson<Partial<Lock>>(text, "package-lock.json");
      if (!lock.packages?.[""].dependencies?.[ENGINE]) return text;
      lock.packages[""].dependencies[ENGINE] = spec;
      lock.packages[INSTALLED_ENGINE] = { ...lockEntryIn(files.get("package-lock.json")), resolved: spec };
      return `${JSON.stringify(lock, null, indentOf(text))}\n`;
    },
    // Without the entry `pnpm install` reads the tarball again, and a frozen install refuses until it has.
    "pnpm-lock.yaml": (text) => text.replace(new RegExp(`^ +${ENGINE}:\n +specifier: .*\n +version: .*\n`, "m"), ""),
  };
  const repoint = (merged: Outcome[]) =>
    Object.entries(edits).reduce((outcomes, [name, edit]) => amend(root, outcomes, name, edit), merged);

  return { from, path, outcomes, hotFix, news, repoint };
}

/** The tarball's files as they are in node_modules, if npm says that it installed them from that tarball. */
function withInstalledEdits(root: string, tarball?: Buffer): { files: Map<string, Buffer>; isEdited: boolean } {
  const files = tarball ? unpack(tarball) : new Map<string, Buffer>();
  const installed = join(root, "node_modules/.package-lock.json");
  const isInstalled = tarball && existsSync(installed) && readFileSync(installed).includes(integrityOf(tarball));
  // patch-package edits node_modules too, from a file that lasts.
  const isPatched = existsSync(join(root, "node_modules/patch-package"));

  let isEdited = false;
  for (const [name, packed] of isInstalled && !isPatched ? files : []) {
    const path = join(root, INSTALLED_ENGINE, name);
    const current = existsSync(path) ? readFileSync(path) : packed;
    isEdited ||= !current.equals(packed);
    files.set(name, current);
  }
  return { files, isEdited };
}

/** Under the folder that `tar -x` makes, so that the patch applies there. */
const asUnpacked = (files: Map<string, Buffer>): Files =>
  new Map(
    [...files]
      .filter(([path]) => !path.split(/[\\/]/).includes(".."))
      .map(([path, bytes]) => [`package/${path}`, bytes]),
  );

/** Edits a file on top of whatever the update does to it already. */
function amend(root: string, outcomes: Outcome[], path: string, edit: (text: string) => string): Outcome[] {
  if (!existsSync(join(root, path))) return outcomes;
  const { text, restyle } = readText(join(root, path));
  const earlier = outcomes.find((outcome) => outcome.path === path && typeof outcome.content === "string");
  const before = earlier ? withLf(String(earlier.content)) : text;
  const after = edit(before);
  if (after === before) return outcomes;
  const others = outcomes.filter((outcome) => outcome.path !== path);
  return [...others, { path, verdict: "merged", ...earlier, content: restyle(after) }];
}
