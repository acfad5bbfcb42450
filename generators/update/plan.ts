import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import semver from "semver";
import { renderProject } from "../app/render.ts";
import type { Call, Plan } from "../shared/command.ts";
import { type Changes, type Files, readText } from "../shared/files.ts";
import { generator } from "../shared/package.ts";
import { runNpm } from "../shared/programs.ts";
import { BASE, baseOf, findProject, packBase, RECORD, readBase, recordFor } from "../shared/record.ts";
import { patchOf, refuseUncommittedWork } from "./git.ts";
import { findLayout } from "./layout.ts";
import { isEnvFile } from "./merge.ts";
import { type Outcome, reconcile } from "./reconcile.ts";

export async function planUpdate(call: Call): Promise<Plan> {
  const { root, version, answers } = findProject(call.cwd);
  if (semver.gt(version, generator.version)) {
    throw new Error(
      `This project is at ${version} and the generator at ${generator.version}, so this would be a downgrade. ` +
        `Install ${generator.name} ${version} or later.`,
    );
  }

  const base = readBase(root);
  const next = baseOf(renderProject(answers));
  const layout = findLayout(root, base, next);
  const { outcomes, base: advanced } = reconcile(root, { base, next, layout, markers: call.flags.markers === true });
  outcomes.sort((a, b) => (a.path < b.path ? -1 : 1));

  const changes: Changes = new Map();
  for (const { path, content } of outcomes) if (content !== undefined) changes.set(path, content);
  // Last, so that an update cut short can be run again.
  if (!isDeepStrictEqual(base, advanced)) changes.set(BASE, packBase(advanced));
  if (version !== generator.version) changes.set(RECORD, recordFor(root, answers));

  if (call.flags["dry-run"]) return { root, changes: new Map(), finish: () => preview(call, root, outcomes) };
  // Env files only gain lines, and git ignores one of them.
  const overwritten = [...changes.keys()].filter((path) => !isEnvFile(path));
  if (changes.size > 0) refuseUncommittedWork(root, overwritten);
  return { root, changes, finish: () => conclude(call, root, outcomes, changes) };
}

const lineFor = ({ verdict, path, note }: Outcome) => `${verdict.padStart(9)}  ${path}${note ? ` (${note})` : ""}`;

function preview({ log }: Call, root: string, outcomes: Outcome[]): void {
  const [before, after]: [Files, Files] = [new Map(), new Map()];
  for (const { path, content } of outcomes) {
    if (typeof content !== "string" || path === "package-lock.json") continue;
    if (existsSync(join(root, path))) before.set(path, readText(join(root, path)).text);
    after.set(path, content.replace(/^\uFEFF|\r(?=\n)/g, ""));
  }
  log(patchOf(before, after));
  for (const outcome of outcomes) log(lineFor(outcome));
  log(outcomes.length > 0 ? "This was a dry run: nothing was written." : "No file needs updating.");
}

function conclude({ flags, log }: Call, root: string, outcomes: Outcome[], changes: Changes): void {
  for (const outcome of outcomes) log(lineFor(outcome));
  const needsInstall = outcomes.some(({ path }) => path === "package.json" || path === "package-lock.json");

  const conflicts = outcomes.filter(({ verdict }) => verdict === "conflict").map(({ path }) => path);
  if (conflicts.length > 0) {
    const then = needsInstall ? "`npm install` and `npm test`" : "`npm test`";
    throw new Error(`Settle the conflicts in ${conflicts.join(", ")}. Then run ${then}, and commit.`);
  }
  const skipped = outcomes.filter(({ verdict }) => verdict === "skipped").length;
  const except = skipped > 0 ? `, except for ${skipped} skipped, which each update offers again` : "";
  if (changes.size === 0) {
    log(`Already up to date with ${generator.name} ${generator.version}${except}.`);
    return;
  }

  if (needsInstall && flags["skip-install"]) log("Dependencies may have changed: run `npm install`.");
  else if (needsInstall) runNpm(root, "install");
  log(`Updated to ${generator.version}${except}. Review it with \`git diff\`, run \`npm test\`, and commit.`);
}
