import { expect, test } from "vitest";
import { startTeams, user } from "#kit/testing";
import { bot } from "../src/bot.tsx";

const ana = user("Ana");
const ben = user("Ben");

test("an approval survives a restart, and the card shows who decided", async () => {
  const teams = await startTeams(bot);
  const chat = teams.personalChat(ana);

  await chat.say("approve deploy 7");
  await teams.restart();
  await chat.lastCard.click("Approve", { fields: { comment: "Ship it" } });

  expect(chat.lastCard.text).toContain("Ana chose “Approve”");
  expect(chat.lastCard.text).toContain("Ship it");
  expect(chat.lastCard.buttons).toEqual([]);
  expect(chat.lastMessage.text).toBe("Approved: deploy 7");
});

test("only the person mentioned can decide", async () => {
  const teams = await startTeams(bot);
  const chat = teams.groupChat(ana, ben);
  await chat.say("approve deploy 7", { mention: [ben] });

  await chat.lastCard.click("Approve", { as: ana });
  expect(chat.lastMessage.text).toContain("open only to Ben");

  await chat.lastCard.click("Reject", { as: ben });
  expect(chat.lastMessage.text).toBe("Rejected: deploy 7");
});

test("a request that nobody answers expires", async () => {
  const teams = await startTeams(bot);
  const chat = teams.personalChat(ana);
  await chat.say("approve deploy 7");

  await teams.advance("7d");

  expect(chat.lastCard.text).toContain("expired");
  expect(chat.texts).not.toContain("Approved: deploy 7");
});

test("a pipeline asks someone in their own chat, and learns the decision", async () => {
  const token = "t".repeat(32);
  const teams = await startTeams(bot, { env: { CALLER_CI_TOKEN: token, CALLER_CI_FLOWS: "ask" } });
  await teams.groupChat(ana, ben).install();
  const chat = teams.personalChat(ben);
  const url = `${teams.app.url}/api/flows/ask/runs/build-7`;
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const input = { title: "Deploy 7", approvers: ["ben@example.com"] };

  await fetch(url, { method: "PUT", headers, body: JSON.stringify({ input }) });
  await teams.settle();
  await chat.lastCard.click("Approve");

  expect(await (await fetch(url, { headers })).json()).toMatchObject({ result: { approved: true } });
});
