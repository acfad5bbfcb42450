import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ENGINE } from "../app/engine.ts";
import { type Files, readText, withLf } from "../shared/files.ts";
import type { Base, Project } from "../shared/record.ts";
import { carryEdits } from "./carry.ts";
import { hasMarkers, patchOf } from "./git.ts";
import type { Layout } from "./layout.ts";
import { changedDefaults, isEnvFile, mergeFile } from "./merge.ts";
import { type Outcome, saveEdits } from "./outcome.ts";
import { dependenciesOf } from "./package-json.ts";

export interface Merge extends Project {
  /** The templates as they were, and as they are now. */
  base: Base;
  next: Base;
  layout: Layout;
  /** Whether to merge the samples even where that takes conflict markers. */
  markers: boolean;
}

/** A file's path in the old templates and in the new. A file that is added or dropped has only one. */
interface Pair {
  from: string | undefined;
  to: string | undefined;
}

interface Decision extends Pair {
  outcomes: Outcome[];
  /** Set where a change was not applied: what the base keeps for `from`, so that the next update offers it again. */
  held?: { text: string | undefined };
  /** Set where the team's edit has no place in this file. */
  homeless?: {
    source: string;
    old: string;
    ours: string;
    /** The outcome if the edit finds a place in another file. */
    without: Outcome[];
    /** Whether it goes into a patch if it finds none. Otherwise it is a conflict. */
    isSaved: boolean;
  };
}

/** The samples and their tests, which a team turns into its own. Each set works only as a whole. */
const SAMPLES = [/^(src|test)\/tools\//, /^(src\/(bot\.tsx$|flows\/)|test\/(?!contract\/|tab\b))/];
const sampleSetOf = (path: string) => SAMPLES.find((set) => set.test(path));

const CODE = /\.(tsx?|css|bicep)$/;

/** Where 0.1.0 kept the code that is now the engine. */
const OLD_ENGINE = /^(src\/kit|scripts)\//;
export const IN_ENGINE = "now part of the engine or of another file";

/** Decides what becomes of each text file. The base advances only by the changes that reach the project. */
export function reconcile(merge: Merge): { outcomes: Outcome[]; advanced: Base } {
  const { root, version, base, next, layout, markers } = merge;
  const hadEngine = ENGINE in dependenciesOf(base.get("package.json"));
  const exists = (path: string) => existsSync(join(root, path));
  const textOf = (files: Base, path?: string) =>
    path === undefined ? undefined : layout.relink(path, String(files.get(path)));

  const skip = (pair: Pair, path: string, note: string): Decision => ({
    ...pair,
    outcomes: [{ path, verdict: "skipped", note }],
    held: { text: pair.from && base.get(pair.from) },
  });

  function decide(pair: Pair): Decision {
    const name = String(pair.to ?? pair.from);
    const [source, path] = [layout.place(pair.from ?? name), layout.place(name)];
    const [old, theirs] = [textOf(base, pair.from), textOf(next, pair.to)];
    const origin = path === name ? undefined : `${name} in the templates`;
    const isInEngine = !hadEngine && OLD_ENGINE.test(name);
    // The old page cannot be left as it is, because it does not work with the engine.
    const isOldTab = !hadEngine && !markers && name.startsWith("src/tab/");
    const nothing = { ...pair, outcomes: [] };
    const outcome = (verdict: Outcome["verdict"], content?: string | null, note = origin): Decision => {
      if (source === path) return { ...pair, outcomes: [{ path, verdict, content, note }] };
      const arrival: Outcome = { path, verdict: verdict === "replaced" ? "added" : verdict, content, note };
      return { ...pair, outcomes: [arrival, { path: source, verdict: "removed", content: null, note: `now ${path}` }] };
    };

    if (!exists(source)) {
      if (theirs === undefined || name === "package-lock.json") return nothing;
      if (old === undefined && !layout.isInDeletedFolder(name)) return outcome("added", theirs);
      if (pair.from && base.get(pair.from) === next.get(name)) return nothing;
      return skip(pair, path, `the project no longer has ${old === undefined ? "its folder" : "it"}`);
    }
    if (old === theirs && source === path) {
      const isUnsettled = hasMarkers(readFileSync(join(root, path), "utf8"));
      return isUnsettled ? outcome("conflict", undefined, "still has markers") : nothing;
    }

    const { text: ours, restyle } = readText(join(root, source));
    if (ours === theirs && source === path) return nothing;
    if (theirs === undefined) {
      if (isEnvFile(name)) return nothing;
      const removed = outcome("removed", null, isInEngine ? IN_ENGINE : origin);
      if (ours === old) return removed;
      const kept = outcome("conflict", undefined, "you edited it and the templates dropped it, so keep or delete it");
      const isSaved = isInEngine || isOldTab;
      const homeless = { source, old: String(old), ours, without: removed.outcomes, isSaved };
      return { ...(isSaved ? removed : kept), homeless };
    }
    if (ours === old && !isEnvFile(name)) return outcome("replaced", restyle(theirs));
    if (name === "package-lock.json") return outcome("kept", undefined, "the install brings it in line");

    const versions = { base: old ?? "", ours, theirs };
    const merged = mergeFile(name, versions);
    const verdict = hasMarkers(merged) ? "conflict" : "merged";
    const decision: Decision = merged === ours && source === path ? nothing : outcome(verdict, restyle(merged));

    if (verdict === "conflict" && old !== undefined && !sampleSetOf(name)) {
      const without = outcome("replaced", restyle(theirs)).outcomes;
      decision.homeless = { source, old, ours, without, isSaved: isOldTab };
      if (isOldTab) decision.outcomes = without;
    }

    const defaults = isEnvFile(name) ? changedDefaults(versions) : undefined;
    if (defaults?.lines.length) {
      decision.outcomes.push({ path, verdict: "skipped", note: `the templates now have ${defaults.lines.join(", ")}` });
      decision.held = { text: defaults.base };
    }
    return decision;
  }

  /** What is the team's to rewrite is left as it is, and working, sooner than filled with markers. */
  function spareOwnFiles(decisions: Decision[]): Decision[] {
    const nameOf = ({ from, to }: Pair) => String(to ?? from);
    const writes = ({ outcomes }: Decision) => outcomes.some(({ content }) => content !== undefined);
    const overlaps = (decision: Decision) => writes(decision) && decision.outcomes[0]?.verdict === "conflict";
    const isMissing = ({ from, to, held }: Decision) => held && !from && to?.startsWith("src/");
    const obstacles = decisions.filter((decision) => overlaps(decision) || isMissing(decision));
    const heldSets = new Set(obstacles.map((decision) => sampleSetOf(nameOf(decision))));

    return decisions.map((decision) => {
      const name = nameOf(decision);
      const set = sampleSetOf(name);
      const isSpared = set ? heldSets.has(set) && writes(decision) : name.endsWith(".md") && overlaps(decision);
      if (!isSpared) return decision;
      const why = overlaps(decision) ? "the change overlaps yours" : "it goes with another that is skipped";
      return skip(decision, layout.place(decision.from ?? name), `${why}; --markers merges it`);
    });
  }

  const renamedTo = new Set(layout.renamed.values());
  const pairs: Pair[] = [
    ...[...base.keys()].map((from) => ({ from, to: next.has(from) ? from : layout.renamed.get(from) })),
    ...[...next.keys()].filter((to) => !base.has(to) && !renamedTo.has(to)).map((to) => ({ from: undefined, to })),
  ];
  const decisions = markers ? pairs.map(decide) : spareOwnFiles(pairs.map(decide));
  for (const decision of decisions) rehouse(decision, decisions);

  const advanced = new Map(next);
  for (const { from, to, held } of decisions) {
    if (held && to) advanced.delete(to);
    if (held?.text !== undefined && from) advanced.set(from, held.text);
  }

  const outcomes = decisions.flatMap((decision) => decision.outcomes);
  const edits = decisions.flatMap(({ homeless }) => (homeless?.isSaved ? homeless : []));
  if (edits.length > 0) {
    const side = (name: "old" | "ours"): Files => new Map(edits.map((edit) => [edit.source, edit[name]]));
    const note = `your edits to ${edits.map(({ source }) => source).join(", ")}`;
    outcomes.push(saveEdits(root, version, "patch", patchOf(side("old"), side("ours")), note));
  }
  return { outcomes, advanced };
}

/** Moves a homeless edit to the files that the update writes, if its code has gone there. */
function rehouse(decision: Decision, decisions: Decision[]): void {
  if (!decision.homeless || !CODE.test(decision.homeless.source)) return;
  const { source, old, ours, without } = decision.homeless;
  const written = decisions
    .flatMap((other) => (other === decision ? without : other.outcomes))
    .filter(({ path, verdict, content }) => typeof content === "string" && verdict !== "conflict" && CODE.test(path));

  const carried = carryEdits(old, ours, new Map(written.map(({ path, content }) => [path, withLf(String(content))])));
  // An edit that stays in its own file is a true conflict.
  if (!carried || [...carried.keys()].every((path) => path === without[0]?.path)) return;
  for (const outcome of written) {
    const text = carried.get(outcome.path);
    if (text === undefined) continue;
    const content = String(outcome.content).includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
    Object.assign(outcome, { verdict: "merged", content, note: `with your edit to ${source}` });
  }
  decision.outcomes = without;
  decision.homeless = undefined;
}
