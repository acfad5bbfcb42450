import { Ajv2020 } from "ajv/dist/2020.js";
import { transformSync } from "esbuild";
import { expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { Button, defineBot, defineFlow, Text } from "#kit";
import { ask } from "../../../templates/bot/src/flows/ask.tsx";
import { ana, ben, cy, operator, YesNo } from "../../../test/support/teams.tsx";
import { jsx } from "../cards/jsx-runtime.ts";
import { startRun } from "../flows/lifecycle.ts";
import { serve } from "../server/serve.ts";
import { createLog } from "../support/log.ts";
import { AUDIT, CHAT, DEPLOY, exampleIn, withCallers } from "./test-support.ts";
import { Waiters } from "./waiters.ts";

/** Resolves once this many more requests are being held. */
function held(count: number) {
  const wait = vi.spyOn(Waiters.prototype, "wait");
  onTestFinished(() => wait.mockRestore());
  return expect.poll(() => wait.mock.calls.length).toBeGreaterThanOrEqual(count);
}

test.each([
  ["Approve", { approved: true, outcome: "approved" }],
  ["Reject", { approved: false, outcome: "rejected" }],
])("ask: %s", async (button, result) => {
  const { chat, call, request } = await withCallers();
  await call("PUT", "ask/runs/1", { ...request, input: { ...request.input, details: "Three fixes" } });
  expect(chat.lastCard.text).toMatch(/Deploy 7[\s\S]*Three fixes/);

  await chat.lastCard.click(button, { as: ben, fields: { comment: "Read it" } });

  expect((await call("GET", "ask/runs/1")).body.result).toMatchObject({ ...result, by: ben, comment: "Read it" });
});

test("ask: with no conversation each approver gets a card in their own chat, and one answer settles all", async () => {
  const { teams, chat, call } = await withCallers();
  const [bens, cys] = [teams.personalChat(ben), teams.personalChat(cy)];
  const input = { title: "Deploy 7", approvers: ["Ben@example.com", { email: "cy@example.com" }] };
  await call("PUT", "ask/runs/1", { input });
  await teams.restart();
  expect((await call("PUT", "ask/runs/1", { input })).status).toBe(200);

  await cys.lastCard.click("Approve");

  expect((await call("GET", "ask/runs/1")).body.result).toMatchObject({ approved: true, by: cy });
  expect([chat, bens, cys].map(({ messages }) => messages.length)).toEqual([0, 1, 1]);
  expect(bens.lastCard.text).toMatch(/Cy chose[\s\S]*Sent by Release pipeline/);
  expect((await operator(teams, "conversations")).stdout).not.toContain("nowhere");
});

test("ask: the caller learns that nobody has an address, and a name in its place is refused", async () => {
  const { call } = await withCallers();
  const put = (approver: unknown) =>
    call("PUT", "ask/runs/1?wait=20", { input: { title: "Go?", approvers: [approver] } });

  for (const approver of ["Ben", { name: "Ben" }, { id: "ben@example.com" }]) {
    expect(await put(approver)).toMatchObject({
      status: 400,
      body: { error: expect.stringContaining("e-mail address") },
    });
  }
  expect((await put("bne@example.com")).body.result).toEqual({
    approved: false,
    outcome: "undeliverable",
    reason: expect.stringContaining("bne@example.com"),
  });
});

test("a run with no conversation needs the bot to have heard from its caller's tenant", async () => {
  const { call, request } = await withCallers({
    env: { CALLER_DEPLOY_TENANT: "0e570000-0000-4000-8000-000000000000" },
  });

  const { status, body } = await call("PUT", "ask/runs/1", { input: request.input });

  expect([status, body.error]).toEqual([404, expect.stringContaining("Add it to a team or a chat")]);
});

test("the manual's flow publishes its decision, and goes on to hear from the pipeline", async () => {
  const source = exampleIn("export const release").replace("export const release =", "return");
  const { code } = transformSync(`(() => { ${source} })()`, { loader: "tsx", jsxFactory: "h" });
  const h = (type: never, props: object, children: unknown) => jsx(type, { ...props, children } as never);
  const scope = { defineFlow, z, Text, Button, h };
  const release = new Function(...Object.keys(scope), `return ${code}`)(...Object.values(scope));
  const { teams, chat, call } = await withCallers({ flows: [release] });
  await call("PUT", "release/runs/build-412", { conversation: CHAT, input: { version: "7" } });
  const waiting = call("GET", "release/runs/build-412?wait=100");

  await chat.lastCard.click("Release", { as: ben });

  expect((await waiting).body).toMatchObject({ settled: true, result: { approved: true } });
  await teams.restart();
  expect((await call("GET", "release/runs/build-412")).body).toMatchObject({ status: "waiting", settled: true });
  await call("POST", "release/runs/build-412/events/deployed", { url: "there" });
  expect(chat.lastMessage.text).toBe("Live at there");
});

test("ask: an expiry is no approval", async () => {
  const { teams, call, request } = await withCallers();
  await call("PUT", "ask/runs/1", request);

  await teams.advance("7d");

  expect((await call("GET", "ask/runs/1")).body.result).toEqual({ approved: false, outcome: "expired" });
});

test("DELETE closes the card, is safe to repeat, and leaves an ended run as it is", async () => {
  const { teams, chat, call, request } = await withCallers();
  await call("PUT", "ask/runs/1", request);

  for (const _ of [1, 2]) {
    const { body } = await call("DELETE", "ask/runs/1");
    expect(body).toEqual({ id: expect.any(String), status: "cancelled", settled: true });
  }
  expect(chat.lastCard.buttons).toEqual([]);
  expect(chat.lastCard.text).toContain("Release pipeline withdrew it");
  expect((await operator(teams, "audit")).stdout).toMatch(/run-cancelled.*"caller":"deploy"/);

  await call("PUT", "ask/runs/2", request);
  await chat.lastCard.click("Approve", { as: ben });
  expect((await call("DELETE", "ask/runs/2")).body).toMatchObject({ status: "completed", result: { approved: true } });
});

test("?wait on one instance returns what another has decided, for more runs than one query takes", async () => {
  const { bot, teams, chat, call, request } = await withCallers();
  const other = await serve(bot, teams.settings, { log: createLog("silent") });
  onTestFinished(() => other.close(0));
  const keys = Array.from({ length: 52 }, (_, key) => key);
  await Promise.all(keys.slice(1).map((key) => call("PUT", `ask/runs/${key}`, request)));
  await call("PUT", "ask/runs/0", request);

  const areHeld = held(keys.length);
  const waits = keys.map((key) => call("GET", `ask/runs/${key}?wait=100`, undefined, DEPLOY, other.url));
  await areHeld;
  await chat.lastCard.click("Approve", { as: ben });
  expect((await waits[0])?.body.result.approved).toBe(true);
  await Promise.all(keys.map((key) => call("DELETE", `ask/runs/${key}`)));

  expect((await Promise.all(waits)).filter(({ body }) => body.status === "cancelled")).toHaveLength(51);
});

test("a wait that runs out, or is cut short by a shutdown, reports an unsettled run", async () => {
  const { teams, call, request } = await withCallers();
  expect(await call("PUT", "ask/runs/1?wait=0.01", request)).toMatchObject({ status: 201, body: { settled: false } });
  expect((await call("GET", "ask/runs/1?wait=60s")).body.error).toContain("number of seconds");

  const isHeld = held(1);
  const waiting = call("GET", "ask/runs/1?wait=100");
  await isHeld;
  await teams.restart();

  expect(await waiting).toMatchObject({ status: 200, body: { status: "waiting", settled: false } });
});

test("waiting callers leave room for the click that they wait for", async () => {
  const { chat, call, request } = await withCallers({ env: { MAX_CONCURRENT: "4" } });
  await call("PUT", "ask/runs/1", request);
  const areHeld = held(2);
  const waits = [1, 2].map(() => call("GET", "ask/runs/1?wait=100"));
  await areHeld;

  expect((await call("GET", "ask/runs/1?wait=100")).status).toBe(503);
  await chat.lastCard.click("Approve", { as: ben });

  expect((await Promise.all(waits)).map(({ body }) => body.result.approved)).toEqual([true, true]);
});

test("a run that 0.1.0's route started is still found by its key", async () => {
  const token = "p".repeat(40);
  const { teams, chat, call, request } = await withCallers({ env: { PIPELINE_TOKEN: token } });
  const { kernel } = teams.app.runtime;
  const { conversation } = await teams.app.thread(CHAT);
  const id = "00000000000000dd7fbaef160fffc4fc4f9903791d17e132";
  await kernel.db.transaction((tx) => startRun(kernel, tx, { id, flow: "ask", launch: { ...request, conversation } }));

  expect(await call("PUT", "ask/runs/build-412", request, token)).toMatchObject({ status: 200, body: { id } });
  await chat.lastCard.click("Approve", { as: ben });
  expect((await call("GET", "ask/runs/build-412", undefined, token)).body.result.approved).toBe(true);
});

test("the OpenAPI description has the caller's flows, and schemas that judge requests as the route does", async () => {
  const tree = z.object({
    at: z.iso.date().transform((text) => new Date(text)),
    get children() {
      return z.array(tree).default([]);
    },
  });
  const { call, request } = await withCallers({
    flows: [defineFlow("a tree", tree, async () => {}, { pipeline: true })],
  });
  const { body: document } = await call("GET", "openapi.json");
  const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(document, "api");
  const fits = ({ content }: typeof document, value: unknown) =>
    ajv.validate(`api${content["application/json"].schema.$ref}`, value);

  const cases = [
    ["ask", request, 201],
    ["ask", { ...request, input: { title: "No approvers" } }, 400],
    ["ask", { ...request, conversaton: CHAT }, 400],
    ["a%20tree", { input: { at: "2027-01-04", children: [{ at: "2027-01-05" }] } }, 201],
    ["a%20tree", { input: { at: "2027-01-04", children: [{ at: 5 }] } }, 400],
  ] as const;
  for (const [flow, body, status] of cases) {
    const { put } = document.paths[`/api/flows/${flow}/runs/{key}`];
    const answer = await call("PUT", `${flow}/runs/1`, body);
    expect([answer.status, fits(put.requestBody, body)]).toEqual([status, status === 201]);
    expect(fits(put.responses[status], answer.body)).toBe(true);
  }
  const theirs = (await call("GET", "openapi.json", undefined, AUDIT)).body;
  expect(JSON.stringify(theirs)).not.toContain("tree");
  expect((await call("GET", "openapi.json", undefined, "wrong")).status).toBe(401);
});

const pipeline = { pipeline: true };
const decide = { name: "decision", approvers: [ben] };

test("an event that comes early is kept, one sent twice counts once, and a late one is refused", async () => {
  const flow = defineFlow(
    "ship",
    z.unknown(),
    async ({ thread, waitFor }) => {
      await thread.awaitChoice(<YesNo />, decide);
      return waitFor("deployed", z.object({ url: z.string() }));
    },
    pipeline,
  );
  const { chat, call } = await withCallers({ flows: [flow] });
  await call("PUT", "ship/runs/1", { conversation: CHAT });
  const send = async (name = "deployed", token = DEPLOY) =>
    (await call("POST", `ship/runs/1/events/${name}`, { url: "here" }, token)).status;

  expect([await send(), await send(), await send("deployed", AUDIT), await send("x".repeat(201))]).toEqual([
    202, 202, 404, 400,
  ]);
  await chat.lastCard.click("Approve", { as: ben });

  expect((await call("GET", "ship/runs/1")).body.result).toEqual({ status: "received", value: { url: "here" } });
  expect(await send()).toBe(409);
});

test("a flow that publishes twice fails, and then has no result", async () => {
  const flow = defineFlow(
    "twice",
    z.unknown(),
    async ({ publish }) => {
      await publish({ approved: true });
      await publish({ approved: false });
    },
    pipeline,
  );
  const { call } = await withCallers({ flows: [flow], allowFailures: true });
  await call("PUT", "twice/runs/1", {});

  expect((await call("GET", "twice/runs/1")).body).toEqual({ id: expect.any(String), status: "failed", settled: true });
});

test("a held run is not settled, and can be withdrawn", async () => {
  const shipping = (text: string) =>
    defineFlow(
      "ship",
      z.unknown(),
      async ({ thread, step, waitFor }) => {
        await thread.awaitChoice(<YesNo text={text} />, decide);
        await step("build", () => {});
        await waitFor("built", z.unknown());
      },
      pipeline,
    );
  const { teams, chat, call } = await withCallers({ flows: [shipping("Ship 7?")], allowFailures: true });
  await call("PUT", "ship/runs/1", { conversation: CHAT });
  await chat.lastCard.click("Approve", { as: ben });
  await teams.restart(defineBot({ flows: [ask, shipping("Ship 8?")] }));
  await call("POST", "ship/runs/1/events/built");
  await teams.advance("1m");

  expect((await call("GET", "ship/runs/1")).body).toMatchObject({ status: "held", settled: false });
  expect((await call("DELETE", "ship/runs/1")).body).toMatchObject({ status: "cancelled", settled: true });
});

test("a flow knows its caller, and the cards of a flow that it starts name the caller too", async () => {
  const child = defineFlow(
    "child",
    z.unknown(),
    async ({ thread }) => void (await thread.awaitChoice(<YesNo />, decide)),
  );
  const parent = defineFlow(
    "parent",
    z.unknown(),
    async ({ thread, caller }) => {
      await thread.start(child, null);
      return caller;
    },
    pipeline,
  );
  const { chat, call } = await withCallers({ flows: [parent, child] });

  await call("PUT", "parent/runs/1", { conversation: CHAT });

  expect((await call("GET", "parent/runs/1")).body.result).toEqual({ name: "deploy", label: "Release pipeline" });
  expect(chat.lastCard.text).toContain("Sent by Release pipeline.");
});

test("a requester is found by e-mail, also with no conversation, and is part of what the key names", async () => {
  const flow = defineFlow("who", z.unknown(), async ({ requester }) => requester, pipeline);
  const { call } = await withCallers({ flows: [flow] });
  const put = (key: number, email: string) => call("PUT", `who/runs/${key}?wait=20`, { requester: { email } });

  expect(await put(1, "Ana@example.com")).toMatchObject({ status: 201, body: { result: ana } });
  expect([(await put(1, "ana@example.com")).status, (await put(1, "ben@example.com")).status]).toEqual([200, 409]);
  expect(await put(2, "nobody@example.com")).toMatchObject({
    status: 400,
    body: { error: expect.stringContaining("Nobody with") },
  });
});
