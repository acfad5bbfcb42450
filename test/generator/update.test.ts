import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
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
  tempFolder,
  write,
} from "../support/project.ts";
import { makeRelease } from "../support/release.ts";

const FIX = "// A fix.\n";
let next: string[];

beforeAll(() => {
  next = makeRelease("99.0.0", (template) => {
    for (const path of ["src/kit/envelope.ts", "src/bot.tsx", "src/config.ts", "src/flows/expense.tsx"])
      edit(template, path, (text) => FIX + text);
    edit(template, "package.json", (text) =>
      text.replace('"scripts": {', '"scripts": {\n    "fresh": "node fresh.js",'),
    );
    edit(
      template,
      "env/.env.dev",
      (text) => `${text.replace("RESOURCE_SUFFIX=\n", "RESOURCE_SUFFIX=new\n")}REGION=west\n`,
    );
    write(template, "src/kit/fresh.ts", FIX);
    write(template, ".github/workflows/fresh.yml", "name: Fresh\n");
    write(template, "appPackage/color.png", "another icon");
    rmSync(join(template, ".dockerignore"));
  });
});
afterAll(removeTempFolders);

const update = (cwd, ...flags) => run(cwd, [...next, "update", "--skip-install", ...flags]);
const statusOf = (project) => mustRun(project, ["git", "status", "--porcelain"]);
const failure = (message) => ({ status: 1, output: expect.stringContaining(message) });

function committedProject(change = (_project) => {}) {
  const project = generateProject("--name", "R&D", "--no-tab");
  change(project);
  commitAll(project);
  return project;
}

test("untouched files are replaced, edits are kept and deleted files stay deleted", () => {
  const project = committedProject((project) => {
    edit(project, "src/bot.tsx", (text) => `${text}// Ours.\n`);
    edit(project, "package.json", (text) => text.replace('"scripts": {', '"scripts": {\n    "ours": "node ours.js",'));
    edit(project, "env/.env.dev", (text) => `${text}BOT_ID=1234\n`);
    write(project, "env/.env.dev.user", "SECRET_BOT_PASSWORD=hush\n");
    write(project, ".data/bot.db", "rows");
    rmSync(join(project, "src/flows/expense.tsx"));
    rmSync(join(project, ".github"), { recursive: true });
  });
  const env = read(project, "env/.env.dev");

  expect(update(join(project, "src")).status).toBe(0);

  expect(statusOf(project).trimEnd().split("\n")).toEqual([
    " D .dockerignore",
    " M .yo-base.json.gz",
    " M .yo-rc.json",
    " M env/.env.dev",
    " M package.json",
    " M src/bot.tsx",
    " M src/config.ts",
    " M src/kit/envelope.ts",
    "?? src/kit/fresh.ts",
  ]);
  expect(read(project, "src/bot.tsx")).toMatch(/^\/\/ A fix\.\n[\s\S]*\/\/ Ours\.\n$/);
  expect(readJson(project, "package.json").scripts).toMatchObject({ ours: "node ours.js", fresh: "node fresh.js" });
  expect(read(project, "env/.env.dev")).toBe(`${env}REGION=west\n`);
  expect([read(project, "env/.env.dev.user"), read(project, ".data/bot.db")]).toEqual([
    "SECRET_BOT_PASSWORD=hush\n",
    "rows",
  ]);
});

test("a second update changes nothing", () => {
  const project = committedProject();
  update(project);
  const after = mustRun(project, ["git", "diff", "--binary"]);

  expect(update(project)).toEqual({ status: 0, output: expect.stringContaining("Already up to date") });
  expect(mustRun(project, ["git", "diff", "--binary"])).toBe(after);
});

test("a true conflict gets markers, and fails each update until it is settled", () => {
  const project = committedProject((project) => edit(project, "src/config.ts", (text) => `// Ours.\n${text}`));

  expect(update(project)).toEqual(failure("Settle the conflicts in src/config.ts"));
  expect(read(project, "src/config.ts")).toMatch(
    /^<{7} your project\n\/\/ Ours\.\n[\s\S]*={7}\n\/\/ A fix\.\n>{7} new template\n/,
  );
  expect(read(project, "src/kit/envelope.ts")).toContain(FIX);
  expect(update(project)).toEqual(failure("still has markers"));

  edit(project, "src/config.ts", (text) => text.replace(/^[<|=>]{7}.*\n/gm, ""));
  expect(update(project).status).toBe(0);
});

test("where a sample overlaps the team's edit, all samples stay as they are until --markers", () => {
  const project = committedProject((project) => edit(project, "src/bot.tsx", (text) => `// Ours.\n${text}`));

  const { status, output } = update(project);

  expect(status).toBe(0);
  expect(output).toContain("skipped  src/bot.tsx (the change overlaps yours");
  expect(output).toContain("skipped  src/flows/expense.tsx (it goes with");
  expect(statusOf(project)).not.toMatch(/src\/(bot|flows)/);

  commitAll(project);
  expect(update(project, "--markers")).toEqual(failure("Settle the conflicts in src/bot.tsx"));
  expect(read(project, "src/bot.tsx")).toContain(`=======\n${FIX}>>>>>>> new template`);
  expect(read(project, "src/flows/expense.tsx")).toContain(FIX);
});

test("what was not applied is listed each time, and arrives once it can", () => {
  const project = committedProject();
  mustRun(project, ["git", "rm", "-r", "src/flows/expense.tsx", ".github"]);
  commitAll(project);

  for (const summary of ["Updated to 99.0.0", "Already up to date with generator-copilotkit-teams 99.0.0"]) {
    const { output } = update(project);
    expect(output).toContain("skipped  src/flows/expense.tsx (the project no longer has it)");
    expect(output).toContain("skipped  .github/workflows/fresh.yml (the project no longer has its folder)");
    expect(output).toContain("skipped  env/.env.dev (the templates now have RESOURCE_SUFFIX=new)");
    expect(output).toContain(`${summary}, except for 3 skipped`);
  }

  mustRun(project, ["git", "checkout", "HEAD~", "--", "src/flows/expense.tsx", ".github"]);
  edit(project, "env/.env.dev", (text) => text.replace("RESOURCE_SUFFIX=", "RESOURCE_SUFFIX=ours"));
  commitAll(project);

  expect(update(project).output).not.toContain("skipped");
  expect(read(project, "src/flows/expense.tsx")).toContain(FIX);
  expect(read(project, ".github/workflows/fresh.yml")).toBe("name: Fresh\n");
});

test("an edited file that the templates dropped is kept and reported", () => {
  const project = committedProject((project) => edit(project, ".dockerignore", (text) => `${text}!ours\n`));

  expect(update(project)).toEqual(failure("keep or delete it"));
  expect(read(project, ".dockerignore")).toContain("!ours");
});

test("a fresh clone with CRLF line ends updates cleanly and keeps them", () => {
  const origin = committedProject((project) => {
    rmSync(join(project, ".gitattributes"));
    edit(project, "src/bot.tsx", (text) => `${text}// Ours.\n`);
  });
  const clone = tempFolder();
  mustRun(clone, ["git", "clone", "--config", "core.autocrlf=true", origin, "."]);

  expect(update(clone).status).toBe(0);

  for (const path of ["src/bot.tsx", "src/kit/envelope.ts"]) {
    expect(read(clone, path)).toMatch(/^\/\/ A fix\.\r\n/);
    expect(read(clone, path)).not.toMatch(/[^\r]\n/);
  }
});

test("--dry-run shows the change and writes nothing", () => {
  const project = committedProject();
  const { status, output } = update(project, "--dry-run");

  expect(status).toBe(0);
  expect(output).toMatch(/\+\+\+ b\/src\/kit\/envelope\.ts\n@@.*\n\+\/\/ A fix\.\n/);
  expect(output).toContain("removed  .dockerignore");
  expect(statusOf(project)).toBe("");
});

test.each([
  [
    "an uncommitted edit",
    (project) => edit(project, "src/bot.tsx", (text) => `${text}// Ours.\n`),
    "Uncommitted: src/bot.tsx",
  ],
  [
    "an untracked file in the way",
    (project) => write(project, "src/kit/fresh.ts", "// Ours.\n"),
    "Uncommitted: src/kit/fresh.ts",
  ],
  ["no repository", (project) => rmSync(join(project, ".git"), { recursive: true }), "Commit the project to git"],
  ["a damaged base", (project) => write(project, ".yo-base.json.gz", "x"), "Restore it from git"],
  [
    "a later format",
    (project) => edit(project, ".yo-rc.json", (text) => text.replace('"format": 1', '"format": 2')),
    "Install a newer",
  ],
  ...[
    ['"format": 1', '"format": null'],
    ['"version"', '"release"'],
    ['"answers"', '"settings"'],
    ['"tab": false', '"tab": "false"'],
  ].map(([from, to]) => [
    `a record that says ${to}`,
    (project) => edit(project, ".yo-rc.json", (text) => text.replace(from, to)),
    ".yo-rc.json is missing or damaged",
  ]),
  [
    "a base that points outside",
    (project) => write(project, ".yo-base.json.gz", gzipSync('{"format":1,"files":{"../x":""}}')),
    "no project file",
  ],
  [
    "a file saved as UTF-16",
    (project) => write(project, "src/bot.tsx", Buffer.from("\uFEFFx", "utf16le")),
    "Save it as UTF-8",
  ],
])("with %s it refuses and writes nothing", (_, spoil, message) => {
  const project = committedProject();
  spoil(project);

  expect(update(project)).toEqual(failure(message));
  expect(read(project, "src/kit/envelope.ts")).not.toContain(FIX);
});

test("an older generator refuses to downgrade", () => {
  const project = committedProject();
  update(project);
  commitAll(project);

  expect(run(project, [...bin, "update"])).toEqual(failure("downgrade"));
  expect(statusOf(project)).toBe("");
});

// Projects in the wild hold exactly this shape. Add a case for a new format; never change this one.
test("a project recorded in format 1 opens", () => {
  const project = tempFolder();
  const record = '{"format":1,"version":"0.1.0","answers":{"name":"Ops","slug":"ops-bot","tab":false,"copilot":true}}';
  write(project, ".yo-rc.json", `{"generator-other":{"kept":true},"generator-copilotkit-teams":${record}}`);
  write(project, ".yo-base.json.gz", gzipSync('{"format":1,"files":{"old.ts":"old\\n"}}'));
  write(project, "old.ts", "old\n");
  mustRun(project, ["git", "init"]);
  commitAll(project);

  expect(update(project).status).toBe(0);

  expect(existsSync(join(project, "old.ts"))).toBe(false);
  expect(readJson(project, "package.json").name).toBe("ops-bot");
  expect(readJson(project, ".yo-rc.json")["generator-other"]).toEqual({ kept: true });
});

test("a new sample is not registered where its folder is gone", () => {
  const release = makeRelease("99.0.0", (template) => {
    write(template, "src/flows/fresh.tsx", FIX);
    edit(template, "src/bot.tsx", (text) => `import "./flows/fresh.tsx";\n${text}`);
  });
  const project = committedProject((project) => rmSync(join(project, "src/flows"), { recursive: true }));

  expect(mustRun(project, [...release, "update"])).toContain("skipped  src/bot.tsx");
  expect(read(project, "src/bot.tsx")).not.toContain("fresh");
});
