import { existsSync } from "node:fs";
import { join } from "node:path";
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
} from "../support/project.ts";
import { openChat } from "./built-bot.ts";

let project: string;

beforeAll(() => {
  project = generateProject("--sdk", "agents");
  mustRun(project, ["npm", "ci", "--prefer-offline", "--no-audit", "--no-fund"]);
});
afterAll(removeTempFolders);

test("nothing that it installs comes from botbuilder's archived repository", () => {
  const archivedIn = (folder: string) =>
    Object.keys(readJson(folder, "package-lock.json").packages)
      .filter((path) => existsSync(join(folder, path, "package.json")))
      .filter((path) =>
        /botbuilder-js/i.test(JSON.stringify(readJson(folder, `./${path}/package.json`).repository ?? "")),
      );

  expect(archivedIn(join(repository, "templates/bot"))).toContain("node_modules/botbuilder");
  expect(archivedIn(project)).toEqual([]);
});

test("it has the release of the SDK that the authentication tests run against", () => {
  const manifest = "node_modules/@microsoft/agents-hosting/package.json";
  expect(readJson(project, manifest).version).toBe(readJson(repository, manifest).version);
});

test("it passes its checks and the contract", () => {
  mustRun(project, ["npm", "run", "check"]);
  expect(mustRun(project, ["npm", "test", "--", "test/contract"], { NO_COLOR: "1" })).toMatch(/Tests +\d+ passed/);
});

test("its bundle loads the SDK, and refuses what is not a token", async () => {
  mustRun(project, ["npm", "run", "build"]);
  const id = "11111111-1111-4111-8111-111111111111";
  const chat = await openChat({ CLIENT_ID: id, TENANT_ID: id, CLIENT_SECRET: "unused" });
  await chat.start(project, "dist/main.js");

  expect((await chat.post({ text: "ping" }, { authorization: "Bearer none" })).status).toBe(401);
});

test("a botbuilder project moves to it by its record and an update", () => {
  const moved = generateProject();
  edit(moved, ".yo-rc.json", (text) => text.replace('"tab":', '"sdk": "agents", "tab":'));
  commitAll(moved);
  mustRun(moved, [...bin, "update", "--skip-install"]);

  for (const path of ["package.json", "src/kit/adapter/bot-sdk.ts"])
    expect(read(moved, path)).toBe(read(project, path));
});

test("an update keeps the SDK", () => {
  commitAll(project);
  mustRun(project, [...bin, "update", "--skip-install"]);

  expect(read(project, "src/kit/adapter/bot-sdk.ts")).toContain("@microsoft/agents-hosting");
  expect(mustRun(project, ["git", "status", "--porcelain"])).toBe("");
});
