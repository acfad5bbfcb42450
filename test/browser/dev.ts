import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished } from "vitest";
import { launchChromium } from "../support/chromium.ts";
import { freePort, generateProject, linkDependencies, userEnv, write } from "../support/project.ts";

/** Runs `npm run dev` in a new project, as a process group of its own, which is how a terminal runs it. */
export async function startDev(settings = {}) {
  const project = linkDependencies(generateProject("--name", "Release Bot"));
  const ports = { bot: await freePort(), playground: await freePort() };
  const lines = Object.entries({ ...settings, PORT: ports.bot, PLAYGROUND_PORT: ports.playground });
  write(project, ".env", lines.map(([name, value]) => `${name}=${value}\r\n`).join(""));
  return runDev(project, ports);
}

export async function runDev(project, ports, shell = {}) {
  const env = { ...userEnv, ...shell, TEAMSAPPTESTER_BROWSER: "none" };
  const npm = spawn("npm", ["run", "dev"], { cwd: project, env, detached: true });
  let output = "";
  for (const stream of [npm.stdout, npm.stderr]) stream.on("data", (chunk) => (output += chunk));

  // Every process that it starts holds these pipes, so they close only when the last has gone.
  let isRunning = true;
  const closed = once(npm, "close").then(() => (isRunning = false));
  const pressCtrlC = () => process.kill(-Number(npm.pid), "SIGINT") && closed;
  onTestFinished(async () => void (isRunning && (await pressCtrlC())));

  const printed = (pattern: RegExp) => expect.poll(() => output, { timeout: 120_000 }).toMatch(pattern);
  await printed(/The Playground is at/);
  await printed(/\d\d:\d\d:\d\d info +listening port=/);
  return { project, ports, printed, pressCtrlC, press: (key) => npm.stdin.write(key), output: () => output };
}

export async function openPlayground(dev) {
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1280, height: 960 } });
  await page.goto(`http://127.0.0.1:${dev.ports.playground}`);
  // The log panel repeats every message, and would satisfy the checks below.
  await page.getByRole("button", { name: "Hide log panel" }).click();
  return page;
}
