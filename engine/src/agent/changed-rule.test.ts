import { expect, test } from "vitest";
import { toolCall } from "#kit/testing";
import { ana, ben, gate } from "../../../test/support/teams.tsx";
import { agentBot, begin, interrupting, payTool, setUp } from "./test-support.ts";

const pay = (to = "Zoe") => toolCall("pay", { to });
const CHANGED = /rule for who must approve this has changed/;

async function redeployed(before, after, options = {}) {
  const { teams, agent } = await setUp([pay(), "Done."], { tool: { approval: before }, ...options });
  const chat = teams.groupChat(ana, ben);
  await chat.say("pay");
  const { tool, ran } = payTool({ approval: after });
  await teams.restart(agentBot({ tools: [tool] }));
  await chat.lastCard.click("Approve", { as: ana });
  return { teams, agent, chat, ran };
}

test.each([
  ["names someone else", { approvers: [ben] }, [ben]],
  ["leaves out the requester", { approvers: "anyone-but-requester" }, [ben]],
  ["needs two", { approvers: [ana, ben], needed: 2 }, [ana, ben]],
])("a call is asked for again if its rule now %s", async (_, rule, voters) => {
  const { teams, agent, chat, ran } = await redeployed("always", rule);
  expect([ran, chat.lastCard.text]).toEqual([[], expect.stringMatching(CHANGED)]);
  await teams.crash();
  for (const as of voters) await chat.lastCard.click("Approve", { as });

  expect([ran.length, agent.toolResults]).toEqual([1, ["Payment 1 made."]]);
});

test.each([["never"], [{ approvers: [ben, ana] }], [{ approvers: "anyone" }]])(
  "votes that meet the new rule %j are enough",
  async (rule) => expect((await redeployed("always", rule)).ran).toHaveLength(1),
);

test("anyone in one chat is not anyone in another", async () => {
  const { ran } = await redeployed(
    { approvers: "anyone" },
    { approvers: "anyone", askIn: ben },
    { allowFailures: true },
  );
  expect(ran).toEqual([]);
});

test("a rule that can no longer be worked out runs nothing, and the approver is told", async () => {
  const { agent, chat, ran } = await redeployed("always", () => undefined, { allowFailures: true });

  expect([ran, agent.toolResults]).toEqual([[], [expect.stringMatching(/^Not run/)]]);
  expect(chat.messages.at(-2)?.text).toMatch(/approved, but did not run/);
});

test("a rule that keeps changing ends in a refusal", async () => {
  let turn = 0;
  const approval = () => ({ approvers: [turn++ % 2 ? ben : ana] });
  const { teams, agent, ran } = await setUp([pay(), "Done."], { tool: { approval } });
  const chat = teams.groupChat(ana, ben);
  await chat.say("pay");
  for (const as of [ana, ben, ana, ben]) await chat.lastCard.click("Approve", { as });

  expect([ran, agent.toolResults]).toEqual([[], ["Not run. Its approval rule keeps changing."]]);
});

test("a call that needed no approval waits for one before it is tried again, and keeps its key", async () => {
  const { reached, pass } = gate();
  const keys: string[] = [];
  const run = (_, { idempotencyKey }) => (keys.push(idempotencyKey) === 1 ? pass() : "Paid.");
  let approval = "never";
  const { teams } = await setUp([pay(), "Done."], { tool: { approval: () => approval, idempotent: true, run } });
  const chat = teams.groupChat(ana, ben);
  await begin(chat, "pay");
  await reached;
  approval = "always";
  await teams.crash();
  expect([keys.length, chat.lastCard.text]).toEqual([1, expect.stringMatching(CHANGED)]);
  await chat.lastCard.click("Approve", { as: ana });

  expect(keys).toEqual([keys[0], keys[0]]);
});

test("an approval that waits for the other interrupts must meet whoAnswers when it is sent", async () => {
  const asked = ["a", "b"].map((id) => ({ id, reason: "confirmation", message: `Go on with ${id}?` }));
  const { teams, agent } = await setUp([interrupting(...asked), "Done."]);
  const chat = teams.groupChat(ana, ben);
  await chat.say("go");
  const [a, b] = chat.messages;
  await a.click("Approve", { as: ana });
  await teams.restart(agentBot({ whoAnswers: () => ({ approvers: [ben] }) }));
  await b.click("Reject", { as: ana });
  expect([agent.runs.length, chat.lastCard.text]).toEqual([1, expect.stringMatching(/has changed.*with a\?/s)]);
  await chat.lastCard.click("Approve", { as: ben });

  expect(agent.runs[1].threadId).toBe(agent.runs[0].threadId);
  expect(agent.runs[1].resume.map(({ payload }) => payload)).toEqual([{ approved: true }, false]);
});
