import { expect, test } from "vitest";
import { ana, ask } from "../../../test/support/teams.tsx";

const team = { id: "19:general@thread.tacv2" };
const membersRemoved = [{ id: "28:test-bot" }];

test.each([
  { type: "conversationUpdate", membersRemoved, channelData: { team, eventType: "channelMemberRemoved" } },
  { type: "installationUpdate", action: "remove", channelData: { team, channel: { type: "private" } } },
])("leaving one channel by $type cancels only its requests, and leaving the team cancels the rest", async (removal) => {
  const { teams, answers } = await ask();
  const at = (id: string) => teams.chat(id, "channel", [ana]);
  const [shared, other] = [at("19:shared@thread.tacv2;messageid=1"), at("19:ops@thread.tacv2;messageid=1")];
  for (const chat of [shared, other]) await chat.send({ text: "go", channelData: { team } });

  await at("19:shared@thread.tacv2").send(removal);
  expect([shared.lastCard.buttons, other.lastCard.buttons]).toEqual([[], ["Approve", "Reject"]]);
  await at(team.id).send({ type: "conversationUpdate", membersRemoved, channelData: { team } });

  expect(answers).toMatchObject([{ status: "cancelled" }, { status: "cancelled" }]);
});

test("a click from a thread of a personal chat counts, and one from another chat's does not", async () => {
  const { teams, answers } = await ask();
  const chat = teams.personalChat(ana);
  await chat.say("go");
  const clickFrom = (id: string, title: string) =>
    teams.chat(`${id};messageid=7`, "personal", [ana]).send({
      ...chat.lastCard.clickOn(title),
      conversation: { ...chat.activity({}).conversation, id: `${id};messageid=7` },
    });

  await clickFrom("a:other", "Reject");
  await clickFrom(chat.id, "Approve");

  expect(answers).toMatchObject([{ value: "yes" }]);
});
