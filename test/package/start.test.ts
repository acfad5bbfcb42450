// What makes the built bot quick to start, held without timing it.
import { isAscii } from "node:buffer";
import { randomUUID } from "node:crypto";
import { cpSync, existsSync, globSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import {
  edit,
  generateProject,
  linkDependencies,
  mustRun,
  read,
  removeTempFolders,
  run,
  tempFolder,
  write,
} from "../support/project.ts";
import { openChat } from "./built-bot.ts";

const CREDENTIALS = { CLIENT_ID: randomUUID(), TENANT_ID: randomUUID(), CLIENT_SECRET: "not a secret" };

const LIST_LOADED = `const { appendFileSync } = require("node:fs");
require("node:module").registerHooks({
  load(url, context, next) {
    if (url.startsWith("file:")) appendFileSync("loaded", require("node:url").fileURLToPath(url) + "\\n");
    return next(url, context);
  },
});
`;

const FAIL_ON_REQUEST = `function failOnRequest() {
  if (process.env.FAIL) throw new Error("Asked to fail.");
}
failOnRequest();
process.getBuiltinModule("node:fs").writeFileSync("has-run", "");
`;

let project: string;

beforeAll(() => {
  project = linkDependencies(generateProject());
  edit(project, "src/bot.tsx", (text) => FAIL_ON_REQUEST + text);
  mustRun(project, ["npm", "run", "build"], { NODE_COMPILE_CACHE: tempFolder() });
});
afterAll(removeTempFolders);

function copyOfDist(): string {
  const dist = tempFolder();
  cpSync(join(project, "dist"), dist, { recursive: true });
  return dist;
}

const cacheOf = (dist: string) => globSync("cache/*/*/*", { cwd: dist }).map((file) => join(dist, file));

/** Starts the bot, and has it answer once unless that would take a token. */
async function start(dist: string, env: NodeJS.ProcessEnv = {}, folder = tempFolder()) {
  const chat = await openChat(env);
  const stop = await chat.start(folder, join(dist, "main.js"));
  if (!env.CLIENT_ID) {
    await chat.send({ text: "ping" });
    await expect.poll(() => chat.sent.at(-1)?.text).toBe("pong");
  }
  await stop();
}

async function loadedAtStart(env: NodeJS.ProcessEnv = {}) {
  const folder = tempFolder();
  write(folder, "list.cjs", LIST_LOADED);
  await start(join(project, "dist"), { ...env, NODE_OPTIONS: "--require=./list.cjs" }, folder);
  const files = read(folder, "loaded").trim().split("\n");
  const maps = files.map((file) => `${file}.map`).filter((map) => existsSync(map));
  return { files, sources: maps.flatMap((map): string[] => JSON.parse(readFileSync(map, "utf8")).sources) };
}

test("the first reply takes a few chunks of ASCII, with none of the libraries that it does not use", async () => {
  const { files, sources } = await loadedAtStart();
  const unused = /node_modules\/(@azure|@opentelemetry|botbuilder|croner|htmlparser2|jose|openai|pg|undici\/index)\b/;

  expect(sources).toContainEqual(expect.stringContaining("node_modules/undici/"));
  expect(sources.filter((source) => unused.test(source))).toEqual([]);
  expect(files.length).toBeLessThan(20);
  expect(files.filter((file) => !isAscii(readFileSync(file)))).toEqual([]);
});

test("with credentials, Azure's SDK is loaded once", async () => {
  const { sources } = await loadedAtStart(CREDENTIALS);

  expect(sources.filter((source) => /@azure\/identity\/.*\/clientSecretCredential\./.test(source))).toHaveLength(1);
});

// Node writes what it had to compile when it exits, which a process that Windows stops does not get to do.
test.skipIf(process.platform === "win32").for([
  ["without credentials", {}],
  ["with credentials", CREDENTIALS],
] as const)("in another folder, a start %s finds all that it loads in the build's cache", async ([, env]) => {
  const dist = copyOfDist();
  const versions = () => cacheOf(dist).map((file) => [file, statSync(file).ino]);
  const built = versions();
  await start(dist, env);
  expect(versions()).toEqual(built);

  rmSync(join(dist, "cache"), { recursive: true });
  await start(dist, env);
  expect(versions()).not.toEqual([]);
});

test("any user can read the cache", () => {
  const isReadable = cacheOf(join(project, "dist")).map((file) => (statSync(file).mode & 0o444) === 0o444);

  expect(new Set(isReadable)).toEqual(new Set([true]));
});

test("the bot starts with a damaged cache", async () => {
  const dist = copyOfDist();
  for (const file of cacheOf(dist)) writeFileSync(file, readFileSync(file).fill(7, 100));

  await start(dist);
});

test("the bot starts where it can neither read nor write a cache", async () => {
  const dist = copyOfDist();
  rmSync(join(dist, "cache"), { recursive: true });
  write(dist, "cache", "Permissions would not stop root.");

  await start(dist);
});

test("filling the cache runs none of the bot", () => {
  expect(existsSync(join(project, "has-run"))).toBe(false);
  expect(existsSync(join(project, "dist/has-run"))).toBe(false);
});

// The cache holds the paths that the files had when it was built.
test("in another folder, a stack trace has names, the paths there and source lines", () => {
  const dist = copyOfDist();
  const trace = (...flags: string[]) => run(dist, [process.execPath, ...flags, "main.js"], { FAIL: "1" }).output;
  const frame = /at failOnRequest \(.*/;

  expect(frame.exec(trace())?.[0]).toContain(pathToFileURL(dist).href);
  expect(frame.exec(trace("--enable-source-maps"))?.[0]).toContain("bot.tsx:2:");
});
