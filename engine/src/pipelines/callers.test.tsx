import { describe, expect, test } from "vitest";
import * as z from "zod";
import { defineBot, defineFlow, readSettings } from "#kit";
import { ask } from "../../../templates/bot/src/flows/ask.tsx";
import { ana, ben, operator } from "../../../test/support/teams.tsx";
import { startSigned } from "../tab/test-support.tsx";
import { AUDIT, CHAT, DEPLOY, withCallers } from "./test-support.ts";

const open = defineFlow("open", z.unknown(), async () => "done", { pipeline: true });

test("callers that use one key have a run each, and neither can see or withdraw the other's", async () => {
  const { chat, call, request } = await withCallers();
  await call("PUT", "ask/runs/1", request);
  const first = chat.lastCard;

  expect((await call("GET", "ask/runs/1", undefined, AUDIT)).status).toBe(404);
  expect((await call("DELETE", "ask/runs/1", undefined, AUDIT)).status).toBe(404);
  expect((await call("PUT", "ask/runs/1", request, AUDIT)).status).toBe(201);
  await first.click("Approve", { as: ben });

  expect((await call("GET", "ask/runs/1")).body).toMatchObject({ settled: true, result: { approved: true } });
  expect((await call("GET", "ask/runs/1", undefined, AUDIT)).body).toEqual({
    id: expect.any(String),
    status: "waiting",
    settled: false,
  });
});

test("the card, before and after the click, and the audit trail name the caller", async () => {
  const { teams, chat, call, request } = await withCallers();
  await call("PUT", "ask/runs/1", request);
  expect(chat.lastCard.text).toContain("Sent by Release pipeline.");

  await chat.lastCard.click("Reject", { as: ben });

  expect(chat.lastCard.text).toContain("Sent by Release pipeline.");
  expect((await operator(teams, "audit")).rows()).toContainEqual(
    expect.objectContaining({ event: "asked", detail: expect.objectContaining({ caller: "deploy" }) }),
  );
});

test("on a bot with credentials, a request with no conversation names its caller in the tab, and is answered there", async () => {
  const teams = await startSigned(defineBot({ flows: [ask] }), { CALLER_CI_TOKEN: DEPLOY, CALLER_CI_FLOWS: "ask" });
  await teams.groupChat(ana, ben).install();
  const headers = { authorization: `Bearer ${DEPLOY}`, "content-type": "application/json" };
  const body = JSON.stringify({ input: { title: "Deploy 7", approvers: ["ben@example.com"] } });
  const run = fetch(`${teams.app.url}/api/flows/ask/runs/1?wait=100`, { method: "PUT", headers, body });
  const tab = teams.tabOf(ben);
  await expect.poll(() => tab.titles("waiting")).toEqual(["Deploy 7"]);
  const [{ id, startedBy }] = (await tab.page("waiting")).requests;

  expect(await teams.tabOf(ana).answer(id)).toMatchObject({ status: 404 });
  await tab.answer(id);

  expect(startedBy).toBe("ci");
  expect(await (await run).json()).toMatchObject({ result: { approved: true, by: { name: "Ben" } } });
});

test("a caller is held to its flows and conversations, and a channel includes its threads", async () => {
  const channel = "19:ops@thread.tacv2";
  const env = { CALLER_AUDIT_CONVERSATIONS: `${channel}, ${CHAT}` };
  const { teams, call, request } = await withCallers({ flows: [open], env });
  const [thread, other] = [teams.chat(`${channel};messageid=1`, "channel", [ana, ben]), teams.groupChat(ana, ben)];
  await thread.say("hello");
  await other.install();
  const put = (flow: string, conversation?: string) =>
    call("PUT", `${flow}/runs/1`, { ...request, conversation }, AUDIT);

  expect(await put("open", CHAT)).toMatchObject({
    status: 404,
    body: { error: expect.stringMatching(/Yours: ask\.$/) },
  });
  for (const conversation of [other.id, "19:unknown@thread.v2", undefined]) {
    expect(await put("ask", conversation)).toMatchObject({
      status: 403,
      body: { error: expect.stringContaining("CALLER_AUDIT_CONVERSATIONS") },
    });
  }
  expect(other.messages).toEqual([]);
  expect((await put("ask", thread.id)).status).toBe(201);
});

test("a token is rotated by listing both, and the runs stay with the caller", async () => {
  const next = "n".repeat(40);
  const { teams, call, request } = await withCallers({ env: { CALLER_DEPLOY_TOKEN: `${DEPLOY}, ${next}` } });
  await call("PUT", "ask/runs/1", request, DEPLOY);
  expect((await call("GET", "ask/runs/1", undefined, next)).status).toBe(200);

  Object.assign(teams.settings, readSettings({ ...teams.settings.env, CALLER_DEPLOY_TOKEN: next }));
  await teams.restart();

  const old = await call("GET", "ask/runs/1", undefined, DEPLOY);
  expect([old.status, old.headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
  expect((await call("GET", "ask/runs/1", undefined, next)).status).toBe(200);
});

test("a caller over its rate is told when to come back, can still withdraw, and holds up nobody else", async () => {
  const { teams, call, request } = await withCallers({ env: { CALLER_DEPLOY_RATE: "2" } });
  const answers: { status: number; headers: Headers }[] = [];
  for (const key of [1, 2, 3]) answers.push(await call("PUT", `ask/runs/${key}`, request));

  expect(answers.map(({ status }) => status)).toEqual([201, 201, 429]);
  expect(Number(answers[2]?.headers.get("retry-after"))).toSatisfy((seconds) => seconds > 0 && seconds <= 30);
  expect((await call("PUT", "ask/runs/3", request, AUDIT)).status).toBe(201);
  expect((await call("DELETE", "ask/runs/1")).body.status).toBe("cancelled");
  await teams.advance("30s");
  expect((await call("PUT", "ask/runs/3", request)).status).toBe(201);
  expect((await call("PUT", "ask/runs/4", request)).status).toBe(429);
});

test("a flow that a caller's settings name must exist and be open to pipelines", async () => {
  await expect(withCallers({ env: { CALLER_AUDIT_FLOWS: "ask, asc" } })).rejects.toThrow(
    'CALLER_AUDIT_FLOWS: no flow "asc"',
  );
});

describe("settings", () => {
  const base = { CALLER_CI_TOKEN: DEPLOY, CALLER_CI_FLOWS: "ask" };

  test("a caller reaches only people's own chats, and no callback, until it is given more", () => {
    expect(readSettings({ ...base, CALLER_ID: "another program's" }).callers).toMatchObject([
      { name: "ci", label: "ci", conversations: ["personal"], callbacks: [], requestsPerMinute: 600 },
    ]);
  });

  test("PIPELINE_TOKEN is the caller `pipeline`, which its variables can narrow", () => {
    expect(readSettings({ PIPELINE_TOKEN: `${DEPLOY},${AUDIT}`, CALLER_PIPELINE_FLOWS: "ask" }).callers).toMatchObject([
      { name: "pipeline", tokens: [DEPLOY, AUDIT], flows: ["ask"], conversations: ["*"] },
    ]);
  });

  test.each([
    [{ CALLER_CI_TOKEN: "hush-hush" }, "CALLER_CI_TOKEN: use at least 32"],
    [{ CALLER_CI_TOKEN: `"${"hush".repeat(10)}"` }, "CALLER_CI_TOKEN: use only letters"],
    [{ CALLER_CI_TOKEN: " , " }, "CALLER_CI_TOKEN: it is empty"],
    [{ CALLER_CI_FLOWS: "" }, "CALLER_CI_FLOWS: it is missing"],
    [{ CALLER_CI_CONVERSATION: CHAT }, "Did you mean CALLER_CI_CONVERSATIONS?"],
    [{ caller_ci_rate: "5" }, "Did you mean CALLER_CI_RATE?"],
    [{ CALLER_CI_RATE_LIMIT: "5" }, "CALLER_CI_RATE_LIMIT is not a setting"],
    [{ CALLER_CI_RATE: "5/s" }, "CALLER_CI_RATE: use a whole number"],
    [{ PIPELINE_TOKEN: DEPLOY }, "CALLER_PIPELINE_TOKEN is also in CALLER_CI_TOKEN"],
    [{ CALLER_CI_CALLBACKS: "https://ci.example.com/" }, "CALLER_CI_CALLBACK_SECRET is missing"],
    [{ CALLER_CI_CALLBACKS: "http://ci.example.com/" }, "CALLER_CI_CALLBACKS: use the start of an https://"],
    [{ CALLER_CI_CALLBACKS: "https://*.example.com/" }, "CALLER_CI_CALLBACKS: use the start of an https://"],
    [{ CALLER_CI_CALLBACKS: "https://example.com/?sig=hush" }, "CALLER_CI_CALLBACKS: use the start of an https://"],
  ])("%j stops the start, and no secret is printed", (env, problem) => {
    const read = () => readSettings({ ...base, ...env });
    expect(read).toThrow(problem);
    expect(read).not.toThrow(/hush|dddd/);
  });
});
