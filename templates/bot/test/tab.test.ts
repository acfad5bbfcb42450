import { approvalsTab } from "copilotkit-teams-engine/tab";
import { expect, test } from "vitest";
import { startTeams, type TestTeams, user } from "#kit/testing";
import { bot } from "../src/bot.tsx";

const [ana, ben] = [user("Ana"), user("Ben")];

/** Calls the tab's API as the page does when the bot has no credentials. */
async function callAs(teams: TestTeams, name: string, path: string, body?: object) {
  const people: { name: string }[] = await (await fetch(`${teams.app.url}/tab/api/people`)).json();
  const person = encodeURIComponent(JSON.stringify(people.find((one) => one.name === name)));
  const response = await fetch(`${teams.app.url}/tab/api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Local ${person}`, "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  await teams.settle();
  return response.json();
}

test("the page compiles", async () => {
  const teams = await startTeams(bot, { extensions: [approvalsTab()] });

  const response = await fetch(`${teams.app.url}/tab`);

  expect(await response.text()).toContain("<title>Approvals</title>");
});

test("an approver answers in the tab, and the card in the chat settles", async () => {
  const teams = await startTeams(bot, { extensions: [approvalsTab()] });
  const chat = teams.groupChat(ana, ben);
  await chat.say("approve deploy 7", { mention: [ben] });
  expect((await callAs(teams, "Ana", "requests?list=waiting")).requests).toEqual([]);

  const [{ id }] = (await callAs(teams, "Ben", "requests?list=waiting")).requests;
  const [approve] = (await callAs(teams, "Ben", `requests/${id}`)).buttons;
  await callAs(teams, "Ben", `requests/${id}/answer`, { key: approve.key, fields: [["comment", "Ship it"]] });

  expect(chat.lastCard.text).toContain("Ship it");
  expect(chat.lastCard.buttons).toEqual([]);
  expect(chat.lastMessage.text).toBe("Approved: deploy 7");
});
