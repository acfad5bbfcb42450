import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { deflateRawSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import {
  generateProject,
  linkDependencies,
  mustRun,
  readJson,
  removeTempFolders,
  tempFolder,
} from "../support/project.ts";
import { openChat } from "./built-bot.ts";
import { npmInstall } from "./support.ts";

let project: string;

beforeAll(() => {
  project = linkDependencies(generateProject());
  mustRun(project, ["npm", "run", "build"]);
});
afterAll(removeTempFolders);

test("dist/ runs elsewhere, from any folder, with nothing but the SQLite driver", async () => {
  const elsewhere = tempFolder();
  cpSync(join(project, "dist"), elsewhere, { recursive: true });
  mustRun(elsewhere, [...npmInstall, `libsql@${readJson(project, "node_modules/libsql/package.json").version}`]);

  const chat = await openChat();
  await chat.start(tempFolder(), join(elsewhere, "main.js"));
  await chat.send({ text: "ping" });

  await expect.poll(() => chat.sent.at(-1)?.text).toBe("pong");
});

test("dist/ compresses to under 5 MB", () => {
  const files = readdirSync(join(project, "dist"), { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const sizes = files.map((file) => deflateRawSync(readFileSync(join(file.parentPath, file.name))).length);

  expect(files.map((file) => file.name)).toEqual(expect.arrayContaining(["main.js", "operator.js", "package.json"]));
  expect(sizes.reduce((total, size) => total + size)).toBeLessThan(5_000_000);
});
