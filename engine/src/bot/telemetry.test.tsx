import { hash } from "node:crypto";
import { expect, test, vi } from "vitest";
import * as z from "zod";
import { defineBot, defineFlow } from "#kit";
import { startAgent, toolCall, user } from "#kit/testing";
import { approval, observed } from "../../../test/support/observed.tsx";
import { botOf, gate, operator, YesNo } from "../../../test/support/teams.tsx";
import { agentBot, payTool } from "../agent/test-support.ts";

const DAY = 86_400;
const about = (seconds: number) => expect.closeTo(seconds, -2.5);

test.for(["http/protobuf", "http/json"])("a run is one trace across days and restarts, over %s", async (protocol) => {
  const { receiver, teams, chat, span, metric, flush } = await observed(approval(), {
    OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
  });
  await chat.say("go");
  await teams.downFor("2d");
  expect(metric("requests.open")).toMatchObject([{ value: 1 }]);
  await chat.lastCard.click("Approve");
  await flush();

  const [run] = await teams.app.records.runs();
  const { spans } = receiver;
  expect(spans.map(({ name }) => name).sort()).toEqual(
    ["run test", "step look up", "query", "asked", "request", "step deploy", "upload", "step tidy"].sort(),
  );
  expect(new Set(spans.map((it) => it.trace))).toEqual(new Set([hash("sha256", run?.id ?? "").slice(0, 32)]));
  expect(new Set(spans.map(({ resource }) => resource["service.instance.id"])).size).toBe(2);
  expect(span("run test")).toMatchObject({ parent: "", seconds: about(2 * DAY), "teams_bot.run.id": run?.id });
  expect(span("request")).toMatchObject({ seconds: about(2 * DAY), "teams_bot.outcome": "answered" });
  for (const name of ["step look up", "asked", "request", "step deploy", "step tidy"])
    expect(span(name)).toMatchObject({ parent: span("run test")?.id, isError: false });
  expect([span("query")?.parent, span("upload")?.parent]).toEqual([span("step look up")?.id, span("step deploy")?.id]);

  const flow = { "teams_bot.flow": "test" };
  expect(metric("requests.open")).toMatchObject([{ value: 0 }]);
  expect(metric("request.duration")).toEqual([
    { ...flow, "teams_bot.outcome": "answered", count: 1, value: about(2 * DAY) },
  ]);
  expect(metric("run.duration")).toMatchObject([{ ...flow, "teams_bot.outcome": "completed", count: 1 }]);
  expect(metric("step.duration")?.map((it) => it["teams_bot.step"])).toEqual(["deploy", "tidy"]);
  expect(receiver.requests[0]?.headers["content-type"]).toContain(protocol.replace("http/", ""));
});

test("each try of a step is a span, and a time-out ends it", async () => {
  const stuck = gate();
  const work = vi.fn().mockRejectedValueOnce(new Error("no")).mockImplementationOnce(stuck.pass);
  const bot = botOf(({ step }) =>
    step("pay 7_1", work, { idempotent: true, retries: 2, backoff: "1m", timeout: "1m" }),
  );
  const { receiver, teams, chat, metric, flush } = await observed(bot);
  await chat.say("go");
  const advancing = teams.advance("61s");
  await stuck.reached;
  await Promise.all([teams.advance("2m"), advancing]);
  await teams.advance("3m");
  stuck.open();
  await flush();

  const tries = receiver.spans.filter(({ name }) => name === "step pay *_*");
  const outcomes = ["failed", "timeout", "completed"];
  expect(tries.map((it) => [it["teams_bot.outcome"], it.isError])).toEqual(
    outcomes.map((it) => [it, it !== "completed"]),
  );
  expect(metric("step.duration")).toMatchObject(outcomes.map((it) => ({ "teams_bot.outcome": it, count: 1 })));
});

test("failed and held runs are counted until they are resolved, and a resolved run has one root", async () => {
  const pay = vi.fn().mockRejectedValueOnce(new Error("no"));
  const bot = botOf(({ input, step }) => step("pay", input === "hold" ? () => new Map() : pay));
  const { receiver, teams, chat, span, metric, flush } = await observed(bot);
  for (const text of ["fail", "hold", "hold"]) await chat.say(text);
  await flush();

  expect([metric("runs.failed"), metric("runs.held")]).toMatchObject([[{ value: 1 }], [{ value: 2 }]]);
  expect(metric("events")).toMatchObject([
    { "teams_bot.event": "run-failed", "teams_bot.flow": "test", value: 1 },
    { "teams_bot.event": "run-held", "teams_bot.flow": "test", value: 2 },
  ]);
  expect(span("run-failed")).toMatchObject({ isError: true, "teams_bot.step": "pay" });

  await operator(teams, "resolve", span("run-failed")?.["teams_bot.run.id"], "--retry");
  await teams.advance("1s");
  await flush();

  expect(metric("runs.failed")).toMatchObject([{ value: 0 }]);
  expect(receiver.spans.filter(({ parent }) => !parent)).toMatchObject([{ id: span("run-failed")?.parent }]);
});

test("a child run's trace links to its parent's", async () => {
  const child = defineFlow("child", z.null(), async () => {});
  const parent = defineFlow("parent", z.null(), ({ thread }) => thread.awaitFlow(child, null, { name: "one" }));
  const bot = defineBot({ flows: [parent, child] });
  bot.onMessage(({ thread }) => thread.start(parent, null));
  const { chat, span, flush } = await observed(bot);
  await chat.say("go");
  await flush();

  expect(span("run child")?.links).toEqual([span("run parent")?.trace]);
});

test("the outbox's age is that of its oldest message", async () => {
  const { teams, chat, metric, flush } = await observed(approval());
  teams.connector.fault = () => ({ status: 503 });
  await chat.say("go");
  await teams.advance("1h");
  await flush();
  expect([metric("outbox.size"), metric("outbox.age")]).toMatchObject([[{ value: 1 }], [{ value: about(3600) }]]);

  teams.connector.fault = () => undefined;
  await teams.advance("10m");
  await flush();
  expect([metric("outbox.size"), metric("outbox.age")]).toMatchObject([[{ value: 0 }], [{ value: 0 }]]);
});

test("nothing that a person, a model or an error says is sent, and no one's name", async () => {
  const MARKER = "xyzzy";
  const agent = await startAgent(toolCall(MARKER), toolCall("pay", { to: MARKER }), MARKER);
  const fail = () => Promise.reject(Object.assign(new Error(MARKER), { name: MARKER }));
  const flow = defineFlow("leak", z.string(), async ({ input, thread, step, onExit }) => {
    onExit("tidy", fail);
    await thread.awaitChoice(<YesNo text={input} />, { name: "question", about: input });
    await step(`mail ${MARKER}@example.com`, () => input);
    await step("pay", fail);
  });
  const bot = agentBot({ tools: [payTool({ run: fail }).tool] });
  bot.register({ flows: [flow] });
  bot.onCommand("leak", ({ thread, argument }) => thread.start(flow, argument));
  const { receiver, teams, flush } = await observed(bot, agent.env);
  const chat = teams.personalChat(user(MARKER));

  await chat.say(MARKER);
  await chat.lastCard.click("Approve", { fields: { comment: MARKER } });
  await chat.say(`leak ${MARKER}`);
  await chat.lastCard.click("Approve");
  teams.connector.fault = () => ({ status: 403, message: MARKER });
  await chat.say(`leak ${MARKER}`);
  await flush();

  expect(receiver.spans.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["step pay *", "step mail *", "run-failed", "exit-failed", "request"]),
  );
  const sent = receiver.requests.map(({ text }) => text).join();
  expect(sent).toContain("undeliverable");
  expect(sent.toLowerCase()).not.toContain(MARKER);
  expect(sent).not.toContain("Approve");
});
