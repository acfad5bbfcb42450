import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { INSTALLED_ENGINE } from "../app/engine.ts";
import type { Call } from "../shared/command.ts";
import { type Changes, type Files, readText, withLf } from "../shared/files.ts";
import { generator } from "../shared/package.ts";
import { runBiome, runInstall } from "../shared/programs.ts";
import type { Swap } from "./engine.ts";
import { patchOf } from "./git.ts";
import { installCommand } from "./install.ts";
import type { Outcome } from "./outcome.ts";
import { IN_ENGINE } from "./reconcile.ts";

interface Update {
  root: string;
  outcomes: Outcome[];
  swap: Swap | undefined;
  changes: Changes;
  /** Merged files that were in Biome's style before. A merged list may outgrow its line. */
  toFormat: string[];
}

const LOCK = /^(package-lock\.json|pnpm-lock\.yaml)$/;
/** What asks something of the reader, who sees the end of the output first. */
const LAST: Outcome["verdict"][] = ["kept", "skipped", "saved", "broken", "conflict"];

export function preview({ log }: Call, update: Update): void {
  const { root, outcomes, swap } = update;
  const [before, after]: [Files, Files] = [new Map(), new Map()];
  for (const { path, content } of outcomes) {
    if (typeof content !== "string" || LOCK.test(path)) continue;
    if (existsSync(join(root, path))) before.set(path, readText(join(root, path)).text);
    after.set(path, withLf(content));
  }
  if (after.size > 0) log(patchOf(before, after));
  describe(log, update);
  if (swap?.hotFix) log(`The update needs --drop-hotfix, because it replaces the changed engine in ${swap.hotFix}.`);
  log(outcomes.length > 0 ? "This was a dry run: nothing was written." : "No file needs updating.");
}

export function conclude({ flags, log }: Call, update: Update): void {
  const { root, outcomes, swap, changes } = update;
  const pathsOf = (wanted: Outcome["verdict"]) => [
    ...new Set(outcomes.filter(({ verdict }) => verdict === wanted).map(({ path }) => path)),
  ];
  const [conflicts, broken, skipped] = [pathsOf("conflict"), pathsOf("broken"), pathsOf("skipped")];

  const command = installCommand(root, swap?.path);
  const needsInstall = swap || outcomes.some(({ path }) => path === "package.json" || LOCK.test(path));
  const installs = needsInstall && !flags["skip-install"] && !conflicts.includes("package.json");
  if (installs) log(`Installing dependencies with ${command[0]}…`);
  const isInstalled = !needsInstall || (installs && runInstall(root, command));
  if (update.toFormat.length > 0) runBiome(root, "--write", ...update.toFormat);
  describe(log, update);

  for (const path of pathsOf("saved")) {
    log(`\nSome of your edits no longer run. They are saved in ${path}: make again those that you still need.`);
    log(`For code that is in the engine, see "Hot-fix the engine" in ${INSTALLED_ENGINE}/docs/generator.md.\n`);
  }

  const faults = [
    conflicts.length > 0 && `Settle the conflicts in ${conflicts.join(", ")}.`,
    broken.length > 0 && `Mend ${broken.join(", ")}. What the engine offers comes from "#kit" and "#kit/testing".`,
    installs && !isInstalled && `The files are in place, but ${command[0]} could not install: mend what it reports.`,
  ].filter(Boolean);
  const commands = `${isInstalled ? "" : `\`${command.join(" ")}\`, `}\`npm run check\` and \`npm test\``;
  if (faults.length > 0) throw new Error(`${faults.join("\n")} Then run ${commands}, and commit.`);

  const except = skipped.length > 0 ? `, except for ${skipped.length} skipped, which each update offers again` : "";
  if (changes.size === 0) log(`Already up to date with ${generator.name} ${generator.version}${except}.`);
  else log(`Updated to ${generator.version}${except}. Review it with \`git diff\`, run ${commands}, and commit.`);
}

function describe(log: Call["log"], { outcomes, swap }: Update): void {
  if (swap?.news) log(`\nWhat is new:\n\n${swap.news}\n`);

  // Hundreds of files left the project for the engine, and a line for each would hide the rest.
  const moved = outcomes.filter(({ note }) => note === IN_ENGINE);
  const folders = new Set(moved.map(({ path }) => posix.dirname(path).split("/").slice(0, 2).join("/")));
  const outermost = [...folders].filter((folder) => !folders.has(posix.dirname(folder)));
  const lines = outcomes.filter((outcome) => !moved.includes(outcome));
  if (moved.length > 0) {
    lines.unshift({ path: `${moved.length} files under ${outermost.join(", ")}`, verdict: "removed", note: IN_ENGINE });
  }

  lines.sort((a, b) => LAST.indexOf(a.verdict) - LAST.indexOf(b.verdict));
  for (const { verdict, path, note } of lines) log(`${verdict.padStart(9)}  ${path}${note ? ` (${note})` : ""}`);
}
