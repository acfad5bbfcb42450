import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { commitAll, edit, generateProject, mustRun, read, removeTempFolders, write } from "../support/project.ts";
import { makeRelease } from "../support/release.ts";

const FIX = "// A fix.\n";
const FIXED = ["src/kit/envelope.ts", "src/kit/renderer/limits.ts", "src/flows/expense.tsx"];
let next: string[];

function move(folder: string, from: string, to: string): void {
  mkdirSync(dirname(join(folder, to)), { recursive: true });
  renameSync(join(folder, from), join(folder, to));
}

function change(template: string, fix: string): void {
  for (const path of FIXED) edit(template, path, (text) => fix + text);
  write(template, "src/kit/fresh/index.ts", 'import "../envelope.ts";\nimport "../../config.ts";\n');
  move(template, "src/kit/renderer/controls.ts", "src/kit/renderer/budget.ts");
  edit(template, "src/kit/renderer/budget.ts", (text) => fix + text);
  for (const name of readdirSync(join(template, "src/kit/renderer"))) {
    const path = `src/kit/renderer/${name}`;
    write(template, path, read(template, path).replaceAll("./controls.ts", "./budget.ts"));
  }
}

beforeAll(() => {
  next = makeRelease("99.0.0", (template) => change(template, FIX));
});
afterAll(removeTempFolders);

const update = (project: string, release = next) => mustRun(project, [...release, "update", "--skip-install"]);

test.each([
  ["in a commit of its own", commitAll],
  ["before the first commit", () => {}],
])("a folder that was moved %s gets every change, in this update and the next", (_, beforeMoving) => {
  const project = generateProject();
  beforeMoving(project);
  move(project, "src/kit", "lib/teams");
  edit(project, "lib/teams/envelope.ts", (text) => `${text}// Ours.\n`);
  commitAll(project);

  const output = update(project);

  expect(output).toContain("merged  lib/teams/envelope.ts (src/kit/envelope.ts in the templates)");
  expect(output).not.toContain("skipped");
  expect(read(project, "lib/teams/envelope.ts")).toMatch(/^\/\/ A fix\.\n[\s\S]*\/\/ Ours\.\n$/);
  for (const path of ["limits.ts", "budget.ts"]) expect(read(project, `lib/teams/renderer/${path}`)).toContain(FIX);
  expect(read(project, "lib/teams/fresh/index.ts")).toBe(
    'import "../envelope.ts";\nimport "../../../src/config.ts";\n',
  );
  expect(["src/kit", "lib/teams/renderer/controls.ts"].filter((path) => existsSync(join(project, path)))).toEqual([]);

  commitAll(project);
  const later = makeRelease("100.0.0", (template) => change(template, "// Later.\n"));
  update(project, later);
  for (const path of ["envelope.ts", "renderer/budget.ts", "renderer/limits.ts"]) {
    expect(read(project, `lib/teams/${path}`)).toMatch(/^\/\/ Later\.\n/);
  }
});

test("a file that was renamed twice and then grew beyond recognition is followed", () => {
  const project = generateProject();
  commitAll(project);
  move(project, "src/flows/expense.tsx", "src/flows/claim.tsx");
  commitAll(project);
  move(project, "src/flows/claim.tsx", "src/finance/Spesen für alle.tsx");
  commitAll(project);
  edit(project, "src/finance/Spesen für alle.tsx", (text) => text + "// Ours.\n".repeat(2000));
  commitAll(project);

  update(project);

  expect(read(project, "src/finance/Spesen für alle.tsx")).toContain(FIX);
});

test("the team's edit follows a file that the templates renamed", () => {
  const project = generateProject();
  edit(project, "src/kit/renderer/controls.ts", (text) => `${text}// Ours.\n`);
  commitAll(project);

  expect(update(project)).toContain("removed  src/kit/renderer/controls.ts (now src/kit/renderer/budget.ts)");
  expect(read(project, "src/kit/renderer/budget.ts")).toMatch(/^\/\/ A fix\.\n[\s\S]*\/\/ Ours\.\n$/);
});

test("a flow that only resembles a deleted sample is left alone", () => {
  const project = generateProject();
  const lines = read(project, "src/flows/expense.tsx").split("\n");
  const leave = lines.map((line, index) => (index % 3 === 2 ? `${line} // Ours.` : line)).join("\n");
  write(project, "src/flows/leave.tsx", leave);
  rmSync(join(project, "src/flows/expense.tsx"));
  commitAll(project);

  expect(update(project)).toContain("skipped  src/flows/expense.tsx");
  expect(read(project, "src/flows/leave.tsx")).toBe(leave);
});

test("moves are followed in a project that is one folder of a larger repository", () => {
  const project = generateProject();
  rmSync(join(project, ".git"), { recursive: true });
  mustRun(dirname(project), ["git", "init"]);
  commitAll(project);
  move(project, "src/kit", "src/platform");
  commitAll(project);

  update(project);

  expect(read(project, "src/platform/envelope.ts")).toContain(FIX);
});

test("the team's edit follows code that the templates joined to another file", () => {
  const joined = makeRelease("99.0.0", (template) => {
    edit(template, "src/kit/envelope.ts", (text) => text.repeat(4) + read(template, "src/config.ts"));
    rmSync(join(template, "src/config.ts"));
    for (const path of ["src/main.ts", "src/operator.ts"]) {
      write(template, path, read(template, path).replace("./config.ts", "./kit/envelope.ts"));
    }
  });
  const project = generateProject();
  edit(project, "src/config.ts", (text) => text.replace("export const config", "// Ours.\n$&"));
  commitAll(project);

  expect(update(project, joined)).toContain("merged  src/kit/envelope.ts (with your edit to src/config.ts)");
  expect(read(project, "src/kit/envelope.ts")).toContain("// Ours.\nexport const config");
  expect(existsSync(join(project, "src/config.ts"))).toBe(false);
});
