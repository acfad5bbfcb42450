// Each stand-in sends what its framework sends, and decides from a resume as that framework does.

import { describe, expect, test } from "vitest";
import { toolCall } from "#kit/testing";
import { ana, ben } from "../../../test/support/teams.tsx";
import type { AgentRun } from "../testing/agent.ts";
import type { Wire } from "../testing/connector.ts";
import { interrupting, setUp } from "./test-support.ts";

const idOf = (index) => String(index).repeat(32);

/** `interrupt()` returns the command's value, or its own entry in a map of ids. The adapter makes the command. */
function graphAnswers({ resume, forwardedProps }: Wire, count) {
  let command = forwardedProps.command?.resume;
  if (resume?.length > 1) command = { __agui_resume_map__: resume };
  else if (resume) command = resume[0].status === "resolved" ? resume[0].payload : { __agui_cancelled__: true };
  return Array.from({ length: count }, (_, index) =>
    Object.hasOwn(command, idOf(0)) ? command[idOf(index)] : command,
  );
}

const legacyEvents = (...values) =>
  values.map((value, index) => ({
    type: "CUSTOM",
    name: "on_interrupt",
    value: JSON.stringify(value),
    rawEvent: { id: idOf(index) },
  }));

const outcomeEvents = (...values) => [
  ...legacyEvents(...values),
  interrupting(
    ...values.map((raw, index) => ({
      id: idOf(index),
      reason: "langgraph:interrupt",
      responseSchema: raw.responseSchema,
      expiresAt: raw.expiresAt,
      metadata: { langgraph: { raw, ns: null } },
    })),
  ),
];

const objectOf = (properties, ...required) => ({ type: "object", properties, required });
const [boolean, string] = [{ type: "boolean" }, { type: "string" }];
const ifInterrupt = (input) => graphAnswers(input, 1).filter(Boolean).length;
const question = { question: "Drop it?", table: "orders" };
const drop = { name: "drop", args: { table: "orders" } };

function decided(decisions, count) {
  expect(decisions.map(({ type }) => type)).toEqual(Array(count).fill(expect.stringMatching(/^(approve|reject)$/)));
  return decisions.every(({ type }) => type === "approve") ? 1 : 0;
}

function byProperty(name) {
  return ({ resume: [{ status, payload }] }) => {
    expect([status, typeof payload[name]]).toEqual(["resolved", "boolean"]);
    return Number(payload[name]);
  };
}

const ownCall = (args, properties, ...required) => [
  toolCall("drop", args, "c1"),
  interrupting({
    id: "c1",
    reason: "tool_call",
    toolCallId: "c1",
    responseSchema: objectOf({ accepted: boolean, ...properties }, "accepted", ...required),
  }),
];

const frameworks: Record<string, [events: AgentRun, runsOfTool: (input) => number]> = {
  "LangGraph's legacy event": [legacyEvents(question), ifInterrupt],
  "LangGraph's outcome": [outcomeEvents(question), ifInterrupt],
  "LangChain's middleware in Python": [
    legacyEvents({ action_requests: [{ name: "back_up", args: {} }, drop], review_configs: [] }),
    (input) => decided(graphAnswers(input, 1)[0].decisions, 2),
  ],
  "LangChain's middleware in JavaScript": [
    outcomeEvents({ actionRequests: [drop], reviewConfigs: [] }),
    (input) => decided(graphAnswers(input, 1)[0].decisions, 1),
  ],
  "LangChain's middleware, call by call": [
    legacyEvents({ type: "tool_approval", tool_call_id: "c1", ...drop }),
    (input) => decided(graphAnswers(input, 1), 1),
  ],
  "Microsoft Agent Framework": [ownCall(drop.args, { table: string }), byProperty("accepted")],
  "Pydantic AI": [
    [
      toolCall("drop", drop.args, "call_0"),
      interrupting({
        id: "int-call_0",
        reason: "tool_call",
        toolCallId: "call_0",
        responseSchema: objectOf({ approved: boolean, editedArgs: { type: "object" }, reason: string }, "approved"),
      }),
    ],
    byProperty("approved"),
  ],
  Mastra: [
    interrupting({
      id: "m",
      reason: "mastra:tool_suspend",
      toolCallId: "c1",
      responseSchema: objectOf({ approved: boolean }, "approved"),
      metadata: { mastra: { toolName: "drop", args: drop.args, suspendPayload: { why: "It is large" } } },
    }),
    byProperty("approved"),
  ],
  "an unknown framework": [
    interrupting({ id: "u", reason: "acme:gate", metadata: { acme: { operation: "drop", on: "orders" } } }),
    ({ resume: [entry] }) => (entry.status === "cancelled" || entry.payload ? 1 : 0),
  ],
};

async function asked(first, options = {}, rest: AgentRun[] = ["Done."]) {
  const { teams, agent } = await setUp([first, ...rest], options);
  const chat = teams.groupChat(ana, ben);
  await chat.say("go");
  return { teams, agent, chat };
}

describe.each(Object.entries(frameworks))("with %s", (_, [events, runsOfTool]) => {
  test("the card shows what it approves, and Approve runs the tool", async () => {
    const { agent, chat } = await asked(events);
    expect(chat.lastCard.text).toMatch(/drop.*"orders"/is);
    await chat.lastCard.click("Approve");
    expect(runsOfTool(agent.runs[1])).toBe(1);
  });

  test.each([
    ["Reject", ({ chat }) => chat.lastCard.click("Reject")],
    ["expiry", ({ teams }) => teams.advance("2d")],
    ["Cancel", ({ chat }) => chat.say("well?").then(() => chat.lastCard.click("Cancel the question"))],
  ])("%s does not", async (_, end) => {
    const setting = await asked(events, {}, ["Done.", "Well."]);
    await end(setting);
    expect(runsOfTool(setting.agent.runs[1])).toBe(0);
  });

  test("nor does a question that cannot be asked", async () => {
    const { agent } = await asked(events, { whoAnswers: () => ({ approvers: [] }), allowFailures: true });
    expect(runsOfTool(agent.runs[1])).toBe(0);
  });
});

test.each([legacyEvents, outcomeEvents])(
  "two interrupts of a graph each get their own answer (%#)",
  async (eventsOf) => {
    const { agent, chat } = await asked(eventsOf({ table: "a" }, { table: "b" }));
    const [a, b] = chat.messages;
    await a.click("Reject");
    await b.click("Approve");
    expect(graphAnswers(agent.runs[1], 2)).toEqual([false, { approved: true }]);
  },
);

test("LangChain's middleware gets a rejection's comment as its message", async () => {
  const { agent, chat } = await asked(legacyEvents({ action_requests: [drop] }));
  await chat.lastCard.click("Reject", { fields: { comment: "Not today" } });
  expect(graphAnswers(agent.runs[1], 1)).toEqual([{ decisions: [{ type: "reject", message: "Not today" }] }]);
});

test("legacy interrupts that cannot be answered apart are refused plainly, and the chat goes on", async () => {
  const events = legacyEvents({ table: "a" }, { table: "b" }).map(({ rawEvent, ...event }) => event);
  const { chat, agent } = await asked(events, { allowFailures: true });
  await chat.say("hello");

  expect(chat.texts).toEqual([expect.stringContaining("none of them is approved"), "Done."]);
  expect([agent.runs[1].forwardedProps, agent.runs[1].threadId === agent.runs[0].threadId]).toEqual([{}, false]);
});

test("past twenty interrupts, the chat is told that the rest are refused", async () => {
  const many = Array.from({ length: 22 }, (_, index) => ({ id: `i${index}`, reason: "confirmation" }));
  const { chat } = await asked(interrupting(...many));

  expect([chat.texts[0], chat.messages.length]).toEqual([expect.stringContaining("all but the first 20"), 21]);
});

test("Microsoft Agent Framework's error for a cancelled approval ends the turn, and blocks nothing", async () => {
  const [call, { outcome }] = ownCall(drop.args, {}) as Wire[];
  const expiresAt = new Date(Date.now() + 3_600_000).toISOString();
  const error = { type: "RUN_ERROR", code: "APPROVAL_RESUME_CANCELLED", message: "It was cancelled." };
  const { chat, teams, agent } = await asked([call, interrupting({ ...outcome.interrupts[0], expiresAt })], {}, [
    error,
    "Hi.",
  ]);
  await teams.advance("2h");
  await chat.say("hello");

  expect(agent.runs[1].resume).toEqual([{ interruptId: "c1", status: "cancelled" }]);
  expect(chat.texts.slice(1)).toEqual(["The agent's question was not approved, so it has stopped.", "Hi."]);
});

test.each([
  [string, false],
  [{ enum: ["approve", "reject"] }, "reject"],
  [objectOf({ action: { enum: ["allow", "deny"] }, note: string }, "action"), { action: "deny" }],
  [objectOf({ gift: { enum: ["yes", "no"] }, address: string }, "gift", "address"), false],
])("declining a graph's form of %j sends %j", async (responseSchema, payload) => {
  const { agent, chat } = await asked(outcomeEvents({ responseSchema }));
  await chat.lastCard.click("Decline");
  expect(graphAnswers(agent.runs[1], 1)).toEqual([payload]);
});

test("a graph's interrupt that is past its own expiry is refused", async () => {
  const { agent } = await asked(outcomeEvents({ expiresAt: "2020-01-01T00:00:00Z" }));
  expect(ifInterrupt(agent.runs[1])).toBe(0);
});

describe("a form that edits the call", () => {
  const args = {
    dry: true,
    sql: " a\r\nb ",
    rows: 3,
    tags: ["y", "x"],
    where: { id: 1 },
    soft: null,
    long: "z".repeat(5000),
  };
  const tags = { type: "array", items: { enum: ["x", "y"] } };
  const edits = { dry: boolean, sql: string, rows: { type: "integer" }, tags, where: {}, soft: boolean, long: string };

  test("starts with the call's values, and sends only what was changed", async () => {
    const { agent, chat } = await asked(ownCall(args, { ...edits, force: boolean, editedArgs: { type: "object" } }));
    const starts = Object.fromEntries(chat.lastCard.card?.body.map(({ id, value }) => [id, value]));
    expect(starts).toMatchObject({ dry: "true", rows: 3, where: '{"id":1}' });
    await chat.lastCard.click("Approve", { fields: { rows: 4, sql: "a\nb" } });
    expect(agent.runs[1].resume[0].payload).toEqual({ accepted: true, rows: 4 });
  });

  test("sends back exactly what it was given where the schema requires it", async () => {
    const { agent, chat } = await asked(ownCall(args, edits, "dry", "sql", "rows", "tags", "where", "long"));
    await chat.lastCard.click("Approve");
    expect(agent.runs[1].resume[0].payload).toEqual({ accepted: true, ...args, soft: undefined });
  });

  test("prefers the call's value to the schema's default, and lets a switch be turned off", async () => {
    const { agent, chat } = await asked(ownCall(args, { dry: boolean, rows: { type: "integer", default: 99 } }));
    await chat.lastCard.click("Approve", { fields: { dry: false } });
    expect(agent.runs[1].resume[0].payload).toEqual({ accepted: true, dry: false, rows: 3 });
  });
});

describe("when a call's id is used again", () => {
  const result = { type: "TOOL_CALL_RESULT", messageId: "r1", toolCallId: "c1", content: "Dropped." };

  async function askedTwice(second) {
    const setting = await asked(ownCall({ table: "first" }, {}), {}, [[result, "Done."], second, "Done."]);
    await setting.chat.lastCard.click("Approve");
    await setting.chat.say("again");
    return setting;
  }

  test("the card shows the new call, and the agent finds it open", async () => {
    const { agent, chat } = await askedTwice(ownCall({ table: "second" }, {}));
    expect(chat.lastCard.text).toMatch(/"second"/);
    await chat.lastCard.click("Approve");

    const { messages } = agent.runs[3];
    const open = messages
      .flatMap(({ toolCalls = [] }) => toolCalls)
      .filter(({ id }) => !messages.some(({ toolCallId }) => toolCallId === id));
    expect(open).toMatchObject([{ id: "c1", function: { arguments: '{"table":"second"}' } }]);
  });

  test("a finished call is not shown in place of one that was never sent", async () => {
    const { chat } = await askedTwice(
      interrupting({ id: "i", reason: "tool_call", toolCallId: "c1", metadata: { table: "second" } }),
    );
    expect(chat.lastCard.text).toMatch(/"second"/);
    expect(chat.lastCard.text).not.toMatch(/first/);
  });
});
