import { describe, expect, test } from "vitest";
import { type AgentOptions, Button, Input, Text } from "#kit";
import { toolCall } from "#kit/testing";
import { ana, ben, gate } from "../../../test/support/teams.tsx";
import type { AgentRun } from "../testing/agent.ts";
import type { Wire } from "../testing/connector.ts";
import { interrupting, setUp } from "./test-support.ts";

const confirm = (id, more = {}) => ({ id, reason: "confirmation", message: `Go on with ${id}?`, ...more });
const resolved = (interruptId, payload) => ({ interruptId, status: "resolved", payload });

async function interrupted(first, rest: AgentRun[] = ["Done."], options = {}) {
  const setting = await setUp([first, ...rest], options);
  const chat = setting.teams.groupChat(ana, ben);
  await chat.say("go");
  return { ...setting, chat };
}

test("one resume answers every interrupt after a crash, with those that expired as cancelled", async () => {
  const inHours = (hours) => ({ expiresAt: new Date(Date.now() + hours * 3_600_000).toISOString() });
  const interrupts = [
    confirm("a"),
    confirm("b"),
    confirm("c", inHours(2)),
    confirm("d", inHours(1)),
    confirm("e", inHours(-1)),
  ];
  const { teams, chat, agent } = await interrupted(interrupting(...interrupts));
  const [a, b, , d] = chat.messages;
  expect(chat.messages).toHaveLength(4);
  await teams.crash();
  await a.click("Approve");
  await b.click("Reject", { fields: { comment: "Not yet" } });
  await d.click("Approve");
  expect(agent.runs).toHaveLength(1);
  await teams.advance("3h");

  expect(agent.runs[1].threadId).toBe(agent.runs[0].threadId);
  expect(agent.runs[1].resume).toEqual([
    resolved("a", { approved: true }),
    resolved("b", false),
    ...["c", "d", "e"].map((interruptId) => ({ interruptId, status: "cancelled" })),
  ]);
});

test("an interrupt about the agent's own call shows its arguments, and goes to whom the bot names", async () => {
  const first = [toolCall("wipe", { disk: "sda" }, "c1"), interrupting(confirm("a", { toolCallId: "c1" }))];
  const { chat, agent } = await interrupted(first, ["Wiped.", "Hi."], { whoAnswers: () => ({ approvers: [ben] }) });
  expect(chat.lastCard.text).toMatch(/Allow wipe\?.*disk\n"sda"/s);
  await chat.lastCard.click("Approve", { as: ana });
  expect(agent.runs).toHaveLength(1);
  await chat.lastCard.click("Approve", { as: ben });
  expect([agent.runs.length, agent.toolResults]).toEqual([2, []]);

  await chat.say("hello");
  expect(agent.toolResults).toEqual(['{"approved":true}']);
});

test("a form is built from the schema, and an answer that does not fit it is asked for again", async () => {
  const responseSchema = {
    type: "object",
    $defs: { Size: { enum: [1, 2] } },
    properties: {
      code: { type: "string", pattern: "^[A-Z]+$" },
      count: { type: "integer", minimum: 1 },
      size: { $ref: "#/$defs/Size" },
      tags: { type: "array", items: { enum: ["a,b", "c"] } },
      urgent: { type: "boolean" },
      on: { anyOf: [{ type: "string", format: "date" }, { type: "null" }] },
      extra: { type: "object" },
    },
    required: ["code", "count", "urgent"],
  };
  const { chat, agent } = await interrupted(interrupting({ id: "f", reason: "input_required", responseSchema }));
  const fields = { code: "AB", count: 3, size: "1", tags: ["0"], on: "2027-03-01", extra: '{"k":1}' };
  await chat.lastCard.click("Submit", { fields: { ...fields, code: "ab" } });
  expect([agent.runs.length, chat.lastCard.text]).toEqual([1, expect.stringMatching(/not sent.*code/s)]);
  await chat.lastCard.click("Submit", { fields });

  const payload = { code: "AB", count: 3, size: 2, tags: ["a,b"], urgent: false, on: "2027-03-01", extra: { k: 1 } };
  expect(agent.runs[1].resume).toEqual([resolved("f", payload)]);
});

test.each([
  [{ type: "boolean" }, "Reject", {}, { status: "resolved", payload: false }],
  [undefined, "Submit", { answer: "Blue" }, { status: "resolved", payload: "Blue" }],
  [undefined, "Decline", {}, { status: "cancelled" }],
])("with the schema %j, %s resumes the agent", async (responseSchema, button, fields, entry) => {
  const { chat, agent } = await interrupted(interrupting({ id: "i", reason: "input_required", responseSchema }));
  await chat.lastCard.click(button, { fields });

  expect(agent.runs[1].resume).toEqual([{ interruptId: "i", ...entry }]);
});

const legacy = (value) => ({ type: "CUSTOM", name: "on_interrupt", value });

test.each([
  ["Delete it?", /Delete it\?/],
  ['{"message":"Delete it?","table":"users"}', /Delete it\?\ntable\n"users"/],
])("the legacy event %s is answered through forwardedProps", async (value, shown) => {
  const { chat, agent } = await interrupted(legacy(value));
  expect(chat.lastCard.text).toMatch(shown);
  await chat.lastCard.click("Approve");

  expect([agent.runs[1].resume, agent.runs[1].forwardedProps]).toEqual([
    undefined,
    { command: { resume: { approved: true } } },
  ]);
});

test("with both forms in one run, there is one card and a resume", async () => {
  const { chat, agent } = await interrupted([legacy("Go?"), interrupting(confirm("a"))]);
  expect(chat.messages).toHaveLength(1);
  await chat.lastCard.click("Approve");

  expect([agent.runs[1].resume, agent.runs[1].forwardedProps]).toEqual([[resolved("a", { approved: true })], {}]);
});

test("a resume that a crash cut short is sent again only when someone says so", async () => {
  const { reached, pass } = gate();
  const { teams, chat, agent } = await interrupted(interrupting(confirm("a")), [pass, "Done."]);
  await teams.post(chat.activity(chat.lastCard.clickOn("Approve")));
  await reached;
  await teams.crash();
  expect(agent.runs).toHaveLength(2);
  await chat.lastCard.click("Send it again");

  expect([agent.runs[2].resume, chat.lastMessage.text]).toEqual([agent.runs[1].resume, "Done."]);
});

test("after an interrupt is abandoned, the history goes on in a thread that is not blocked", async () => {
  const rest = [{ type: "RUN_ERROR", message: "down" }, "Hello."];
  const { chat, agent } = await interrupted(interrupting(confirm("a")), rest, { allowFailures: true });
  await chat.lastCard.click("Approve");
  await chat.lastCard.click("Give up");
  await chat.say("hello");

  expect(agent.runs[2].threadId).not.toBe(agent.runs[0].threadId);
  expect([agent.runs[2].resume, agent.runs[2].messages.length]).toEqual([undefined, 2]);
});

test("a list starts with its default, and options that are not text can be told apart", async () => {
  const items = { enum: [{ cpu: 1 }, "", "b"] };
  const responseSchema = { type: "array", items, default: ["b"] };
  const { chat, agent } = await interrupted(interrupting({ id: "f", reason: "input_required", responseSchema }));
  const choices = chat.lastCard.card?.body.find(({ id }) => id === "answer").choices;
  expect(choices.map(({ title }) => title)).toEqual(['{"cpu":1}', '""', "b"]);

  await chat.lastCard.click("Submit");
  expect(agent.runs[1].resume).toEqual([resolved("f", ["b"])]);
});

const down = { type: "RUN_ERROR", message: "down" };
const wipe = () => [toolCall("wipe", { disk: "sda" }, "c1"), interrupting(confirm("a", { toolCallId: "c1" }))];

test("when the agent fails after its own approved tool, the result is told, and nothing is sent again", async () => {
  const result = { type: "TOOL_CALL_RESULT", messageId: "r", toolCallId: "c1", content: "Wiped sda." };
  const { chat, agent } = await interrupted(wipe(), [[result, down], "Yes."], { allowFailures: true });
  await chat.lastCard.click("Approve");
  expect([chat.lastMessage.text, chat.lastMessage.buttons]).toEqual([
    expect.stringMatching(/^wipe ran, and returned: “Wiped sda\./),
    [],
  ]);

  await chat.say("did it work?");
  expect(agent.toolResults).toEqual(["Wiped sda."]);
});

test("a refusal that the agent fails on is not worth a question", async () => {
  const { chat } = await interrupted(wipe(), [down, "Hi."], { allowFailures: true });
  await chat.lastCard.click("Reject");
  await chat.say("hello");

  expect(chat.texts.slice(1)).toEqual([expect.stringContaining("could not finish"), "Hi."]);
});

describe("onInterrupt", () => {
  const onInterrupt: AgentOptions["onInterrupt"] = ({ call, value, requester }) =>
    call?.name === "wipe" || value
      ? {
          card: [
            <Text>{`${requester.name} wants ${JSON.stringify(call?.args ?? value)}`}</Text>,
            <Input name="when" label="When" />,
            <Button value="soft">Softly</Button>,
            <Button value="never" rejects>
              Never
            </Button>,
          ],
          resume: ({ value, fields, by }) => ({ how: value, when: fields.when, by: by.name }),
          refusal: { how: "never" },
          problemWith: (value) => (JSON.stringify(value).includes("yesterday") ? "That is past." : undefined),
        }
      : undefined;

  test("draws the card and chooses the value, across a crash, and leaves other interrupts alone", async () => {
    const [call, { outcome }] = wipe() as Wire[];
    const first = [call, interrupting(...outcome.interrupts, confirm("b"))];
    const { chat, agent, teams } = await interrupted(first, ["Done."], { onInterrupt });
    const [own, usual] = chat.messages;
    expect([own.text, own.buttons]).toEqual([expect.stringContaining('Ana wants {"disk":"sda"}'), ["Softly", "Never"]]);
    await usual.click("Approve");
    await teams.crash();
    await own.click("Softly", { fields: { when: "yesterday" } });
    expect(chat.lastCard.text).toContain("That is past.");
    await chat.lastCard.click("Softly", { fields: { when: "now" } });

    expect(agent.runs[1].resume).toEqual([
      resolved("a", { how: "soft", when: "now", by: "Ana" }),
      resolved("b", { approved: true }),
    ]);
  });

  test("gets a graph's value, and its refusal goes back when nobody answers", async () => {
    const { chat, agent, teams } = await interrupted(legacy('["x"]'), ["Done."], { onInterrupt });
    expect(chat.lastCard.text).toContain('Ana wants ["x"]');
    await teams.advance("2d");

    expect(agent.runs[1].forwardedProps).toEqual({ command: { resume: { how: "never" } } });
  });

  test.each([
    ["Softly", 1],
    ["Never", 2],
  ])("under a rule that has changed, %s leaves the agent with %i runs", async (button, runs) => {
    let approver = ana;
    const whoAnswers = () => ({ approvers: [approver] });
    const { chat, agent } = await interrupted(wipe(), ["Done."], { onInterrupt, whoAnswers });
    approver = ben;
    await chat.lastCard.click(button);

    expect(agent.runs).toHaveLength(runs);
  });

  const card = <Button value="yes">Yes</Button>;
  test.each([
    ["throws", () => JSON.parse("{")],
    ["is async", async () => ({ card, resume: () => true })],
    ["has no button", () => ({ card: <Text>Well?</Text>, resume: () => true })],
    ["throws on the answer", () => ({ card, resume: () => JSON.parse("{") })],
    ["is async on the answer", () => ({ card, resume: async () => true })],
  ])("a hook that %s approves nothing, and the chat is told", async (_, onInterrupt) => {
    const { chat, agent } = await interrupted(wipe(), ["Done."], { onInterrupt, allowFailures: true });
    if (chat.messages[0].buttons.length > 0) await chat.lastCard.click("Yes");

    expect(agent.runs[1].resume).toEqual([resolved("a", false)]);
    expect(chat.texts).toContainEqual(expect.stringMatching(/^I could not.*Reference/));
  });
});
