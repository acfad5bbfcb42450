import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { defineFlow, readSettings } from "#kit";
import { ben, operator, YesNo } from "../../../test/support/teams.tsx";
import type { Flow } from "../bot/flow.ts";
import { mayCallBack } from "../settings/callers.ts";
import { AUDIT, CHAT, DEPLOY, withCallers } from "./test-support.ts";

const [SECRET, NEXT] = ["o", "n"].map((letter) => Buffer.from(letter.repeat(32)).toString("base64")) as [
  string,
  string,
];
const pipeline = { pipeline: true };

async function withReceiver(flows: Flow[] = [], allowFailures = false) {
  const receiver = { status: 200, got: [] as { path?: string; body: string; headers: Record<string, string> }[] };
  const server = createServer(async (request, response) => {
    receiver.got.push({
      path: request.url,
      body: await text(request),
      headers: request.headers as Record<string, string>,
    });
    response.writeHead(receiver.status, { location: "/elsewhere" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const prefix = `http://127.0.0.1:${(server.address() as AddressInfo).port}/hooks`;
  const env = { CALLER_DEPLOY_CALLBACKS: prefix, CALLER_DEPLOY_CALLBACK_SECRET: `${SECRET},whsec_${NEXT}` };
  const setting = await withCallers({ env, flows, allowFailures });
  const callback = `${prefix}/1?sig=hush`;
  const reports = () => receiver.got.map(({ body }) => JSON.parse(body));
  return { ...setting, receiver, reports, callback, request: { ...setting.request, callback } };
}

const release = defineFlow(
  "release",
  z.unknown(),
  async ({ thread, publish, waitFor }) => {
    const answer = await thread.awaitChoice(<YesNo />, { name: "decision", approvers: [ben] });
    await publish({ approved: answer.status === "answered" && answer.value === "yes" });
    await waitFor("deployed", z.unknown());
    return { approved: "something else" };
  },
  pipeline,
);

test("the report arrives once, and the Standard Webhooks library accepts it under each secret and no other", async () => {
  const { chat, call, request, receiver } = await withReceiver();
  await call("PUT", "ask/runs/1", request);
  expect(receiver.got).toEqual([]);

  await chat.lastCard.click("Approve", { as: ben, fields: { comment: "Één 👍" } });

  expect(receiver.got).toMatchObject([{ path: "/hooks/1?sig=hush" }]);
  const { body, headers } = receiver.got[0] ?? expect.unreachable();
  const { body: report } = await call("GET", "ask/runs/1");
  for (const secret of [SECRET, `whsec_${NEXT}`])
    expect(new Webhook(secret).verify(body, headers)).toEqual({ flow: "ask", key: "1", ...report });
  expect(report.result.approved).toBe(true);
  expect(() => new Webhook(SECRET.replace("b", "c")).verify(body, headers)).toThrow();
});

test.each([500, 307])("after a %i it is tried again at the same address, across a restart", async (status) => {
  const { teams, chat, call, request, receiver } = await withReceiver();
  await call("PUT", "ask/runs/1", request);
  receiver.status = status;
  await chat.lastCard.click("Reject", { as: ben });
  await teams.restart();
  await teams.advance("10s");
  const failed = receiver.got.length;

  receiver.status = 204;
  await teams.advance("1d");

  expect(failed).toBeGreaterThan(2);
  expect(receiver.got).toHaveLength(failed + 1);
  expect(new Set(receiver.got.map(({ path, headers }) => `${path} ${headers["webhook-id"]}`)).size).toBe(1);
});

test("after a day of failures the chat is told, and an operator can send it again", async () => {
  const { teams, chat, call, request, receiver } = await withReceiver([], true);
  await call("PUT", "ask/runs/1", request);
  receiver.status = 503;
  await chat.lastCard.click("Approve", { as: ben });

  await teams.advance("23h");
  expect(chat.texts.join()).not.toContain("kit:callback");
  await teams.advance("4h");
  expect(chat.lastMessage.text).toContain("kit:callback");
  expect(receiver.got).toHaveLength(37);
  expect(JSON.stringify(teams.logs)).not.toContain("hush");

  receiver.status = 200;
  const retried = await operator(teams, "resolve", receiver.got[0]?.headers["webhook-id"], "--retry");
  await teams.advance("1s");
  expect([retried.stderr, receiver.got.length]).toEqual(["", 38]);
});

test("410 ends the tries, and so does taking the address out of the settings", async () => {
  const { teams, call, request, receiver } = await withReceiver();
  receiver.status = 410;
  for (const key of [1, 2]) await call("PUT", `ask/runs/${key}`, request);
  await call("DELETE", "ask/runs/1");
  await teams.advance("1m");

  Object.assign(teams.settings, readSettings({ ...teams.settings.env, CALLER_DEPLOY_CALLBACKS: "" }));
  await teams.restart();
  await call("DELETE", "ask/runs/2");
  await teams.advance("1m");

  expect(receiver.got).toHaveLength(1);
});

test("a failure and an operator's cancellation are called back too, without waiting for a clean-up", async () => {
  const fail = () => {
    throw new Error("The password is hunter2");
  };
  const failing = defineFlow(
    "failing",
    z.unknown(),
    async ({ onExit, step }) => {
      onExit("undo", fail);
      await step("do", fail);
    },
    pipeline,
  );
  const { teams, call, request, reports } = await withReceiver([failing], true);
  await call("PUT", "failing/runs/1", request);
  const { id } = (await call("PUT", "ask/runs/2", request)).body;

  await operator(teams, "cancel", id);
  await teams.advance("1s");

  expect(reports()).toEqual([
    { flow: "failing", key: "1", id: expect.any(String), status: "failed", settled: true },
    { flow: "ask", key: "2", id, status: "cancelled", settled: true },
  ]);
});

test("a published result is called back at once, and not again when the flow ends", async () => {
  const { chat, call, callback, reports } = await withReceiver([release]);
  await call("PUT", "release/runs/1", { conversation: CHAT, callback });
  await chat.lastCard.click("Approve", { as: ben });
  expect(reports()).toMatchObject([{ settled: true, result: { approved: true } }]);

  await call("POST", "release/runs/1/events/deployed");

  expect((await call("GET", "release/runs/1")).body).toMatchObject({ status: "completed", result: { approved: true } });
  expect(reports()).toHaveLength(1);
});

test("an approval that was withdrawn while the receiver was down never arrives", async () => {
  const { teams, chat, call, callback, receiver, reports } = await withReceiver([release]);
  await call("PUT", "release/runs/1", { conversation: CHAT, callback });
  receiver.status = 503;
  await chat.lastCard.click("Approve", { as: ben });
  await call("DELETE", "release/runs/1");

  Object.assign(receiver, { status: 200, got: [] });
  await teams.advance("1h");

  expect(reports()).toEqual([
    { flow: "release", key: "1", id: expect.any(String), status: "cancelled", settled: true },
  ]);
});

test("a callback that the caller's settings do not allow starts nothing, and nor does a changed one", async () => {
  const { chat, call, request, callback } = await withReceiver();

  expect((await call("PUT", "ask/runs/1", request, AUDIT)).status).toBe(403);
  expect((await call("PUT", "ask/runs/1", { ...request, callback: callback.replace("hooks", "other") })).status).toBe(
    403,
  );
  expect(chat.messages).toEqual([]);
  await call("PUT", "ask/runs/1", request);
  expect((await call("PUT", "ask/runs/1", { ...request, callback: `${callback}2` })).status).toBe(409);
});

test.each([
  ["https://ci.example.com/hooks", true],
  ["https://CI.example.com:443/hooks/1?next=%2Fa", true],
  ["https://ci.example.com/hooks-admin", false],
  ["https://ci.example.com/hooks/../admin", false],
  ["https://ci.example.com/hooks/%2e%2e/admin", false],
  ["https://ci.example.com/hooks/..%2Fadmin", false],
  ["https://ci.example.com/hooks/..;/admin", false],
  ["https://ci.example.com.example.org/hooks", false],
  ["https://user:password@ci.example.com/hooks", false],
  ["https://ci.example.com:8443/hooks", false],
  ["http://ci.example.com/hooks", false],
  ["/hooks", false],
])("%s is under https://ci.example.com/hooks: %s", (address, isAllowed) => {
  const env = { CALLER_PIPELINE_CALLBACKS: "https://ci.example.com/hooks", CALLER_PIPELINE_CALLBACK_SECRET: SECRET };
  const { callers } = readSettings({ PIPELINE_TOKEN: DEPLOY, ...env });

  expect(callers.map((caller) => mayCallBack(caller, address))).toEqual([isAllowed]);
});
