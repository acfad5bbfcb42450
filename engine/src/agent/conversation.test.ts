import type { Message } from "@ag-ui/core";
import { expect, test } from "vitest";
import { toolCall } from "#kit/testing";
import { ana, ben, cy, gate, operator } from "../../../test/support/teams.tsx";
import * as runs from "../store/runs.ts";
import { begin, setUp, until } from "./test-support.ts";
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
  const { teams, agent, ran } = await setUp([pay(), "Cancelled.", "Who are you?"]);
  const chat = teams.groupChat(ana, ben);
  await chat.say("pay");
  const question = chat.lastCard;
  await chat.say("reset", { as: ben });
  expect(question.buttons).toEqual(["Approve", "Reject"]);

  await chat.say("reset", { as: ana });
  await chat.say("hello");
  expect([ran, question.buttons]).toEqual([[], []]);
  expect(chat.texts).toContain("The agent has forgotten this conversation, as Ben asked.");
  expect(agent.runs[2].messages).toHaveLength(1);
  expect(agent.runs[2].threadId).not.toBe(agent.runs[0].threadId);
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
  const pending = { name: "pending", sql: "select id from pending" };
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
