import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../shared/files.ts";
import type { Base } from "../shared/record.ts";
import { hasMarkers } from "./git.ts";
import type { Layout } from "./layout.ts";
import { changedDefaults, isEnvFile, mergeFile } from "./merge.ts";

export interface Outcome {
  /** In the project. */
  path: string;
  verdict: "added" | "replaced" | "merged" | "removed" | "kept" | "saved" | "skipped" | "conflict";
  /** What to write, if anything; `null` deletes the file. */
  content?: string | Buffer | null;
  note?: string;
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
}

/** The sample bot and its tests, which a team turns into its own. They work only as a set. */
const SAMPLES = /^(src\/(bot\.tsx$|flows\/|tools\/)|test\/(?!contract\/|tab\b))/;

/**
 * Decides what becomes of each text file, given the templates as they were and as they are now. The base that it
 * returns has advanced only by the changes that reach the project.
 */
export function reconcile(
  root: string,
  { base, next, layout, markers }: { base: Base; next: Base; layout: Layout; markers: boolean },
): { outcomes: Outcome[]; base: Base } {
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
    const nothing = { ...pair, outcomes: [] };
    const outcome = (verdict: Outcome["verdict"], content?: string | null, note = origin): Decision => {
      const outcomes: Outcome[] = [{ path, verdict, content, note }];
      if (source !== path) outcomes.push({ path: source, verdict: "removed", content: null, note: `now ${path}` });
      return { ...pair, outcomes };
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
      if (ours === old) return outcome("removed", null);
      return outcome("conflict", undefined, "you edited it and the templates dropped it, so keep or delete it");
    }
    if (ours === old && !isEnvFile(name)) return outcome("replaced", restyle(theirs));
    if (name === "package-lock.json") return outcome("kept", undefined, "the install brings it in line");

    const versions = { base: old ?? "", ours, theirs };
    const merged = mergeFile(name, versions);
    const verdict = hasMarkers(merged) ? "conflict" : "merged";
    const decision: Decision = merged === ours && source === path ? nothing : outcome(verdict, restyle(merged));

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
    const holdsSamples = decisions.some((decision) => SAMPLES.test(nameOf(decision)) && overlaps(decision));

    return decisions.map((decision) => {
      const name = nameOf(decision);
      const isSpared = SAMPLES.test(name) ? holdsSamples && writes(decision) : /\.md$/.test(name) && overlaps(decision);
      if (!isSpared) return decision;
      const why = overlaps(decision) ? "the change overlaps yours" : "it goes with the samples that overlap";
      return skip(decision, layout.place(decision.from ?? name), `${why}; --markers merges it`);
    });
  }

  const renamedTo = new Set(layout.renamed.values());
  const pairs: Pair[] = [
    ...[...base.keys()].map((from) => ({ from, to: next.has(from) ? from : layout.renamed.get(from) })),
    ...[...next.keys()].filter((to) => !base.has(to) && !renamedTo.has(to)).map((to) => ({ from: undefined, to })),
  ];
  const decisions = markers ? pairs.map(decide) : spareOwnFiles(pairs.map(decide));

  const advanced = new Map(next);
  for (const { from, to, held } of decisions) {
    if (held && to) advanced.delete(to);
    if (held?.text !== undefined && from) advanced.set(from, held.text);
  }
  return { outcomes: decisions.flatMap(({ outcomes }) => outcomes), base: advanced };
}
