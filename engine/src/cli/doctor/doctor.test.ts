import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { repository } from "../../../../test/support/project.ts";
import { migrate, openDatabase, SCHEMA_VERSION } from "../../store/index.ts";
import { diagnose } from "./diagnose.ts";

const template = join(repository, "templates/bot");
const MANIFEST = "appPackage/manifest.json";
const PARAMETERS = "infra/azure.parameters.json";
let root: string;

beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), "doctor-"));
  for (const name of [
    "appPackage",
    "env",
    "infra",
    "aad.manifest.json",
    "teamsapp.local.yml",
    "teamsapp.testtool.yml",
  ]) {
    cpSync(join(template, name), join(root, name), { recursive: true });
  }
  cpSync(join(repository, "teamsapp.yml"), join(root, "teamsapp.yml"));
  return () => rmSync(root, { recursive: true });
});

const read = (file: string) => readFileSync(join(root, file), "utf8");
const write = (file: string, content: string | Buffer) => writeFileSync(join(root, file), content);
const append = (file: string, text: string) => write(file, read(file) + text);
const placeholder = (name: string) => `\${{${name}}}`;
function replace(file: string, from: string | RegExp, to: string) {
  expect(read(file)).toMatch(from);
  write(
    file,
    read(file).replace(from, () => to),
  );
}
const setInManifest = (change: object) => write(MANIFEST, JSON.stringify({ ...JSON.parse(read(MANIFEST)), ...change }));
const errors = async (shell = {}) =>
  (await diagnose(root, shell)).flatMap((f) => (f.severity === "error" ? `${f.file}: ${f.problem} ${f.fix}` : []));

test("an untouched project has only its placeholder links to attend to", async () => {
  expect(await diagnose(root, {})).toMatchObject([
    { severity: "warning", problem: expect.stringContaining("privacyUrl") },
  ]);
  write(MANIFEST, read(MANIFEST).replaceAll("example.com", "contoso.com"));
  expect(await diagnose(root, {})).toEqual([]);
});

const faults: Array<[string, () => void, RegExp]> = [
  ["a misspelt setting", () => write(".env", "DATABSE_URL=file:a.db"), /^\.env: .*Did you mean DATABASE_URL/],
  ["a bad setting from F5", () => write(".localConfigs", "PORT=many"), /^\.localConfigs: PORT/],
  ["settings in UTF-16", () => write(".env", Buffer.from("\uFEFFPORT=1", "utf16le")), /^\.env: .*Save it as UTF-8/],
  ["toolkit values in UTF-16", () => write("env/.env.dev", Buffer.from(read("env/.env.dev"), "utf16le")), /UTF-16/],
  ["a secret bound for git", () => append("env/.env.dev", "SECRET_KEY=hunter2"), /SECRET_KEY .*\.env\.dev\.user/],
  ["a name that Azure refuses", () => replace("env/.env.dev", "=teamsbot", "=My_Bot"), /RESOURCE_BASE_NAME=My_Bot/],
  ["an empty variable", () => replace("env/.env.dev", "=teamsbot", "="), /RESOURCE_BASE_NAME}} is empty/],
  ["a playground environment", () => write("env/.env.playground", ""), /--env testtool/],
  ["no environment", () => rmSync(join(root, "env"), { recursive: true }), /no toolkit environment/],
  ["a stray m365agents.yml", () => write("m365agents.yml", ""), /^m365agents\.yml: .*delete it/],
  ["a misspelt placeholder", () => replace("teamsapp.local.yml", "{{BOT_ID}}", "{{BOT_IDD}}"), /did you mean BOT_ID\?/],
  [
    "a placeholder used too early",
    () => replace("teamsapp.yml", "{{APP_NAME_SUFFIX}}", "{{BOT_ID}}"),
    /supplies .*BOT_ID/,
  ],
  ["a Bicep output that has gone", () => replace("infra/azure.bicep", /^output BOT_ID.*/m, ""), /^appPackage.*BOT_ID/],
  [
    "a wrong path",
    () => replace("teamsapp.yml", "infra/azure.bicep", "infra/main.bicep"),
    /main\.bicep, which does not/,
  ],
  [
    "a package nobody builds",
    () => replace("teamsapp.local.yml", "ZipPath: ./app", "ZipPath: ./x"),
    /local\.zip, which/,
  ],
  ["a missing yml", () => rmSync(join(root, "teamsapp.testtool.yml")), /^teamsapp\.testtool\.yml: .*missing/],
  ["broken YAML", () => append("teamsapp.yml", "\n  ]: ["), /^teamsapp\.yml: It cannot be read/],
  ["an action with no inputs", () => write("teamsapp.testtool.yml", "deploy:\n  - uses: script"), /deploy\[0\]\.with/],
  ["broken parameters", () => append(PARAMETERS, ","), /^infra.*It cannot be read/],
  ["parameters with a byte order mark", () => write(PARAMETERS, `\uFEFF${read(PARAMETERS)}`), /byte order mark/],
  ["a broken manifest", () => append(MANIFEST, "}"), /^appPackage.*It cannot be read/],
  [
    "an unknown manifest version",
    () => setInManifest({ manifestVersion: "9.9" }),
    /no schema for manifest version 9\.9/,
  ],
  ["an unknown manifest property", () => setInManifest({ colour: "red" }), /additional properties: colour/],
  ["a name too long with its suffix", () => replace(MANIFEST, "Teams Bot$", `${"x".repeat(28)}$`), /APP_NAME_SUFFIX/],
  ["team scope with no channel features", () => setInManifest({ supportsChannelFeatures: undefined }), /tier1/],
  ["channel types", () => setInManifest({ supportedChannelTypes: ["sharedChannels"] }), /supportedChannelTypes/],
  ["commands in a scope the bot lacks", () => replace(MANIFEST, ', "team"', ""), /scope team, which the bot lacks/],
  ["a URL as a domain", () => replace(MANIFEST, 'Domains": [', 'Domains": ["https://a.test",'), /not a host name/],
  ["a tab outside validDomains", () => setInManifest({ validDomains: [] }), /not in validDomains/],
  ["a tab over http", () => replace(MANIFEST, '"contentUrl": "https', '"contentUrl": "http'), /https/],
  ["sign-on for another host", () => replace(MANIFEST, "api://", "api://other."), /Single sign-on fails/],
  ["a missing icon", () => rmSync(join(root, "appPackage/color.png")), /color icon is missing/],
  [
    "an icon that is no image",
    () => write("appPackage/color.png", "text"),
    /^appPackage\/color\.png: It cannot be read/,
  ],
  ["an icon of the wrong size", () => replace(MANIFEST, "outline.png", "color.png"), /192 by 192 pixels.*32 by 32/],
  [
    "an opaque outline",
    () => write("appPackage/outline.png", opaque(join(root, "appPackage/outline.png"))),
    /transparency/,
  ],
];
const opaque = (path: string) => readFileSync(path).fill(2, 25, 26);

test.for(faults)("it reports %s", async ([, breakIt, expected]) => {
  breakIt();
  expect(await errors()).toContainEqual(expect.stringMatching(expected));
  expect((await errors()).join()).not.toContain("hunter2");
});

test("one broken file does not hide another's fault, and a shared fault is reported once", async () => {
  write("teamsapp.testtool.yml", "]");
  rmSync(join(root, "appPackage/color.png"));
  expect(await errors()).toHaveLength(2);
});

test("files saved on Windows read the same as clean ones", async () => {
  write(".env", 'PORT="many"\n\nLOG_LEVEL=Debug\n');
  replace("env/.env.dev", "=teamsbot", '="teamsbot"');
  const clean = await diagnose(root, {});
  for (const file of [".env", "env/.env.dev", "env/.env.local", "teamsapp.yml", MANIFEST]) {
    write(file, `\uFEFF${read(file).replaceAll("\n", "\r\n")}`);
  }
  expect(await diagnose(root, {})).toEqual(clean);
  expect(await errors()).toEqual([expect.stringMatching(/^\.env: PORT/)]);
});

test("a placeholder may come from the secrets file or from the shell", async () => {
  replace(PARAMETERS, '"B1"', `"${placeholder("SECRET_SKU")}"`);
  expect(await errors()).toEqual([expect.stringContaining("Set SECRET_SKU in env/.env.dev.user")]);
  expect(await errors({ SECRET_SKU: "B2" })).toEqual([]);
  write("env/.env.dev.user", "SECRET_SKU=B2");
  expect(await errors()).toEqual([]);
});

test("it warns when Azure and Teams are in different tenants", async () => {
  append("env/.env.dev", "BOT_TENANT_ID=a\nTEAMS_APP_TENANT_ID=b\n");
  expect((await diagnose(root, {})).map((finding) => finding.problem).join()).toContain("different tenants");
});

describe("the database", () => {
  test("is not created by looking at it", async () => {
    expect(await errors({ DATABASE_URL: `file:${join(root, "bot.db")}` })).toEqual([]);
    expect(existsSync(join(root, "bot.db"))).toBe(false);
  });

  test("passes at this schema version and fails at a newer one", async () => {
    const path = join(root, "bot.db");
    const db = await openDatabase({ database: { dialect: "sqlite", path } });
    await migrate(db);
    expect(await errors({ DATABASE_URL: `file:${path}` })).toEqual([]);
    await db.transaction((tx) => tx.script(`insert into schema_version values (${SCHEMA_VERSION + 1})`));
    await db.close();
    expect(await errors({ DATABASE_URL: `file:${path}` })).toEqual([expect.stringContaining("this code knows only")]);
  });

  test("is reported, without its password, when nothing answers", async () => {
    const found = await errors({
      DATABASE_URL: `postgres://bot:hunter2@localhost/bot?host=${encodeURIComponent(root)}`,
    });
    expect(found).toEqual([expect.stringMatching(/unavailable.*Check DATABASE_URL/)]);
    expect(found[0]).not.toContain("hunter2");
  });
});

test("the command fails on errors and passes on warnings", () => {
  const command = [join(template, "node_modules/copilotkit-teams-engine/dist/cli/main.js"), "doctor"];
  const doctor = () => spawnSync(process.execPath, command, { cwd: root, encoding: "utf8" });
  expect(doctor()).toMatchObject({ status: 0, stdout: expect.stringContaining("Errors: 0. Warnings: 1.") });
  write("m365agents.yml", "");
  expect(doctor()).toMatchObject({ status: 1, stdout: expect.stringMatching(/error m365agents\.yml\n.*\n {2}Fix: /) });
});
