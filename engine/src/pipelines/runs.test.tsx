import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { defineFlow } from "#kit";
import { ben, operator } from "../../../test/support/teams.tsx";
import { startRun } from "../flows/lifecycle.ts";
import { serve } from "../server/serve.ts";
import { createLog } from "../support/log.ts";
import { Waiters } from "./report.ts";
import { AUDIT, CHAT, DEPLOY, withCallers } from "./test-support.ts";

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
  expect((await operator(teams, "audit")).stdout).toMatch(/run-cancelled.*Release pipeline withdrew it/);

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
