import { expect, test } from "vitest";
import * as z from "zod";
import { toolCall } from "#kit/testing";
import { ana, ben, cy, gate } from "../../../test/support/teams.tsx";
import * as requests from "../store/requests.ts";
import * as runs from "../store/runs.ts";
import { agentBot, never, payTool, setUp } from "./test-support.ts";

const pay = (args: object = { to: "Dee" }) => toolCall("pay", args);

test("the card shows the arguments literally, defaults and hidden characters included, and those run once", async () => {
  const to = '**Dee** [x](https://example.com)\u202e\n"amount": 1';
  const { teams, ran } = await setUp([pay({ to, extra: "dropped" }), "Paid."]);
  const chat = teams.personalChat(ana);

  await chat.say("pay");
  expect(chat.lastCard.text).toContain('to\n"**Dee** [x](https://example.com)\\u202e\\n\\"amount\\": 1"\namount\n5');
  expect(chat.lastCard.text).not.toContain("dropped");
  expect(ran).toEqual([]);
  await teams.crash();
  await Promise.all([chat.lastCard.click("Approve"), chat.lastCard.click("Approve")]);

  expect(ran).toEqual([{ to, amount: 5 }]);
  expect(chat.texts.slice(1)).toEqual(["Paid."]);
});

test("arguments too long for the card can be read in full before deciding", async () => {
  const to = `${"word ".repeat(8000)}END`;
  const { teams, ran } = await setUp([pay({ to }), "Paid."]);
  const chat = teams.personalChat(ana);
  await chat.say("pay");

  const dialog = await chat.lastCard.openDialog("Show all");
  while (dialog.buttons.includes("Next page")) await dialog.submit("Next page");
  expect(dialog.text).toContain('END"');
  await dialog.submit("Approve");
  expect(ran).toEqual([{ to, amount: 5 }]);
});

test("a rejection goes back to the agent with its comment", async () => {
  const { teams, agent, ran } = await setUp([pay(), "Understood."]);
  const chat = teams.personalChat(ana);
  await chat.say("pay");
  await chat.lastCard.click("Reject", { fields: { comment: "Wrong month" } });

  expect(ran).toEqual([]);
  expect(agent.toolResults).toEqual([
    expect.stringMatching(/^Not run.*Ana chose “Reject”.*\nAna commented: Wrong month$/),
  ]);
});

test("a question expires after a day in a shared chat, and nothing runs", async () => {
  const { teams, agent, ran } = await setUp([pay(), "It expired."]);
  await teams.groupChat(ana, ben).say("pay");
  await teams.advance("25h");

  expect(ran).toEqual([]);
  expect(agent.toolResults[0]).toContain("expired");
});

test("only the named approvers count, and as many as are needed", async () => {
  const { teams, ran } = await setUp([pay(), "Paid."], { tool: { approval: { approvers: [ben, cy], needed: 2 } } });
  const chat = teams.groupChat(ana, ben, cy);
  await chat.say("pay");
  for (const as of [ana, ben, ben]) await chat.lastCard.click("Approve", { as });
  expect(ran).toEqual([]);
  await chat.lastCard.click("Approve", { as: cy });
  expect(ran).toHaveLength(1);
});

test("from a personal chat, the one approver is asked in theirs", async () => {
  const { teams, ran } = await setUp([pay(), "Paid."], { tool: { approval: { approvers: [ben] } } });
  const [hers, his] = [teams.personalChat(ana), teams.personalChat(ben)];
  await hers.say("pay");
  await his.lastCard.click("Approve");

  expect(ran).toHaveLength(1);
  expect(hers.texts).toEqual([expect.stringContaining("to Ben, who can answer"), "Paid."]);
});

test.each([
  ["returns nothing", () => undefined],
  ["returns false", () => false],
  ["returns a bare list", () => [ben]],
  ["misspells approvers", () => ({ approver: [ben] })],
  ["finds no approvers", () => ({ approvers: undefined })],
  ["lists nobody", () => ({ approvers: [] })],
  ["throws", () => Promise.reject(new Error("secret"))],
])("nothing runs when the approval function %s", async (_, approval) => {
  const { teams, agent, ran } = await setUp([pay(), "Sorry."], { tool: { approval }, allowFailures: true });
  const chat = teams.groupChat(ana, ben);
  await chat.say("pay");

  expect([ran, chat.lastMessage.text]).toEqual([[], "Sorry."]);
  expect(agent.toolResults).toEqual([expect.stringMatching(/^Not run(?!.*secret)/)]);
});

test("parallel calls each get their own fate, and one run hears of all of them in order", async () => {
  const calls = [pay({ to: "A", amount: 500 }), pay({ to: "B" }), pay({ to: 7 }), toolCall("pay", "{oops")];
  const approval = ({ amount }) => (amount > 100 ? "always" : "never");
  const script = [[...calls, toolCall("steal"), pay({ to: "C", amount: 900 })], "Done."];
  const { teams, agent, ran } = await setUp(script, { tool: { approval } });
  const chat = teams.personalChat(ana);
  await chat.say("pay");
  const [first, second] = chat.messages;
  await second.click("Approve");
  expect([ran.map(({ to }) => to), agent.runs.length]).toEqual([["B", "C"], 1]);
  await first.click("Reject");

  const expected = [/not approved/, /Payment 1/, /not valid:.*to/s, /not valid JSON/, /no tool/, /Payment 2/];
  expect(agent.toolResults).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  expect(agent.runs[1].messages[1].toolCalls[3].function.arguments).toBe("{}");
});

test.each([
  ["throws", { run: () => Promise.reject(new Error("password=secret")) }],
  ["hangs", { run: never, timeout: "0.05s" }],
])("when an approved tool %s, the chat and the agent get a reference and not the error", async (_, tool) => {
  const { teams, agent } = await setUp([pay(), "All is well."], { tool, allowFailures: true });
  const chat = teams.personalChat(ana);
  await chat.say("pay");
  await chat.lastCard.click("Approve");

  const { run } = teams.logs.find(({ msg }) => msg === "tool failed") ?? {};
  expect(chat.texts[1]).toBe(`pay was approved, but did not finish. Reference: ${run.slice(-10)}`);
  expect(agent.toolResults[0]).toContain(run.slice(-10));
  expect(JSON.stringify([agent.runs, chat.texts])).not.toContain("secret");
});

test("a tool that a crash cut short is not run again", async () => {
  const { reached, pass } = gate();
  let starts = 0;
  const { teams, agent } = await setUp([pay(), "Check it."], { tool: { run: () => ++starts && pass() } });
  const chat = teams.personalChat(ana);
  await chat.say("pay");
  await teams.post(chat.activity(chat.lastCard.clickOn("Approve")));
  await reached;
  await teams.crash();

  expect(starts).toBe(1);
  expect(agent.toolResults[0]).toContain("may or may not");
});

test.each([
  ["has lost its gate", { approval: "never" }, 1],
  [
    "would add an argument",
    { parameters: z.object({ to: z.string(), amount: z.number(), fee: z.number().default(9) }) },
    0,
  ],
])("an open card still means what it shows after a deployment in which the tool %s", async (_, change, runs) => {
  const { teams } = await setUp([pay(), "Done."], { allowFailures: true });
  const chat = teams.personalChat(ana);
  await chat.say("pay");
  const { tool, ran } = payTool(change);
  await teams.restart(agentBot({ tools: [tool] }));
  expect(ran).toEqual([]);
  await chat.lastCard.click("Approve");

  expect([ran.length, chat.lastMessage.text]).toEqual([runs, "Done."]);
});

test("a runaway loop is stopped, and the next message finds a sound history", async () => {
  const script = [...Array.from({ length: 10 }, () => pay()), "Hello."];
  const { teams, agent, ran } = await setUp(script, { tool: { approval: "never" } });
  const chat = teams.personalChat(ana);
  await chat.say("pay");
  expect([ran.length, chat.lastMessage.text]).toEqual([9, expect.stringContaining("after 10 steps")]);

  await chat.say("hello");
  expect(agent.toolResults).toHaveLength(10);
});

test("a call that a snapshot brings back from an earlier turn does not run", async () => {
  const old = {
    id: "a",
    role: "assistant",
    toolCalls: [{ id: "c", type: "function", function: { name: "pay", arguments: '{"to":"X"}' } }],
  };
  const messages = [old, { id: "u", role: "user", content: "hi" }, { id: "b", role: "assistant", content: "Hello." }];
  const { teams, ran } = await setUp([{ type: "MESSAGES_SNAPSHOT", messages }], { tool: { approval: "never" } });
  const chat = teams.personalChat(ana);
  await chat.say("hi");

  expect([ran, chat.texts]).toEqual([[], ["Hello."]]);
});

test("a tool is refused when it is defined, if it could not be gated or shown", () => {
  expect(() => payTool({ approval: undefined })).toThrow('must be "never", "always"');
  expect(() => payTool({ name: "pay now" })).toThrow("letters, digits");
  expect(() => payTool({ parameters: z.object({ on: z.string().transform((text) => new Date(text)) }) })).toThrow(
    "plain JSON",
  );
  expect(() => agentBot({ tools: [payTool().tool, payTool().tool] })).toThrow("Two tools");
});

test("a card is about its tool and arguments, so a release may reword it", async () => {
  const { teams } = await setUp([toolCall("pay", { to: "Dee" })]);
  await teams.personalChat(ana).say("pay");
  const { db } = teams.app.runtime.kernel;
  const [{ spec }] = await db.read(async (tx) => requests.ofRun(tx, (await runs.page(tx, { after: "" }))[0]));

  expect(spec.about).toEqual({ tool: "pay", args: { to: "Dee", amount: 5 } });
});
