import { expect, onTestFinished, test, vi } from "vitest";
import { toolCall } from "#kit/testing";
import { ana } from "../../../test/support/teams.tsx";
import { setUp } from "./test-support.ts";

const say = (messageId, delta) => ({ type: "TEXT_MESSAGE_CHUNK", messageId, delta });

async function chatWith(script, options = {}) {
  const setting = await setUp(script, { tool: { approval: "never" }, ...options });
  return { ...setting, chat: setting.teams.personalChat(ana) };
}

test("an agent that gives every message the same id keeps its history, and its calls run", async () => {
  const call = { ...toolCall("pay", { to: "Dee" }), parentMessageId: "1" };
  const { chat, agent, ran } = await chatWith([say("1", "First."), say("1", "Second."), call, "Paid."]);
  for (const text of ["a", "b", "c"]) await chat.say(text);

  expect([chat.texts, ran.length]).toEqual([["First.", "Second.", "Paid."], 1]);
  expect(agent.runs[2].messages.map(({ content }) => content)).toEqual(["a", "First.", "b", "Second.", "c"]);
});

test("a model that gives every call the id call_0 has each one run, and each result kept", async () => {
  const [a, b] = ["A", "B"].map((to) => toolCall("pay", { to }, "call_0"));
  const { chat, ran, agent } = await chatWith([a, b, "Paid.", b, "Paid."]);
  await chat.say("pay A and B");
  await chat.say("pay B again");

  expect(ran.map(({ to }) => to)).toEqual(["A", "B", "B"]);
  expect(agent.toolResults).toEqual([1, 2, 3].map((count) => `Payment ${count} made.`));
});

test.each([
  ["in its old message", { parentMessageId: "m1" }, ["Paid."]],
  ["in answer to its own result", {}, []],
])("a call that is sent again %s is a replay, and does not run", async (_, more, between) => {
  const call = { ...toolCall("pay", { to: "Dee" }, "c1"), ...more };
  const { chat, ran } = await chatWith([call, ...between, call]);
  await chat.say("pay");
  if (between.length > 0) await chat.say("hello");

  expect([ran.length, chat.lastMessage.text]).toEqual([1, expect.stringContaining("finished without an answer")]);
});

test("an answer that comes only in a snapshot is held to the limit of a streamed one", async () => {
  const messages = [{ id: "m", role: "assistant", content: "word ".repeat(100_000) }];
  const { chat } = await chatWith([{ type: "MESSAGES_SNAPSHOT", messages }]);
  await chat.say("go");

  expect(chat.texts.join("").length).toBeLessThanOrEqual(400_000);
  expect(chat.lastMessage.text).toMatch(/The rest was left out\.\]$/);
});

test("a run that never stops making calls is cut off, and none of them runs", async () => {
  const calls = Array.from({ length: 2001 }, () => toolCall("pay", { to: "Dee" }));
  // Under test, the client copies its messages for every event, unless they are as large as this.
  const large = { type: "MESSAGES_SNAPSHOT", messages: [{ id: "m", role: "user", content: "x".repeat(600_000) }] };
  const { chat, ran } = await chatWith([[large, ...calls]], { allowFailures: true });
  await chat.say("go");

  expect([ran, chat.lastMessage.text]).toEqual([[], expect.stringContaining("too long")]);
});

test("citations with null for what is missing still count", async () => {
  const value = [{ title: "Handbook", url: null, abstract: null }];
  const { chat } = await chatWith([[{ type: "CUSTOM", name: "citations", value }, "See [1]."]]);
  await chat.say("go");

  expect(chat.lastMessage.activity.entities[0].citation).toMatchObject([{ appearance: { name: "Handbook" } }]);
});

test("a patch that does not fit the state is skipped, and the state is not printed", async () => {
  const printed = vi.spyOn(console, "warn");
  onTestFinished(() => printed.mockRestore());
  const add = (path, value) => ({ type: "STATE_DELTA", delta: [{ op: "add", path, value }] });
  const { chat, agent, teams } = await chatWith([[add("/a", "secret"), add("/no/such", 1), add("/b", 2), "A"], "B"]);
  await chat.say("one");
  await chat.say("two");

  expect(agent.runs[1].state).toEqual({ a: "secret", b: 2 });
  expect(JSON.stringify([printed.mock.calls, teams.logs])).not.toContain("secret");
});
