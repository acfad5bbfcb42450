import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import {
  generateProject,
  mustRun,
  read,
  readJson,
  removeTempFolders,
  run,
  tempFolder,
  write,
} from "../support/project.ts";
import { cloneCheckout, installGlobally, npmInstall, openFolder, pack } from "./support.ts";

const LEFTOVERS = [
  ".env",
  ".env.production",
  ".localConfigs",
  "env/.env.dev.user",
  ".data/bot.db",
  "other.db-wal",
  "cert.pem",
  "dist/main.js",
  "devTools/log",
  "appPackage/build/app.zip",
  "node_modules/x/index.js",
].map((path) => `templates/bot/${path}`);

let clone: string;
let packed: ReturnType<typeof pack>;

beforeAll(() => {
  clone = cloneCheckout();
  for (const path of LEFTOVERS) write(clone, path, "SECRET=hush");
  packed = pack(clone);
});
afterAll(removeTempFolders);

/** Every file but .git's, by its bytes. */
function contentsOf(project) {
  const paths = mustRun(project, ["git", "-c", "safe.directory=*", "ls-files", "--others"]).trim().split("\n");
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(project, path), "latin1")]));
}

const expectUsualProject = (parent) =>
  expect(contentsOf(join(parent, "my-bot"))).toEqual(contentsOf(generateProject()));
const newBot = ["new", "my-bot", "--skip-install"];

test("the tarball holds no secret, database or node_modules", () => {
  expect(packed.paths).toContain("templates/bot/src/main.ts");
  expect(packed.paths.filter((path) => LEFTOVERS.includes(path) || /^test\/|node_modules/.test(path))).toEqual([]);
});

test("the tarball needs no other package, and carries the licences of those that it bundles", () => {
  expect(readJson(clone, "package.json").dependencies).toBeUndefined();
  expect(packed.paths).toContain("dist/LICENSES.txt");
  expect(read(clone, "dist/LICENSES.txt")).toMatch(/^== yeoman-generator .*\n\nCopyright/m);
});

test("a clone's leftovers stay out of the projects that it generates", () => {
  const parent = tempFolder();
  mustRun(parent, [process.execPath, join(clone, "dist/generators/cli.js"), ...newBot]);
  expectUsualProject(parent);
});

test.each([
  ["the tarball", () => packed.tarball],
  ["a git URL", () => `git+${pathToFileURL(clone)}`],
])("it runs from %s, installed locally", (_, source) => {
  const parent = tempFolder();
  write(parent, "package.json", "{}");
  mustRun(parent, [...npmInstall, source()]);
  mustRun(parent, ["npx", "--no", "copilotkit-teams", ...newBot]);
  expectUsualProject(parent);
});

test("installed globally, it runs as a bin and under yo", () => {
  const env = installGlobally(packed.tarball);

  const byBin = tempFolder();
  mustRun(byBin, ["copilotkit-teams", ...newBot], env);
  expectUsualProject(byBin);

  const byYo = openFolder();
  const yo = (cwd, ...args) => run(cwd, ["yo", ...args], env);
  const { version } = readJson(clone, "package.json");
  expect(yo(byYo, "copilotkit-teams", "--help").output).toContain("--no-tab");
  expect(yo(byYo, "copilotkit-teams", "--version").output.trim()).toBe(version);
  for (const flag of ["--no-tabs", "-x"]) {
    expect(yo(byYo, "copilotkit-teams", "my-bot", flag)).toEqual({
      status: 1,
      output: expect.stringContaining(`Unknown option '${flag}'`),
    });
  }
  expect(yo(byYo, "copilotkit-teams", "--skip-install", "my-bot")).toMatchObject({ status: 0 });
  expectUsualProject(byYo);
  expect(yo(byYo, "copilotkit-teams", "my-bot")).toEqual({
    status: 1,
    output: expect.stringContaining("is not empty"),
  });

  const inside = join(byYo, "my-bot/src");
  expect(yo(inside, "copilotkit-teams:flow", "release")).toMatchObject({ status: 0 });
  expect(yo(inside, "copilotkit-teams:tool", "close-ticket")).toMatchObject({ status: 0 });
  expect(["flows/release.tsx", "tools/close-ticket.tsx"].filter((path) => !existsSync(join(inside, path)))).toEqual([]);
  expect(yo(inside, "copilotkit-teams:update").output).toContain("Already up to date");
});

test.each([[["--name", `Pat's "Ops" & Co`]], [["--name", "审批机器人", "--no-tab", "--copilot"]]])(
  "a project from the tarball with %j passes its own install, check, test and build",
  (flags) => {
    const parent = tempFolder();
    const generate = ["npm", "exec", "--yes", `--package=${packed.tarball}`, "--", "copilotkit-teams", "new", "my bot"];
    const output = mustRun(parent, [...generate, ...flags], { npm_config_prefer_offline: "true" });
    expect(output).toMatch(/cd .my bot.\n {2}npm run dev\n/);
    expect(output).not.toMatch(/npm warn (allow|install)-scripts/);

    const project = join(parent, "my bot");
    for (const script of ["check", "test", "build"]) mustRun(project, ["npm", "run", script]);
    expect(existsSync(join(project, "dist/main.js"))).toBe(true);
  },
);
