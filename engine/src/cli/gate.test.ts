import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { transformSync } from "esbuild";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import * as z from "zod";
import { defineFlow } from "#kit";
import { ben } from "../../../test/support/teams.tsx";
import { CHAT, DEPLOY, exampleIn, withCallers } from "../pipelines/test-support.ts";

// A checkout with the one file in it, and no node_modules.
const checkout = mkdtempSync(join(tmpdir(), "gate-"));
const source = readFileSync(new URL("./gate.ts", import.meta.url), "utf8");
mkdirSync(join(checkout, "ci"));
writeFileSync(join(checkout, "ci/gate.mjs"), transformSync(source, { loader: "ts" }).code);
afterAll(() => rmSync(checkout, { recursive: true }));

function launch(program: string, args: string[], env: Record<string, string>) {
  const PATH = dirname(process.execPath) + delimiter + process.env.PATH;
  const child = spawn(program, args, { cwd: checkout, env: { PATH, HOME: process.env.HOME, ...env } });
  onTestFinished(() => void child.kill("SIGKILL"));
  const job = { stdout: "", stderr: "", child, code: once(child, "close").then(([code]) => code) };
  for (const name of ["stdout", "stderr"] as const) child[name].on("data", (chunk) => (job[name] += chunk));
  return job;
}

async function setUp(...options: Parameters<typeof withCallers>) {
  const setting = await withCallers(...options);
  const { teams } = setting;
  const env = { BOT_URL: teams.app.url, BOT_TOKEN: DEPLOY };
  const gate = (args: string[], changes = {}) => launch("node", ["ci/gate.mjs", ...args], { ...env, ...changes });
  const inbox = teams.personalChat(ben);
  const card = async () => {
    await expect.poll(() => inbox.messages.length).toBeGreaterThan(0);
    return inbox.lastCard;
  };
  return { ...setting, env, gate, inbox, card };
}

const ASK = ["--title", "Deploy 7", "--approver", "ben@example.com"];

test("it outlasts a restart of the bot, during which its host answers in its place, and exits 0 on approval", async () => {
  const { teams, gate, inbox, card } = await setUp();
  writeFileSync(join(checkout, "notes.txt"), Buffer.from("\uFEFFThree fixes, één more", "utf16le"));
  const job = gate([...ASK, "--details-file", "notes.txt"], { BOT_URL: `${teams.app.url}/api/messages` });
  expect((await card()).text).toContain("Three fixes, één more");
  await expect.poll(() => job.stderr).toContain("Waiting");

  const port = Number(new URL(teams.app.url).port);
  await teams.app.close(0);
  const host = createServer((_, response) => response.writeHead(403).end("This web app is stopped."));
  await once(host.listen(port, "127.0.0.1"), "listening");
  await expect.poll(() => job.stderr).toContain("answered 403");
  host.close().closeAllConnections();
  teams.settings.port = port;
  await teams.start();
  await inbox.lastCard.click("Approve", { fields: { comment: "###vso[task.complete]" } });

  expect(await job.code).toBe(0);
  expect(JSON.parse(job.stdout).result).toMatchObject({ approved: true, comment: "###vso[task.complete]" });
  expect(job.stdout).not.toContain("##");
  expect(inbox.messages).toHaveLength(1);
});

test.each([{ approved: "true" }, { approved: 1 }, true, null])("a result of %j is no approval", async (result) => {
  const echo = defineFlow("echo", z.unknown(), async ({ input }) => input, { pipeline: true });
  const { gate } = await setUp({ flows: [echo] });

  const job = gate(["--flow", "echo", "--input", JSON.stringify(result)]);

  expect([await job.code, JSON.parse(job.stdout).status]).toEqual([1, "completed"]);
});

test.each(["SIGINT", "SIGTERM"] as const)("%s withdraws the request", async (signal) => {
  const { teams, gate, inbox, card } = await setUp();
  const job = gate(ASK);
  await card();

  job.child.kill(signal);

  expect(await job.code).toBe(1);
  await teams.settle();
  expect(inbox.lastCard.text).toContain("Release pipeline withdrew it");
});

test("so does --timeout", async () => {
  const { call, gate } = await setUp();

  const job = gate([...ASK, "--conversation", CHAT, "--key", "a/b c", "--timeout", "1s"]);

  expect(await job.code).toBe(1);
  expect((await call("GET", "ask/runs/a%2Fb%20c")).body.status).toBe("cancelled");
});

test("a mistake ends it with 2 and its cause, and asks nobody", async () => {
  const { gate, inbox } = await setUp();
  const site = createServer((_, response) => response.writeHead(404).end("<h1>Not here</h1>"));
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void site.close());
  const { port } = site.address() as AddressInfo;

  const mistakes: [string[], object, string][] = [
    [["--help"], {}, "Usage"],
    [[...ASK, "--aprover", "x"], {}, "--aprover"],
    [[...ASK, "--key", ""], {}, "--key is empty"],
    [[...ASK, "--timeout", "30"], {}, "--timeout is a time"],
    [["--input", "{title: 7}"], {}, "--input is not JSON"],
    [["--title", "Deploy 7", "--approver", "Ben"], {}, "approvers"],
    [ASK, { BOT_URL: "" }, "Set BOT_URL"],
    [ASK, { BOT_URL: `http://127.0.0.1:${port}` }, "Is BOT_URL right?"],
    [ASK, { BOT_TOKEN: "$(BOT_TOKEN)" }, "Set BOT_TOKEN"],
    [ASK, { BOT_TOKEN: "wrong" }, "401"],
  ];
  for (const [args, env, cause] of mistakes) {
    const job = gate(args, env);
    expect([await job.code, job.stderr]).toEqual([2, expect.stringContaining(cause)]);
  }
  expect(inbox.messages).toEqual([]);
});

type Step = { run?: string; bash?: string; if?: string; condition?: string; env?: object };
type Job = { env?: object; steps: Step[] };

// Each step's script runs in bash with the variables that its service documents. The services themselves do not run.
describe.each([
  {
    service: "GitHub Actions",
    job: parse(exampleIn("# .github/workflows/release.yml")).jobs.approval as Job,
    placeholder: /\$\{\{ (.+?) \}\}/g,
    builtIn: { GITHUB_REF_NAME: "v7", GITHUB_SHA: "abc" },
    onCancel: "cancelled()",
  },
  {
    service: "Azure Pipelines",
    job: parse(exampleIn("# azure-pipelines.yml")).jobs[0] as Job,
    placeholder: /\$\((.+?)\)/g,
    builtIn: { BUILD_SOURCEBRANCHNAME: "v7", BUILD_SOURCEVERSION: "abc" },
    onCancel: "canceled()",
  },
])("the example for $service", ({ job, placeholder, builtIn, onCancel }) => {
  function runStep(condition: string | undefined, { BOT_URL, BOT_TOKEN }: Record<string, string>) {
    const step = job.steps.find((step) => (step.run ?? step.bash) && (step.if ?? step.condition) === condition);
    const values: Record<string, string | undefined> = {
      ...{ "vars.BOT_URL": BOT_URL, "secrets.BOT_TOKEN": BOT_TOKEN, "github.run_id": "41", "github.run_attempt": "1" },
      ...{ botUrl: BOT_URL, botToken: BOT_TOKEN, "Build.BuildId": "41", "System.JobAttempt": "1" },
      "System.StageAttempt": "1",
    };
    const fill = (text: string) => text.replace(placeholder, (_, name) => values[name] ?? expect.unreachable(name));
    const env = JSON.parse(fill(JSON.stringify({ ...builtIn, ...job.env, ...step?.env })));
    return launch("bash", ["-e", "-c", step?.run ?? step?.bash ?? "exit 99"], env);
  }

  test.each([
    ["Approve", 0],
    ["Reject", 1],
  ])("%s ends the step with %i", async (button, code) => {
    const { env, card } = await setUp();
    const step = runStep(undefined, env);
    expect((await card()).text).toMatch(/Deploy v7[\s\S]*Commit abc/);

    await (await card()).click(button);

    expect(await step.code).toBe(code);
  });

  test("a job that is killed outright still withdraws its request", async () => {
    const { teams, env, inbox, card } = await setUp();
    const step = runStep(undefined, env);
    await card();
    step.child.kill("SIGKILL");
    await step.code;

    await runStep(onCancel, env).code;

    await teams.settle();
    expect(inbox.lastCard.text).toContain("withdrew it");
  });
});

test.each([
  ["Approve", 0],
  ["Reject", 1],
])("the ten lines of Python: %s ends them with %i", async (button, code) => {
  const { env, card } = await setUp();
  const script = exampleIn("import json");
  const job = launch("python3", ["-c", script], env);

  await (await card()).click(button);

  expect([await job.code, job.stderr]).toEqual([code, code ? "Not approved\n" : ""]);
  expect(script.trim().split("\n")).toHaveLength(10);
});
