import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { toolCall } from "#kit/testing";
import { ana } from "../../../test/support/teams.tsx";
import { capabilitiesOf } from "../messaging/channels.ts";
import type { Conversation } from "../people/person.ts";
import { begin, never, setUp, until } from "./test-support.ts";

const kindOf = ({ activity }) => activity.channelData?.streamType ?? activity.type;
const REFUSED = { status: 403, code: "ContentStreamNotAllowed", message: "Content stream is not allowed" };
const COPILOT = { entities: [{ type: "ProductInfo", id: "COPILOT" }] };

test("however fast the text comes, a stream gets at most one request a second", async () => {
  const { teams, agent, sent } = await setUp();
  const times: number[] = [];
  teams.connector.fault = ({ activity }) => void (activity.text && times.push(performance.now()));
  agent.script.push(Array.from({ length: 100 }, () => ["word ", () => sleep(20)]).flat());
  const chat = teams.personalChat(ana);
  await chat.say("go");

  expect(sent().length).toBeGreaterThan(2);
  for (const [index, time] of times.slice(1).entries()) expect(time - times[index]).toBeGreaterThan(995);
  expect(chat.texts).toEqual(["word ".repeat(100).trim()]);
});

test("Stop ends the run, sends nothing more and runs no tool", async () => {
  const { teams, agent, ran, untilSent } = await setUp([], { tool: { approval: "never" } });
  const stop = () => teams.connector.streams.stop();
  agent.script.push(
    ["One ", untilSent(1), stop, "two ", never],
    ["Three ", untilSent(3), stop, toolCall("pay", { to: "X" })],
    "Hi.",
  );
  const chat = teams.personalChat(ana);
  await chat.say("go");
  await chat.say("go");
  expect([chat.texts, ran]).toEqual([[], []]);

  await chat.say("hello");
  expect(chat.texts).toEqual(["Hi."]);
});

test("Stop is noticed while a slow tool runs, and the agent is not run again", async () => {
  const run = async () => {
    await untilSent(1)();
    teams.connector.streams.stop();
    await untilSent(2)();
    await sleep(200);
  };
  const { teams, agent, untilSent } = await setUp([toolCall("pay", { to: "X" })], { tool: { approval: "never", run } });
  const chat = teams.personalChat(ana);
  await chat.say("go");

  expect([chat.texts, agent.runs.length]).toEqual([[], 1]);
});

const inStream = (fault) => (call) => call.activity.channelData?.streamType && fault;
test.each([
  ["is refused", inStream(REFUSED)],
  ["is refused, and so are edits", (call) => inStream(REFUSED)(call) || (call.method === "PUT" && { status: 400 })],
  ["cannot be ended", (call) => kindOf(call) === "final" && REFUSED],
  ["ends without our hearing of it", (call) => kindOf(call) === "final" && { status: 502, arrives: true }],
  ["is throttled", inStream({ status: 429, headers: { "retry-after": "1" } })],
])("the whole answer arrives once when the stream %s", async (_, fault) => {
  const { teams, agent, untilSent } = await setUp();
  teams.connector.fault = fault;
  agent.script.push(["One ", untilSent(1), "two ", untilSent(2), "three."]);
  const chat = teams.personalChat(ana);
  await chat.say("go");

  expect(chat.texts).toEqual(["One two three."]);
});

test.each([
  ["whole", "personalChat", false],
  ["streamed", "personalChat", true],
  ["edited", "groupChat", true],
] as const)(
  "an answer that comes %s is extended Markdown, or plain Markdown where that is refused",
  async (_, kind, isSlow) => {
    const { teams, agent, untilSent } = await setUp();
    const extended = ({ activity }) => activity.textFormat === "extendedmarkdown";
    teams.connector.fault = (call) => extended(call) && { status: 400 };
    agent.script.push(isSlow ? ["One ", untilSent(1), "two."] : "One two.");
    const chat = teams[kind](ana);
    await chat.say("go");

    expect(teams.connector.calls.filter(extended)).toHaveLength(1);
    expect(teams.connector.calls.map(({ method }) => method)).not.toContain("DELETE");
    expect(chat.messages.map(({ activity }) => activity)).toMatchObject([{ text: "One two.", textFormat: "markdown" }]);
  },
);

test("a stream that times out goes on as edits of the same message", async () => {
  const { teams, agent, sent, untilSent } = await setUp();
  agent.script.push(["One ", untilSent(1), () => teams.connector.streams.timeOut(), "two ", untilSent(2), "three."]);
  const chat = teams.personalChat(ana);
  await chat.say("go");

  expect(chat.texts).toEqual(["One two three."]);
  const [last] = sent().slice(-1);
  expect([last.method, last.id, kindOf(last)]).toEqual(["PUT", sent()[0].id, "message"]);
});

test("a long answer is split between paragraphs, and a code block that is cut stays code", async () => {
  const prose = Array.from({ length: 200 }, (_, n) => `Paragraph ${n}. ${"text ".repeat(20)}End.`).join("\n\n");
  const code = Array.from({ length: 2000 }, (_, n) => `line(${n});`).join("\n");
  const { teams, agent, untilSent, sent } = await setUp();
  agent.script.push([`${prose}\n\n`, untilSent(1), `\`\`\`js\n${code}\n\`\`\``]);
  const chat = teams.personalChat(ana);
  await chat.say("go");

  expect(sent().map(({ status }) => status)).not.toContain(403);
  expect(chat.texts[0]).toMatch(/End\.$/);
  expect(chat.texts.map((text) => text.split("```").length % 2)).toEqual([1, 1, 1, 1].slice(0, chat.texts.length));
  const words = (text) =>
    text
      .replace(/```(js)?/g, "")
      .split(/\s+/)
      .filter(Boolean);
  expect(words(chat.texts.join("\n"))).toEqual(words(`${prose} ${code}`));
});

test("a slow tool gets a progress line, whose stream ends before a question, and nothing types while it is open", async () => {
  const { teams, agent, sent, untilSent } = await setUp();
  const own = [
    toolCall("lookup", {}, "c1"),
    untilSent(1),
    { type: "TOOL_CALL_RESULT", messageId: "m", toolCallId: "c1", content: "ok" },
  ];
  agent.script.push([...own, toolCall("pay", { to: "Dee" })]);
  const chat = teams.personalChat(ana);
  await chat.say("go");
  await sleep(3200);

  expect(sent()[0].activity.text).toBe("Running lookup…");
  expect(teams.connector.calls.map(kindOf).join(" ")).toMatch(/^(typing )+informative final message$/);
  expect(chat.lastMessage.buttons).toEqual(["Approve", "Reject"]);
});

test("Copilot gets no plain typing and no edits, and its stream is kept alive through a slow tool", async () => {
  const copilot = capabilitiesOf({ surface: "copilot" } as Conversation);
  const { keepAliveMs } = copilot;
  onTestFinished(() => void Object.assign(copilot, { keepAliveMs }));
  copilot.keepAliveMs = 1000;
  const tool = { approval: "never", run: () => untilSent(3)() };
  const { teams, untilSent } = await setUp([toolCall("pay", { to: "Dee" }), "Paid."], { tool });
  const chat = teams.personalChat(ana);
  await chat.send({ text: "go", ...COPILOT });

  expect(teams.connector.calls.map(kindOf).join(" ")).toMatch(/^(informative ){3,}(streaming )?final$/);
  expect(chat.texts).toEqual(["Paid."]);
  expect(chat.lastMessage.activity.channelData.feedbackLoop).toBeUndefined();
});

test("a client that expects replies gets the whole answer in the response", async () => {
  const { teams } = await setUp([["One ", () => sleep(50), "two."]]);
  const body = await teams
    .chat("dl", "personal", [ana], "directline")
    .send({ text: "go", deliveryMode: "expectReplies" });

  expect([body?.activities.map(({ text }) => text), teams.connector.calls]).toEqual([["One two."], []]);
});

test.each(["personalChat", "groupChat"])("in a %s, a crash in mid-answer leaves one message", async (kind) => {
  const { teams, agent } = await setUp([["First try ", never], "Second try."]);
  const chat = teams[kind](ana);
  await begin(chat, "go");
  const draft = { sql: "select name from state where name = 'kit:agent-draft'" };
  await until(async () => (await teams.app.runtime.kernel.db.transaction((tx) => tx.rows(draft, []))).length);
  await teams.crash();

  expect([chat.texts, agent.runs[1].messages.length]).toEqual([["Second try."], 1]);
});

test("a run that finished just before a crash is not repeated, and its answer arrives once", async () => {
  const { teams, agent, sent, untilSent } = await setUp();
  agent.script.push(["One ", untilSent(1), "two."]);
  teams.connector.fault = (call) => kindOf(call) === "final" && sent().length === 1 && { delayMs: 2000 };
  const chat = teams.personalChat(ana);
  await begin(chat, "go");
  await untilSent(2)();
  await teams.crash();

  expect([chat.texts, agent.runs.length]).toEqual([["One two."], 1]);
});

test.each([
  ["RUN_ERROR", () => ({ type: "RUN_ERROR", message: "key=secret" }), "could not finish"],
  ["a stream that breaks off", (agent) => () => agent.close(), "could not finish"],
  ["a stream that ends early", () => ({ type: "HANG_UP" }), "could not finish"],
  ["silence", () => never, "took too long"],
  ["an endless answer", () => "x".repeat(400_001), "too long"],
])("%s keeps what was said, runs no tool and gives a reference to the log", async (_, fault, wording) => {
  const options = { allowFailures: true, env: { AGENT_TIMEOUT_SECONDS: "1" }, tool: { approval: "never" } };
  const { teams, agent, ran, untilSent } = await setUp([], options);
  agent.script.push(["Half **an", toolCall("pay", { to: "X" }), untilSent(1), fault(agent)]);
  const chat = teams.personalChat(ana);
  await chat.say("go");

  const { run } = teams.logs.find(({ msg }) => msg === "agent failed") ?? {};
  expect([chat.texts[0].slice(0, 9), ran]).toEqual(["Half **an", []]);
  expect(chat.lastMessage.text).toMatch(new RegExp(`${wording}.* Reference: ${run.slice(-10)}$`));
  expect(JSON.stringify(teams.connector.calls)).not.toContain("secret");
});

test("an agent that cannot be reached is reported plainly", async () => {
  const { teams, agent } = await setUp([], { allowFailures: true });
  agent.close();
  const chat = teams.personalChat(ana);
  await chat.say("go");

  expect(chat.texts).toEqual([expect.stringMatching(/^I could not reach the agent\. Reference: \w+$/)]);
});

test("a remote agent gets the auth header, and can cite through a custom event", async () => {
  const value = [{ title: "Handbook", url: "javascript:alert(1)" }];
  const script = [[{ type: "CUSTOM", name: "citations", value }, "See [1] and [2]."]];
  const { teams, agent } = await setUp(script, { env: { AGENT_AUTH_HEADER: "X-Api-Key: a:b c" } });
  const chat = teams.personalChat(ana);
  await chat.say("go");

  expect(agent.headers["x-api-key"]).toBe("a:b c");
  expect(chat.lastMessage.activity.entities[0].citation.map(({ appearance }) => appearance)).toEqual([
    { "@type": "DigitalDocument", name: "Handbook", abstract: "Handbook" },
  ]);
});
