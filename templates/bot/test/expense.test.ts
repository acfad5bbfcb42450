import { expect, test } from "vitest";
import { startTeams, user } from "#kit/testing";
import { bot } from "../src/bot.tsx";

const ana = user("Ana");
const manager = user("Ben");
const claim = { amount: 42.5, date: "2026-01-15", category: "Food, drink" };

async function askForForm() {
  const teams = await startTeams(bot);
  teams.directory.managers.set(ana, manager);
  const [chat, managerChat] = [teams.personalChat(ana), teams.personalChat(manager)];
  await chat.say("expense");
  return { teams, chat, managerChat };
}

test("a claim goes to the manager's own chat, and the claimant is told at each stage", async () => {
  const { chat, managerChat } = await askForForm();

  await chat.lastCard.click("Submit", { fields: claim });
  expect(chat.lastMessage.text).toMatch(/42.50 EUR.* to Ben, who can answer until/);
  expect(managerChat.lastCard.text).toContain("Food, drink");
  await managerChat.lastCard.click("Approve");

  expect(chat.lastMessage.text).toMatch(/^Ben approved your claim for 42.50 EUR. Reference: \w+$/);
});

test("a rejection needs a reason, which the claimant gets", async () => {
  const { chat, managerChat } = await askForForm();
  await chat.lastCard.click("Submit", { fields: claim });

  await managerChat.lastCard.click("Reject");
  await managerChat.lastCard.click("Reject", { fields: { reason: "No receipt" } });

  expect(chat.lastMessage.text).toBe("Ben rejected your claim for 42.50 EUR: No receipt");
});

test.each([
  [{ amount: -1 }, "Amount"],
  [{ amount: 42.505 }, "Amount"],
  [{ date: "2999-01-01" }, "Date"],
])("a form with %j stays open and says why", async (mistake, label) => {
  const { chat, managerChat } = await askForForm();

  await chat.lastCard.click("Submit", { fields: { ...claim, ...mistake } });

  expect(chat.lastMessage.text).toContain(label);
  expect(chat.lastCard.buttons).toEqual(["Submit", "Discard"]);
  expect(managerChat.messages).toEqual([]);
});

test("a silent manager is reminded, and silence is not approval", async () => {
  const { teams, chat, managerChat } = await askForForm();
  await chat.lastCard.click("Submit", { fields: claim });

  await teams.advance("2d");
  expect(managerChat.lastMessage.text).toContain("Reminder");

  await teams.advance("3d");
  expect(chat.lastMessage.text).toBe("Your claim for 42.50 EUR was not approved (expired).");
});
