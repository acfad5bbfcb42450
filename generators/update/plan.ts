import { isDeepStrictEqual } from "node:util";
import semver from "semver";
import { ENGINE } from "../app/engine.ts";
import { renderProject } from "../app/render.ts";
import type { Call, Plan } from "../shared/command.ts";
import type { Changes } from "../shared/files.ts";
import { generator } from "../shared/package.ts";
import { runBiome } from "../shared/programs.ts";
import { BASE, type Base, baseOf, findProject, packBase, RECORD, readBase, recordFor } from "../shared/record.ts";
import { planSwap, type Swap } from "./engine.ts";
import { refuseUncommittedWork } from "./git.ts";
import { findLayout } from "./layout.ts";
import { isEnvFile } from "./merge.ts";
import { type Outcome, SAVED_EDITS } from "./outcome.ts";
import { dependenciesOf, withDependencies } from "./package-json.ts";
import { type Merge, reconcile } from "./reconcile.ts";
import { findBroken, packagesInUse, sourcesAfter } from "./references.ts";
import { conclude, preview } from "./report.ts";

export async function planUpdate(call: Call): Promise<Plan> {
  const project = findProject(call.cwd);
  const { root, version, answers } = project;
  if (semver.gt(version, generator.version)) {
    throw new Error(
      `This project is at ${version} and the generator at ${generator.version}, so this would be a downgrade. ` +
        `Install ${generator.name} ${version} or later.`,
    );
  }

  const base = readBase(root);
  const files = renderProject(answers);
  const next = baseOf(files);
  const swap = planSwap(project, base, files);
  const layout = findLayout(root, base, next);
  const { outcomes, advanced } = mergeProject({ ...project, base, next, layout, markers: !!call.flags.markers }, swap);
  outcomes.sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path));

  const changes: Changes = new Map();
  // What is saved comes first and the base last, so that an update cut short loses nothing and can be run again.
  for (const { path, content } of [...outcomes.filter(({ verdict }) => verdict === "saved"), ...outcomes]) {
    if (content !== undefined) changes.set(path, content);
  }
  if (!isDeepStrictEqual(base, advanced)) changes.set(BASE, packBase(advanced));
  if (version !== generator.version) changes.set(RECORD, recordFor(root, answers));

  const merged = outcomes.filter(({ path, verdict }) => verdict === "merged" && /\.tsx?$/.test(path));
  const toFormat = merged.map(({ path }) => path).filter((path) => runBiome(root, path));
  const update = { root, outcomes, swap, changes, toFormat };
  if (call.flags["dry-run"]) return { root, changes: new Map(), finish: () => preview(call, update) };
  if (swap?.hotFix && !call.flags["drop-hotfix"]) {
    throw new Error(
      `The project runs a changed engine, from ${swap.hotFix}, and this update would replace it. Nothing was written.\n` +
        "`--dry-run` shows whether the new engine has your fix. " +
        `\`--drop-hotfix\` updates, and saves your change in ${SAVED_EDITS}/ for you to apply again.`,
    );
  }
  // Env files only gain lines, and git ignores one of them.
  const overwritten = [...changes.keys()].filter((path) => !isEnvFile(path));
  if (changes.size > 0) refuseUncommittedWork(root, overwritten);
  return { root, changes, finish: () => conclude(call, update) };
}

/** Merges the text files, swaps the engine, and looks at what that does to the team's own code. */
function mergeProject(merge: Merge, swap: Swap | undefined): { outcomes: Outcome[]; advanced: Base } {
  const { root, base, next } = merge;
  // A dependency's entry in the base decides its merge: the same as the team's, the templates' wins; none, the team's.
  const mergeWith = (ranges: Record<string, string | undefined>) => {
    const manifest = base.get("package.json");
    if (!manifest || Object.keys(ranges).length === 0) return reconcile(merge);
    return reconcile({ ...merge, base: new Map(base).set("package.json", withDependencies(manifest, ranges)) });
  };
  const engine = swap?.from ? { [ENGINE]: swap.from } : {};
  const first = mergeWith(engine);

  const listed = dependenciesOf(next.get("package.json"));
  const dropped = Object.keys(dependenciesOf(base.get("package.json"))).filter((name) => !(name in listed));
  const sources = sourcesAfter(root, first.outcomes);
  const needed = packagesInUse(sources, dropped);
  const unlisted = Object.fromEntries(needed.map((name) => [name, undefined]));
  const { outcomes: merged, advanced } = needed.length > 0 ? mergeWith({ ...engine, ...unlisted }) : first;

  const outcomes = swap ? [...swap.repoint(merged), ...swap.outcomes] : merged;
  if (needed.length > 0) {
    const note = `${needed.join(", ")}: the templates no longer need what your code uses`;
    outcomes.push({ path: "package.json", verdict: "kept", note });
  }
  return { outcomes: [...outcomes, ...findBroken(sources, outcomes)], advanced };
}
