import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { deflateRawSync } from "node:zlib";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startReceiver } from "../support/otlp.ts";
import {
  bin,
  generateProject,
  linkDependencies,
  mustRun,
  read,
  readJson,
  removeTempFolders,
  run,
  tempFolder,
  userEnv,
  write,
} from "../support/project.ts";
import { openChat } from "./built-bot.ts";

const SIGNAL_ON_LISTENING = `const fs = require("node:fs");
const { write } = fs;
fs.write = (fd, text, ...rest) => {
  if (String(text).includes('"listening"')) process.kill(process.pid, "SIGTERM");
  return write(fd, text, ...rest);
};
// Rather than hang, should the log ever be written another way.
setTimeout(process.exit, 60_000, 1).unref();
`;

let project: string;

beforeAll(() => {
  project = linkDependencies(generateProject());
  mustRun(project, ["npm", "run", "build"]);
});
afterAll(removeTempFolders);

test("dist/ runs elsewhere, from any folder, with nothing installed", async () => {
  const elsewhere = tempFolder();
  cpSync(join(project, "dist"), elsewhere, { recursive: true });

  const chat = await openChat();
  await chat.start(tempFolder(), join(elsewhere, "main.js"));
  await chat.send({ text: "ping" });

  await expect.poll(() => chat.sent.at(-1)?.text).toBe("pong");
});

const ENGINE_BIN = "node_modules/copilotkit-teams-engine/dist/cli/main.js";

test.for([
  ["the bot", ["dist/main.js"]],
  ["the operator command", ["dist/operator.js", "runs"]],
  ["doctor", [ENGINE_BIN, "doctor"]],
  ["new", [bin[1], "new", "another", "--skip-install"]],
  ["update", [bin[1], "update"]],
  ["what yo loads", [join(bin[1], "../update/index.js")]],
] as const)("on an older Node, %s says only which one it needs", ([, args]) => {
  const older = 'data:text/javascript,Object.defineProperty(process.versions, "node", { value: "24.1.0" })';

  expect(run(project, [process.execPath, "--import", older, ...args], { PORT: "0" })).toEqual({
    status: 1,
    output: expect.stringMatching(/^[\w ]+ needs Node 26 or later, and is running on Node 24\.1\.0\.\n$/),
  });
});

test("with telemetry off, dist/ runs without the chunks that hold OpenTelemetry", async () => {
  const stripped = join(project, "stripped");
  cpSync(join(project, "dist"), stripped, { recursive: true });
  const chunks = readdirSync(join(stripped, "chunks")).filter(
    (name) => name.endsWith(".js.map") && read(stripped, `chunks/${name}`).includes("node_modules/@opentelemetry/"),
  );
  for (const name of chunks) rmSync(join(stripped, "chunks", name.replace(/\.map$/, "")));
  expect(chunks).not.toEqual([]);
  expect(read(stripped, "bot.js.map")).not.toContain("@opentelemetry");

  const chat = await openChat();
  await chat.start(tempFolder(), join(stripped, "main.js"));
  await chat.send({ text: "approve the budget" });

  await expect.poll(() => JSON.stringify(chat.sent)).toContain("AdaptiveCard");
});

test.skipIf(process.platform === "win32")("with an endpoint, dist/ sends what it holds on SIGTERM", async () => {
  const { url, spans, metrics } = await startReceiver();
  const chat = await openChat({ OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_BSP_SCHEDULE_DELAY: "600000" });
  const stop = await chat.start(tempFolder(), join(project, "dist/main.js"));
  await chat.send({ text: "approve the budget" });
  await expect.poll(() => JSON.stringify(chat.sent)).toContain("AdaptiveCard");
  await stop();

  expect(spans.map(({ name }) => name)).toContain("asked");
  expect(metrics["teams_bot.requests.open"]).toMatchObject([{ value: 1 }]);
});

test("dist/ compresses to under 5 MB", () => {
  const files = readdirSync(join(project, "dist"), { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const sizes = files.map((file) => deflateRawSync(readFileSync(join(file.parentPath, file.name))).length);

  expect(files.map((file) => file.name)).toEqual(
    expect.arrayContaining(["main.js", "operator.js", "gate.mjs", "package.json"]),
  );
  expect(sizes.reduce((total, size) => total + size)).toBeLessThan(5_000_000);
});

test.skipIf(process.platform === "win32")("a SIGTERM in the instant that the bot logs its port drains it", () => {
  const folder = tempFolder();
  write(folder, "signal.cjs", SIGNAL_ON_LISTENING);
  const command = [process.execPath, "--require=./signal.cjs", join(project, "dist/main.js")];

  expect(run(folder, command, { PORT: "0" })).toEqual({ status: 0, output: expect.stringContaining("draining") });
});

test.skipIf(process.platform === "win32").for([
  ["the site's start command", () => /appCommandLine: '(.*)'/.exec(read(project, "infra/app.bicep"))?.[1]],
  ["the bundle's start script", () => readJson(project, "dist/package.json").scripts.start],
] as const)("under a script like App Service's, %s lets SIGTERM reach the bot", async ([, command]) => {
  const folder = tempFolder();
  write(folder, "startup.sh", `cd "${project}/dist"\nexport PORT=0\nPATH="$PATH:$PWD" ${command()}\n`);
  const env = { ...userEnv, DATABASE_URL: `file:${join(folder, "bot.db")}` };
  const shell = spawn("sh", ["startup.sh"], { cwd: folder, env, detached: true });
  let log = "";
  shell.stdout.on("data", (chunk) => {
    log += chunk;
  });
  // If the signal stops at the shell, the bot outlives it.
  onTestFinished(() => void (shell.exitCode === null && process.kill(-Number(shell.pid), "SIGKILL")));
  await expect.poll(() => log).toContain("listening");

  shell.kill("SIGTERM");

  expect(await once(shell, "exit")).toEqual([0, null]);
  await expect.poll(() => log).toContain("draining");
});
