import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { writeChanges } from "../../generators/shared/files.ts";
import {
  bin,
  generateProject,
  linkDependencies,
  mustRun,
  read,
  readJson,
  removeTempFolders,
  repository,
  run,
  tempFolder,
  write,
} from "../support/project.ts";

afterAll(removeTempFolders);

const create = (cwd, ...args) => run(cwd, [...bin, "new", "--skip-install", ...args]);

test("with no terminal it asks nothing, starts a repository and ends with the next commands", () => {
  const parent = tempFolder();
  const { status, output } = create(parent, "expense-bot");

  expect(status).toBe(0);
  expect(output).toMatch(/cd expense-bot\n {2}npm install\n {2}npm run dev\n$/);
  const project = join(parent, "expense-bot");
  expect(readJson(project, "package.json").name).toBe("expense-bot");
  expect(readJson(project, "package-lock.json").packages[""].name).toBe("expense-bot");
  expect(readJson(project, "appPackage/manifest.json").name.full).toBe("Expense Bot");
  expect(read(project, "env/.env.dev")).toContain("\nRESOURCE_BASE_NAME=expensebot\n");
  expect(readdirSync(project)).toEqual(expect.arrayContaining([".git", ".github", ".vscode", ".gitattributes"]));
  expect(readdirSync(project).filter((entry) => /node_modules|dist|_gitignore/.test(entry))).toEqual([]);
});

test.each(["teamsapp.yml", "teamsapp.local.yml"])("%s changes in nothing but its names", (file) => {
  const template = read(file === "teamsapp.yml" ? repository : join(repository, "templates/bot"), file);
  expect(read(generateProject(), file)).toBe(template.replace(/(?<=name: "?)teams-bot/g, "my-bot"));
});

test("git ignores secrets and the database, and keeps what an update needs", () => {
  const project = generateProject();
  const ignored = [".env", ".localConfigs", "env/.env.dev.user", "env/.env.local", ".data/bot.db", "dist/main.js"];
  const kept = ["env/.env.dev", ".yo-rc.json", ".yo-base.json.gz"];

  expect(
    mustRun(project, ["git", "check-ignore", ...ignored, ...kept])
      .trim()
      .split("\n"),
  ).toEqual(ignored);
  expect(existsSync(join(project, "env/.env.local"))).toBe(true);
});

test("inside a repository it starts no second one", () => {
  const parent = tempFolder();
  mustRun(parent, ["git", "init"]);
  expect(create(parent, "bots/ops").status).toBe(0);
  expect(existsSync(join(parent, "bots/ops/.git"))).toBe(false);
});

test("with no folder it uses an empty working folder, and otherwise makes one", () => {
  const [empty, busy] = [tempFolder(), tempFolder()];
  write(busy, "notes.txt", "mine");

  expect(create(empty).output).not.toContain("cd ");
  create(busy, "--name", "Night Shift");

  expect(existsSync(join(empty, "package.json"))).toBe(true);
  expect(readdirSync(busy).sort()).toEqual(["night-shift", "notes.txt"]);
});

test("a ~ that no shell has expanded means the home folder", () => {
  const [cwd, home] = [tempFolder(), tempFolder()];
  mustRun(cwd, [...bin, "new", "--skip-install", "~/ops"], { HOME: home, USERPROFILE: home });

  expect([readdirSync(cwd), readdirSync(home)]).toEqual([[], ["ops"]]);
});

test("a folder with spaces works, and its cd line is quoted", () => {
  const parent = tempFolder();
  expect(create(parent, "Pat's bot").output).toMatch(/cd ('Pat'\\''s bot'|"Pat's bot")\n/);
  expect(readJson(join(parent, "Pat's bot"), "package.json").name).toBe("pats-bot");
});

test.each([
  [["taken"], "is not empty: it holds notes.txt"],
  [["taken/notes.txt"], "is a file"],
  [["fresh", "--name", "x".repeat(101)], "Teams allows 100"],
  [["fresh", "--name", " "], "name is empty"],
  [["fresh", "--no-tabs"], "--no-tabs"],
  [["my", "bot"], 'Unexpected argument "bot"'],
])("%j is refused, and nothing is written", (args, message) => {
  const parent = tempFolder();
  write(parent, "taken/notes.txt", "mine");

  expect(create(parent, ...args)).toEqual({ status: 1, output: expect.stringContaining(message) });
  expect(readdirSync(parent, { recursive: true })).toEqual(["taken", join("taken", "notes.txt")]);
});

test("a write that fails undoes those before it", () => {
  const root = tempFolder();
  write(root, "kept.txt", "before");
  mkdirSync(join(root, "folder"));
  const changes = new Map(Object.entries({ "kept.txt": "after", "new/file.txt": "x", folder: "not a file" }));

  expect(() => writeChanges(root, changes)).toThrow("nothing was changed");
  expect(readdirSync(root).sort()).toEqual(["folder", "kept.txt"]);
  expect(read(root, "kept.txt")).toBe("before");
});

test("a failed install keeps the project and says how to go on", () => {
  const parent = tempFolder();
  const offline = { npm_config_offline: "true", npm_config_cache: tempFolder() };
  const { status, output } = run(parent, [...bin, "new", "ops-bot"], offline);

  expect(status).toBe(1);
  expect(output).toContain("Run `npm install` in");
  expect(existsSync(join(parent, "ops-bot/src/main.ts"))).toBe(true);
});

test("--help and --version print and write nothing", () => {
  const cwd = tempFolder();
  expect(mustRun(cwd, [...bin, "--version"]).trim()).toBe(readJson(repository, "package.json").version);
  expect(mustRun(cwd, [...bin, "--help"])).toContain("add flow <name>");
  expect(mustRun(cwd, [...bin, "new", "--help"])).toContain("--no-tab");
  expect(run(cwd, [...bin, "make"])).toEqual({ status: 1, output: expect.stringContaining("is not a command") });
  expect(readdirSync(cwd)).toEqual([]);
});

test.each([
  [["--name", `Pat's "Ops" & Co`]],
  [["--name", "C# R&D <*ops_bot*> $5 \\ #"]],
  [["--name", "审批机器人", "--no-tab"]],
  [["--name", "The Contoso Travel and Expense Approvals Assistant", "--copilot"]],
])("a project made with %j passes its own formatter and doctor", (flags) => {
  const project = linkDependencies(generateProject(...flags));

  mustRun(project, ["npx", "biome", "check"]);
  mustRun(project, ["npm", "run", "doctor"]);
  expect(readJson(project, "appPackage/manifest.json").name.full).toBe(flags[1]);
});
