import { existsSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { integrityOf } from "../../generators/app/engine.ts";
import { unpack } from "../../generators/update/tarball.ts";
import {
  generateProject,
  mustRun,
  read,
  readJson,
  removeTempFolders,
  repository,
  run,
  tempFolder,
  write,
} from "../support/project.ts";
import { tarballOf } from "../support/release.ts";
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

test("the engine is packed to the same bytes in another folder, at another time, under another umask", () => {
  const tarball = tarballOf(join(repository, "templates/bot"));
  const hashIn = (checkout) => integrityOf(readFileSync(join(checkout, "templates/bot", tarball)));
  mustRun(clone, ["sh", "-c", "umask 077 && npm run build"]);

  expect(hashIn(clone)).toBe(hashIn(repository));
});

test("the engine's tarball holds readable ESM, declarations, source maps, changelog and manual, and no tests", () => {
  const template = join(clone, "templates/bot");
  const files = unpack(readFileSync(join(template, tarballOf(template))));
  const text = (path) => String(files.get(path));
  const paths = [...files.keys()];
  const modules = paths.filter((path) => /^dist\/.*\.js$/.test(path));
  const { type, exports, bin } = JSON.parse(text("package.json"));

  expect(type).toBe("module");
  const entries = [...Object.values(exports), ...Object.values(bin)].map((path) => posix.normalize(path));
  expect(modules).toEqual(expect.arrayContaining(entries));
  const companions = modules.flatMap((path) => [
    path.replace(/js$/, "d.ts"),
    ...JSON.parse(text(`${path}.map`)).sources.map((source) => posix.join(path, "..", source)),
  ]);
  expect(companions.filter((path) => !files.has(path))).toEqual([]);
  expect(text("dist/store/migrations.js")).toMatch(/^\/\*\*[\s\S]*^export /m);

  for (const path of ["CHANGELOG.md", "LICENSE", "docs/first-hour.md", "docs/generator.md"]) {
    expect(text(path)).toBe(read(clone, path));
  }
  expect(paths.filter((path) => /\.test\.|test-support|fixtures?\b|\.snap$/.test(path))).toEqual([]);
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

test("it runs under the oldest yo that its docs name", () => {
  const [, oldest] = /`yo` (\d+\.\d+\.\d+) or later/.exec(read(repository, "docs/generator.md"));
  const env = installGlobally(packed.tarball, oldest);
  const parent = openFolder();

  mustRun(parent, ["yo", "copilotkit-teams", "my-bot", "--skip-install"], env);

  expectUsualProject(parent);
  expect(mustRun(join(parent, "my-bot"), ["yo", "copilotkit-teams:update"], env)).toContain("Already up to date");
});

test.each([[["--name", `Pat's "Ops" & Co`]], [["--name", "审批机器人", "--no-tab", "--copilot"]]])(
  "a project from the tarball with %j passes its own install, check, test and build",
  (flags) => {
    const parent = tempFolder();
    const generate = ["npm", "exec", "--yes", `--package=${packed.tarball}`, "--", "copilotkit-teams", "new", "my bot"];
    const output = mustRun(parent, [...generate, ...flags], { npm_config_prefer_offline: "true" });
    expect(output).toMatch(/cd .my bot.\n {2}npm run dev\n/);
    expect(output).not.toMatch(/npm warn/);

    const project = join(parent, "my bot");
    for (const script of ["check", "test", "build"]) mustRun(project, ["npm", "run", script]);
    expect(existsSync(join(project, "dist/main.js"))).toBe(true);
  },
);
