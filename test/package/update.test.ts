import { existsSync, readdirSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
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
  repository,
  run,
  tempFolder,
  write,
} from "../support/project.ts";
import { changeEngine, makeRelease } from "../support/release.ts";
import { openChat } from "./built-bot.ts";
import { npmInstall } from "./support.ts";

const INSTALLED = "node_modules/copilotkit-teams-engine";
const offline = { npm_config_prefer_offline: "true" };
let rebuilt: string[];

beforeAll(() => {
  // The hard case: a package manager sees the same name and version, and has the old bytes in its cache.
  rebuilt = makeRelease("99.0.0", (template) => {
    changeEngine(template, (engine) => {
      edit(engine, "dist/index.js", (text) => `${text}\nimport html from "escape-html";\nglobalThis.rebuilt = html;\n`);
      edit(engine, "package.json", (text) => text.replace('"dependencies": {', '$& "escape-html": "1",'));
    });
    edit(template, "src/flows/approval.tsx", (text) => text.replace('placeholder="Optional"', 'placeholder="Say why"'));
    mustRun(template, [...npmInstall, "--package-lock-only"]);
  });
});
afterAll(removeTempFolders);

/** What the bundle holds, which is what would run. */
function built(project: string, manager = "npm", env = {}): string {
  mustRun(project, [manager, "run", "build"], env);
  const files = readdirSync(join(project, "dist"), { recursive: true, encoding: "utf8" });
  return files.flatMap((path) => (path.endsWith(".js") ? read(project, `dist/${path}`) : [])).join("");
}

/** Runs the docs' two blocks of commands for a hot-fix, with `change` in between. */
function hotFix(project: string, change: () => void, manager = "npm", env = {}): void {
  const [, guide] = read(repository, "docs/generator.md").split("## Hot-fix the engine");
  const [unpack, pack] = [...guide.matchAll(/^```sh\n(.*?)^```/gms)].map(([, commands]) => commands);
  const script = (commands: string) => ["sh", "-ec", commands.replace("npm install", `${manager} install`)];
  mustRun(project, script(unpack));
  change();
  mustRun(project, script(pack), { ...offline, ...env });
}

const addFix = (project: string) => () =>
  edit(project, "package/dist/index.js", (text) => `globalThis.hotFixed = true;\n${text}`);

test("after an update, an edited project runs the new engine and its pending approval can be answered", async () => {
  const project = generateProject();
  mustRun(project, [...npmInstall, "is-number@7"]);
  mustRun(project, [...bin, "add", "flow", "release"]);
  edit(project, "src/flows/approval.tsx", (text) => `${text}\nexport const team = "Ops";\n`);
  commitAll(project);

  const chat = await openChat();
  expect(built(project)).not.toContain("globalThis.rebuilt");
  const stop = await chat.start(project, "dist/main.js");
  await chat.send({ text: "approve deploy 7" });
  await expect.poll(() => chat.sent.length).toBe(1);
  await stop();

  mustRun(project, [...rebuilt, "update"], offline);

  expect(read(project, `${INSTALLED}/dist/index.js`)).toContain("globalThis.rebuilt");
  expect(Object.keys(readJson(project, "package-lock.json").packages)).toEqual(
    expect.arrayContaining(["node_modules/escape-html", "node_modules/is-number"]),
  );
  mustRun(project, ["npm", "ci", "--no-audit", "--no-fund"], offline);
  expect(built(project)).toContain("globalThis.rebuilt");

  await chat.start(project, "dist/main.js");
  const [approve] = chat.sent[0].attachments[0].content.actions;
  await chat.send({ replyToId: "1", value: approve.data });
  await expect.poll(() => chat.sent.map(({ text }) => text)).toContain("Approved: deploy 7");

  await chat.send({ text: "approve deploy 8" });
  await expect.poll(() => JSON.stringify(chat.sent.at(-1))).toContain("Say why");
});

test("a hot-fix made as the docs say runs, stops an update, and can be applied again after it", () => {
  // In a larger repository, where `git apply` reads a patch's paths differently.
  const project = generateProject("--no-tab");
  rmSync(join(project, ".git"), { recursive: true });
  mustRun(join(project, ".."), ["git", "init"]);
  hotFix(project, addFix(project));
  commitAll(project);
  expect(built(project)).toContain("globalThis.hotFixed");

  expect(run(project, [...rebuilt, "update"])).toEqual({ status: 1, output: expect.stringContaining("--drop-hotfix") });
  const [, patch] = /saved in (\S+):/.exec(mustRun(project, [...rebuilt, "update", "--drop-hotfix"], offline));
  expect(read(project, `${INSTALLED}/dist/index.js`)).not.toContain("globalThis.hotFixed");

  hotFix(project, () => mustRun(project, ["git", "apply", patch]));
  const bundle = built(project);
  expect(["hotFixed", "rebuilt"].filter((mark) => !bundle.includes(`globalThis.${mark}`))).toEqual([]);
});

test("with pnpm a project passes its checks, takes an update and can be hot-fixed", () => {
  const prefix = tempFolder();
  write(prefix, "package.json", "{}");
  mustRun(prefix, [...npmInstall, "--ignore-scripts", "pnpm@10.34.11"]);
  const env = { ...offline, CI: "true", PATH: join(prefix, "node_modules/.bin") + delimiter + process.env.PATH };
  const pnpm = (...args: string[]) => run(project, ["pnpm", ...args], env);
  const project = generateProject();
  for (const args of [["import"], ["install"], ["run", "check"], ["test"]])
    expect(pnpm(...args)).toMatchObject({ status: 0 });
  rmSync(join(project, "package-lock.json"));
  commitAll(project);

  expect(mustRun(project, [...rebuilt, "update", "--skip-install"], env)).toContain("`pnpm install");
  expect(pnpm("install", "--frozen-lockfile")).toEqual({ status: 1, output: expect.stringContaining("OUTDATED") });

  mustRun(project, ["git", "checkout", "."]);
  expect(mustRun(project, [...rebuilt, "update"], env)).not.toContain("skipped  ");
  expect(pnpm("install", "--frozen-lockfile")).toMatchObject({ status: 0 });
  expect(built(project, "pnpm", env)).toContain("globalThis.rebuilt");
  expect(existsSync(join(project, "package-lock.json"))).toBe(false);

  hotFix(project, addFix(project), "pnpm", env);
  expect(read(project, `${INSTALLED}/dist/index.js`)).toContain("globalThis.hotFixed");
});
