import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { extractSync } from "tar";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { newEntries } from "../../generators/update/changelog.ts";
import {
  bin,
  commitAll,
  edit,
  generateProject,
  mustRun,
  read,
  readJson,
  removeTempFolders,
  run,
  write,
} from "../support/project.ts";
import { changeEngine, makeRelease, repack, tarballOf } from "../support/release.ts";

const ENGINE = "node_modules/copilotkit-teams-engine";
const NEXT = "copilotkit-teams-engine-99.0.0.tgz";
let next: string[];
let rebuilt: string[];

const announce = (news: string) => (engine: string) =>
  edit(engine, "CHANGELOG.md", (text) => text.replace(/^## /m, `${news}\n\n## `));

beforeAll(() => {
  next = makeRelease("99.0.0", (template) => changeEngine(template, announce("## 99.0.0\n\n- Faster."), "99.0.0"));
  rebuilt = makeRelease("99.0.0", (template) => changeEngine(template, announce("## Unreleased\n\n- Safer.")));
});
afterAll(removeTempFolders);

const update = (project: string, release: string[], ...flags: string[]) =>
  run(project, [...release, "update", "--skip-install", ...flags]);
const hashOf = (path: string) => `sha512-${createHash("sha512").update(readFileSync(path)).digest("base64")}`;

function committedProject(change = (_project: string) => {}) {
  const project = generateProject("--no-tab");
  change(project);
  commitAll(project);
  return project;
}

function expectLocked(project: string, tarball: string) {
  const { packages } = readJson(project, "package-lock.json");
  expect(tarballOf(project)).toBe(tarball);
  expect(packages[""].dependencies["copilotkit-teams-engine"]).toBe(`file:${tarball}`);
  expect(packages[ENGINE]).toMatchObject({ resolved: `file:${tarball}`, integrity: hashOf(join(project, tarball)) });
}

const editLock = (project: string) =>
  edit(project, "package-lock.json", (text) => text.replace('"packages": {', '$&\n    "node_modules/ours": {},'));

test("a new project locks the tarball's hash, and its base holds only text", () => {
  const project = generateProject();

  expectLocked(project, tarballOf(project));
  const { files } = JSON.parse(String(gunzipSync(readFileSync(join(project, ".yo-base.json.gz")))));
  expect(Object.keys(files).filter((path) => path.startsWith("vendor/"))).toEqual([]);
});

test("git takes the tarball even where the repository ignores such files", () => {
  const project = generateProject();
  rmSync(join(project, ".git"), { recursive: true });
  write(dirname(project), ".gitignore", "*.tgz\nvendor/\n");
  mustRun(dirname(project), ["git", "init"]);
  commitAll(project);

  expect(mustRun(project, ["git", "ls-files", "vendor"]).trim()).toBe(tarballOf(project));
});

describe.each([
  ["an untouched lock file", () => {}],
  ["a lock file that the team has changed", editLock],
])("with %s", (_, change) => {
  test("a new version replaces the old tarball, and only its news is printed", () => {
    const project = committedProject(change);

    const { status, output } = update(project, next);

    expect(status).toBe(0);
    expect(output).toContain("What is new:\n\n## 99.0.0\n\n- Faster.\n\n ");
    expect(readdirSync(join(project, "vendor"))).toEqual([NEXT]);
    expectLocked(project, `vendor/${NEXT}`);
    expect(update(project, next).output).toContain("Already up to date");
  });

  test("other bytes under the same name are swapped too", () => {
    const project = committedProject(change);
    const tarball = tarballOf(project);
    const before = hashOf(join(project, tarball));

    expect(update(project, rebuilt)).toEqual({ status: 0, output: expect.stringContaining("- Safer.") });

    expect(hashOf(join(project, tarball))).not.toBe(before);
    expectLocked(project, tarball);
    expect(read(project, "package-lock.json").includes("node_modules/ours")).toBe(change === editLock);
  });
});

test("the tarball stays in the folder that the team moved it to", () => {
  const project = committedProject((project) => {
    renameSync(join(project, "vendor"), join(project, "third-party"));
    for (const path of ["package.json", "package-lock.json"]) {
      edit(project, path, (text) => text.replaceAll("file:vendor/", "file:third-party/"));
    }
  });

  expect(update(project, next).status).toBe(0);

  expect(readdirSync(join(project, "third-party"))).toEqual([NEXT]);
  expectLocked(project, `third-party/${NEXT}`);
  expect(update(project, next).output).toContain("Already up to date");
});

test("a tarball that never reached git is written again", () => {
  const project = committedProject((project) => rmSync(join(project, "vendor"), { recursive: true }));

  expect(update(project, bin).status).toBe(0);

  expectLocked(project, tarballOf(project));
});

describe("a hot-fix", () => {
  const fix = (engine: string) => edit(engine, "dist/index.js", (text) => `// Ours.\n${text}`);
  const dependOn = (project: string, spec: string) =>
    edit(project, "package.json", (text) => text.replace(`file:${tarballOf(project)}`, spec));

  function besideOriginal(project: string) {
    repack(join(project, tarballOf(project)), join(project, "vendor/engine-hotfix.tgz"), fix);
    dependOn(project, "file:vendor/engine-hotfix.tgz");
  }
  const overOriginal = (project: string) =>
    repack(join(project, tarballOf(project)), join(project, tarballOf(project)), fix);
  function inNodeModules(project: string) {
    write(project, `${ENGINE}/package.json`, "");
    extractSync({ file: join(project, tarballOf(project)), cwd: join(project, ENGINE), strip: 1 });
    write(project, "node_modules/.package-lock.json", read(project, "package-lock.json"));
    fix(join(project, ENGINE));
  }
  const asFork = (project: string) => dependOn(project, "npm:our-engine@1");

  test.each([
    ["beside the original", besideOriginal, /\.patch$/],
    ["packed over the original", overOriginal, /\.tgz$/],
    ["made in node_modules", inNodeModules, /\.patch$/],
    ["published as a fork", asFork, undefined],
  ])("%s stops an update until --drop-hotfix", (_, hotFix, saved) => {
    const project = committedProject(hotFix);
    const used = join(project, tarballOf(project));
    const hash = existsSync(used) && hashOf(used);

    for (const release of [next, rebuilt]) {
      expect(update(project, release)).toEqual({ status: 1, output: expect.stringContaining("--drop-hotfix") });
    }
    expect(update(project, next, "--dry-run").output).toMatch(/- Faster\.[\s\S]*needs --drop-hotfix/);
    expect(mustRun(project, ["git", "status", "--porcelain"])).toBe("");

    const { status, output } = update(project, next, "--drop-hotfix");

    expect(status).toBe(0);
    expect(readdirSync(join(project, "vendor"))).toEqual([NEXT]);
    expectLocked(project, `vendor/${NEXT}`);
    if (!saved) return;
    const path = join(project, /saved in (\S+):/.exec(output)[1]);
    expect(path).toMatch(saved);
    if (path.endsWith(".tgz")) expect(hashOf(path)).toBe(hash);
    else expect(readFileSync(path, "utf8")).toMatch(/^--- a\/package\/dist\/index\.js\n.*\n@@.*\n\+\/\/ Ours\.\n/);
  });

  test("stays through an update that has no new engine", () => {
    const project = committedProject(besideOriginal);
    const release = makeRelease("99.0.0", (template) =>
      edit(template, "package.json", (text) => text.replace('"scripts": {', '$&\n    "fresh": "node fresh.js",')),
    );

    expect(update(project, release).status).toBe(0);

    expect(tarballOf(project)).toBe("vendor/engine-hotfix.tgz");
    expect(readJson(project, "package.json").scripts).toHaveProperty("fresh");
  });

  test("that a patching tool applies is kept and named", () => {
    const patch = "patches/copilotkit-teams-engine+0.2.0.patch";
    const project = committedProject((project) => write(project, patch, "ours"));

    expect(update(project, next).output).toContain(`kept  ${patch} (it was made for the old engine`);
  });
});

describe("the changelog's news", () => {
  const first = "## 0.1.0\n\nThe first.\n";
  const second = "## 0.2.0\n\n### Fixed\n\n- One,\n  at length.\n\n### Upgrading\n\n```sh\n# Then\n\nnpm test\n```\n\n";

  test("is every later release for a project that has no changelog", () => {
    expect(newEntries(`# Changelog\n\n${second}${first}`, "0.1.0")).toBe(second.trim());
  });

  test("is the added entries, under their headings, between two builds of a version", () => {
    const later = second.replace("length.\n", "length.\n- Two.\n");
    expect(newEntries(later + first, "0.2.0", second + first)).toBe("## 0.2.0\n\n### Fixed\n\n- Two.");
  });
});
