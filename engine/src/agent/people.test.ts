import { expect, test } from "vitest";
import { toolCall } from "#kit/testing";
import { ana, ben, cy } from "../../../test/support/teams.tsx";
import { agentBot, interrupting, payTool, setUp } from "./test-support.ts";

const pay = toolCall("pay", { to: "Zoe" });
const finance = { group: "finance", name: "Finance" };

test("a tool asks a manager in their own chat, escalates, and runs on the later approver's word", async () => {
  const approval = { approvers: [{ managerOf: ana }], escalate: [{ after: "1h", add: [finance] }] };
  const { teams, ran } = await setUp([pay, "Done."], { tool: { approval } });
  teams.directory.managers.set(ana, ben);
  teams.directory.groups.set("finance", [cy]);
  const [anas, bens, cys] = [teams.personalChat(ana), teams.personalChat(ben), teams.personalChat(cy)];

  await anas.say("pay");
  expect(anas.texts.join()).toContain("to Ben, who can answer");
  await teams.advance("1h");
  await cys.lastCard.click("Approve");

  expect([ran.length, bens.lastCard.buttons]).toEqual([1, []]);
});

test("a call is asked for again if its rule now names another group", async () => {
  const { teams } = await setUp([pay, "Done."], { tool: { approval: { approvers: [finance] } } });
  teams.directory.groups.set("finance", [ben]).set("audit", [cy]);
  const chat = teams.groupChat(ana, ben, cy);
  await chat.say("pay");
  const { tool, ran } = payTool({ approval: { approvers: [{ group: "audit" }] } });
  await teams.restart(agentBot({ tools: [tool] }));

  await chat.lastCard.click("Approve", { as: ben });
  expect(ran).toEqual([]);
  await chat.lastCard.click("Approve", { as: cy });

  expect(ran).toHaveLength(1);
});

test("an interrupt takes the same rules", async () => {
  const { teams } = await setUp([interrupting({ id: "i", reason: "confirmation", message: "Drop it?" }), "Done."], {
    whoAnswers: () => ({ approvers: [finance], excludeRequester: true, askIn: "each" }),
  });
  teams.directory.groups.set("finance", [ana, ben]);
  const chat = teams.groupChat(ana, ben);

  await chat.say("go");
  const { lastCard } = teams.personalChat(ben);
  await lastCard.click(lastCard.buttons[0] ?? "");

  expect([teams.personalChat(ana).messages, chat.lastMessage.text]).toEqual([[], "Done."]);
});
