import type { Message } from "@ag-ui/core";
import { expect, test } from "vitest";
import { toolCall } from "#kit/testing";
import { ana, ben, cy, gate, operator } from "../../../test/support/teams.tsx";
import * as runs from "../store/runs.ts";
import { begin, never, setUp, until } from "./test-support.ts";
import { recentTurns } from "./transcript.ts";

const pay = () => toolCall("pay", { to: "Dee" });
const CANCEL = "Cancel the question";

test("a message sent while a question is open is kept, not taken as an answer, and answered afterwards", async () => {
  const { teams, agent, ran } = await setUp([pay(), "Paid.", "You are welcome."]);
  const chat = teams.personalChat(ana);
  await chat.say("pay");
  const question = chat.lastCard;
  await chat.say("Approve");
  expect([ran, agent.runs.length, chat.lastMessage.buttons]).toEqual([[], 1, [CANCEL]]);

  await teams.crash();
  await question.click("Approve");
  expect(chat.texts.slice(2)).toEqual(["Paid.", "You are welcome."]);
  expect(agent.runs[2].messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "assistant", "user"]);
});

test("a message that came before the question opened gets the same offer, once", async () => {
  const { reached, pass, open } = gate();
  const { teams } = await setUp([[pass, pay(), pay()]]);
  const chat = teams.personalChat(ana);
  await begin(chat, "pay");
  await reached;
  await begin(chat, "and another thing");
  await until(
    async () => (await teams.app.runtime.kernel.db.transaction((tx) => runs.page(tx, { after: "" }))).length === 2,
  );
  open();
  await teams.settle();

  expect(chat.messages.map(({ buttons }) => buttons[0])).toEqual(["Approve", "Approve", CANCEL]);
});

test.each([
  ["the requester", ana],
  ["an approver", ben],
])("in a group, a bystander cannot cancel a question, and %s can", async (_, as) => {
  const { teams, agent, ran } = await setUp([pay(), "Cancelled.", "Hi, Cy."], {
    tool: { approval: { approvers: [ben] } },
  });
  const chat = teams.groupChat(ana, ben, cy);
  await chat.say("pay");
  await chat.say("hello", { as: cy });
  const offer = chat.lastCard;
  await offer.click(CANCEL, { as: cy });
  expect([agent.runs.length, chat.lastMessage.text]).toEqual([1, expect.stringMatching(/^Cy: only/)]);

  await offer.click(CANCEL, { as });
  expect([ran, chat.lastMessage.text, offer.buttons]).toEqual([[], "Hi, Cy.", []]);
  expect(agent.toolResults[0]).toContain(`cancelled by ${as.name}`);
  expect(agent.runs[2].messages.at(-1).content).toBe("Cy: hello");
});

test("an old cancel button leaves a later question alone", async () => {
  const { teams, ran } = await setUp([pay(), pay(), "Paid twice.", "Hello."]);
  const chat = teams.personalChat(ana);
  await chat.say("pay");
  await chat.say("hello");
  const [first, offer] = chat.messages;
  await first.click("Approve");
  await offer.click(CANCEL);
  await chat.messages[2].click("Approve");

  expect(ran).toHaveLength(2);
});

test("a reset waits for someone else's question, and cancels the sender's own", async () => {
  const { teams, agent, ran } = await setUp([pay(), "Who are you?"]);
  const chat = teams.groupChat(ana, ben);
  await chat.say("pay");
  const question = chat.lastCard;
  await chat.say("reset", { as: ben });
  expect([question.buttons, chat.lastMessage.text]).toEqual([
    ["Approve", "Reject"],
    expect.stringContaining("I will reset the agent once"),
  ]);

  await chat.say("reset", { as: ana });
  await chat.say("hello");
  expect([ran, question.buttons]).toEqual([[], []]);
  expect(chat.texts).toContain("The agent has forgotten this conversation, as Ben asked.");
  expect(agent.runs[1].messages).toHaveLength(1);
  expect(agent.runs[1].threadId).not.toBe(agent.runs[0].threadId);
});

test("behind a hung agent, a message is acknowledged, and a reset ends the turn and the sender's own messages", async () => {
  const { teams, agent, untilSent } = await setUp([["Well", never], "Hi, Ben."], {
    env: { AGENT_TIMEOUT_SECONDS: "300" },
  });
  const chat = teams.groupChat(ana, ben);
  const kept = () => chat.texts.filter((text) => text.includes("kept your message"));
  await begin(chat, "think");
  await untilSent(1)();
  await begin(chat, "hello?");
  await until(() => kept().length === 1);
  await begin(chat, "hi", { from: ben });
  await until(() => kept().length === 2);
  await chat.say("reset");

  expect(chat.texts).toEqual([
    "Well",
    "The agent has forgotten this conversation, as Ana asked. It will not answer your waiting message.",
    "Hi, Ben.",
  ]);
  expect(agent.runs.map(({ messages }) => messages.map(({ content }) => content))).toEqual([
    ["Ana: think"],
    ["Ben: hi"],
  ]);
});

test("a reset lets an approved tool run to its end, and says how it ended", async () => {
  const { reached, pass, open } = gate();
  const run = () => pass().then(() => "Paid in full.");
  const { teams, agent } = await setUp([pay()], { tool: { run } });
  const chat = teams.groupChat(ana, ben);
  await chat.say("pay");
  await teams.post(chat.activity(chat.lastCard.clickOn("Approve")));
  await reached;
  await begin(chat, "reset", { from: ben });
  await until(() => chat.texts.some((text) => text.includes("as Ben asked")));
  open();
  await teams.settle();

  expect([agent.runs.length, chat.lastMessage.text]).toEqual([
    1,
    expect.stringMatching(/pay .*Dee.* ran, and returned: “Paid in full/),
  ]);
});

test("a turn that was reset asks nobody anything more", async () => {
  const { reached, pass, open } = gate();
  const tool = { run: pass, approval: ({ to }) => (to === "Dee" ? "always" : "never") };
  const { teams } = await setUp([[toolCall("pay", { to: "Eve" }), pay()]], { tool });
  const chat = teams.groupChat(ana, ben);
  await begin(chat, "pay");
  await reached;
  await begin(chat, "reset");
  await until(() => chat.texts.length > 0);
  open();
  await teams.settle();

  expect(chat.messages.flatMap(({ buttons }) => buttons)).toEqual([]);
});

test.each([
  ["approved", ({ question }) => question.click("Approve")],
  ["expired", ({ teams }) => teams.advance("8d")],
  ["cancelled from another card", ({ chat }) => chat.lastCard.click(CANCEL)],
  ["reset", ({ chat }) => chat.say("reset")],
])("once the question is %s, no card offers to cancel it", async (_, end) => {
  const { teams } = await setUp([pay(), "One.", "Two.", "Three."]);
  const chat = teams.personalChat(ana);
  await chat.say("pay");
  const question = chat.lastCard;
  for (const text of ["hello", "anyone?"]) await chat.say(text);
  expect(chat.messages.map(({ buttons }) => buttons[0])).toEqual(["Approve", CANCEL, CANCEL]);
  await teams.restart();
  await end({ teams, chat, question });

  expect(chat.messages.flatMap(({ buttons }) => buttons)).toEqual([]);
  expect(chat.texts.join()).not.toContain("kept your message");
});

test("when the agent fails after its tools, the chat is told what ran and how it ended", async () => {
  const script = [["Dee", "Eve"].map((to) => toolCall("pay", { to })), { type: "RUN_ERROR", message: "down" }];
  const { teams } = await setUp(script, { allowFailures: true });
  const chat = teams.personalChat(ana);
  await chat.say("pay");
  const [dee, eve] = chat.messages;
  await dee.click("Approve");
  await teams.restart();
  await eve.click("Reject");

  expect(chat.lastMessage.text.split("\n\n")).toEqual([
    'pay {"to":"Dee","amount":5} ran, and returned: “Payment 1 made.”',
    'pay {"to":"Eve","amount":5} was not approved, and did not run.',
    expect.stringMatching(/^The agent could not finish its answer. Reference/),
  ]);
});

test("after a remote agent's model has run out of room, the next message goes with less, on a new thread", async () => {
  const error = { type: "RUN_ERROR", message: "This model's maximum context length is 8192 tokens." };
  const { teams, agent } = await setUp(["A", "B", "C", error, "E"]);
  for (const text of "abcde") await teams.personalChat(ana).say(text);

  expect(agent.runs[4].messages.map(({ content }) => content)).toEqual(["c", "C", "e"]);
  expect(agent.runs[4].threadId).not.toBe(agent.runs[0].threadId);
});

test("the twenty-first waiting message is refused, and says so", async () => {
  const { teams } = await setUp([pay()]);
  const chat = teams.personalChat(ana);
  for (let count = 0; count < 22; count++) await chat.say("pay");

  expect(chat.texts.filter((text) => text.includes("kept your message"))).toHaveLength(20);
  expect(chat.lastMessage.text).toContain("send that one again");
});

test("history and state survive a restart, stay in their conversation and are not copied into runs", async () => {
  const { teams, agent } = await setUp([[{ type: "STATE_SNAPSHOT", snapshot: { n: 1 } }, "A long answer."], "B", "C"]);
  await teams.personalChat(ana).say("one");
  await teams.restart();
  await teams.personalChat(ben).say("two");
  await teams.personalChat(ana).say("three");

  expect(agent.runs.map(({ state, messages }) => [state, messages.length])).toEqual([
    [{}, 1],
    [{}, 1],
    [{ n: 1 }, 3],
  ]);
  expect(agent.runs[2].threadId).toBe(agent.runs[0].threadId);
  const kept = await teams.app.runtime.kernel.db.transaction(async (tx) => {
    const all = await runs.page(tx, { after: "" });
    const journals: unknown[] = [];
    for (const { id } of all) journals.push(await runs.readJournal(tx, { id }));
    return JSON.stringify([all, journals]);
  });
  expect(kept).toContain("three");
  expect(kept).not.toContain("A long answer.");
});

test.each([1, 5000])("history is bounded by whole turns, with results of %i characters", (length) => {
  const turn = (n) => [
    { id: `u${n}`, role: "user", content: "go" },
    { id: `a${n}`, role: "assistant", toolCalls: [{ id: `c${n}` }] },
    { id: `t${n}`, role: "tool", toolCallId: `c${n}`, content: "x".repeat(length) },
  ];
  const all = Array.from({ length: 60 }, (_, n) =>
    turn(n).map((one) => ({ content: "y".repeat(length), ...one })),
  ).flat();
  const kept = recentTurns(all as Message[]);

  expect(kept).toEqual(all.slice(length === 1 ? -99 : -57));
});

test("erasing a speaker removes a shared chat's history", async () => {
  const { teams, agent } = await setUp(["A", "B", "C"]);
  const chat = teams.groupChat(ana, ben);
  await chat.say("my secret", { as: ben });
  await chat.say("hello");
  expect((await operator(teams, "erase", ben.id)).code).toBe(0);
  await chat.say("again");

  expect(agent.runs[2].messages).toHaveLength(1);
});

test("files reach the agent for the whole turn, and only their text is kept", async () => {
  const { teams, agent } = await setUp([pay(), "Paid.", "Yes."]);
  const chat = teams.personalChat(ana);
  const png = Buffer.from([0x89, 0x50, 0x4e, 0x47]);
  const files = [
    { name: "bill.csv", bytes: Buffer.from("\ufeffto,sum\r\nDée,5") },
    { name: "image", bytes: png, contentType: "image/png" },
  ];
  await chat.say("pay this", { files });
  await teams.restart();
  await chat.lastCard.click("Approve");
  await chat.say("done?");

  for (const { messages } of agent.runs.slice(0, 2)) {
    expect(messages[0].content).toMatchObject([
      { text: "pay this" },
      { text: 'Attached file "bill.csv":\nto,sum\r\nDée,5' },
      { type: "text" },
      { type: "image", source: { type: "data", value: png.toString("base64"), mimeType: "image/png" } },
    ]);
  }
  expect(agent.runs[2].messages[0].content).toMatch(/^pay this.*Dée,5/s);
  const pending = { sql: "select id from pending" };
  expect(await teams.app.runtime.kernel.db.transaction((tx) => tx.rows(pending, []))).toEqual([]);
});

test("where there are no cards, a tool is approved by text", async () => {
  const { teams, ran } = await setUp([pay(), "Paid.", "Hello."]);
  const chat = teams.chat("sms-1", "personal", [ana], "sms");
  await chat.say("pay");
  const [answer] = /Approve [0-9A-F]{6}/.exec(chat.lastMessage.text) ?? [""];
  await chat.say("hello");
  await chat.say(answer);

  expect([ran.length, chat.texts.slice(-2)]).toEqual([1, ["Paid.", "Hello."]]);
});
