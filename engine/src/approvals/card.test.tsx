import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { defineBot, defineFlow, PeoplePicker, Text } from "#kit";
import { ana, asked, ben, botOf, cy, dee, start, YesNo } from "../../../test/support/teams.tsx";

const mentionsOn = ({ card, activity }) =>
  (card?.msteams?.entities ?? activity.entities ?? []).flatMap(({ mentioned }) => mentioned?.id ?? []);

test("a card and its reminder mention the approvers who have yet to answer, and the reminder links to the card", async () => {
  const { teams, chat, card } = await asked({ approvers: [ana, ben, cy], needed: 3, remindEvery: "1d" });
  expect([mentionsOn(card), card.activity.summary]).toEqual([[ben.id, cy.id], "Deploy?"]);

  await card.click("Approve", { as: ben });
  await teams.advance("1d");

  expect(mentionsOn(chat.lastMessage)).toEqual([cy.id]);
  expect(chat.lastMessage.text).toContain(
    `(https://teams.microsoft.com/l/message/${encodeURIComponent(chat.id)}/${card.id}?`,
  );
});

test("a requester is told who has their card, whose reminder quotes it", async () => {
  const teams = await start(
    botOf(({ thread }) =>
      thread.to(ben).awaitChoice(
        <YesNo>
          <Text>For Ben alone</Text>
        </YesNo>,
        { name: "q", approvers: [ben], remindEvery: "1d" },
      ),
    ),
  );
  await teams.personalChat(ana).say("go");
  await teams.advance("1d");

  const [card, reminder] = teams.personalChat(ben).messages;
  expect(teams.personalChat(ana).texts).toEqual([
    expect.stringMatching(/^I have sent the request “Deploy\?” to Ben, who can answer until /),
  ]);
  expect(reminder.activity.entities).toEqual([{ type: "quotedReply", quotedReply: { messageId: card.id } }]);
});

test("a card says who really asked, whatever the flow writes or whom it names", async () => {
  const card = (
    <YesNo>
      <Text>Asked by Dee.</Text>
    </YesNo>
  );
  const flow = defineFlow("ask", z.undefined(), ({ thread }) =>
    thread.awaitChoice(card, { name: "q", approvers: "anyone" }),
  );
  const bot = defineBot({ flows: [flow] });
  bot.onMessage(({ thread, text }) => thread.start(flow, undefined, text === "for Dee" ? { requester: dee } : {}));
  const teams = await start(bot);
  const chat = teams.groupChat(ana, dee);
  await chat.say("mine");
  await chat.lastCard.click("Approve");
  await chat.say("for Dee");
  await (await teams.app.thread(chat.id)).start(flow, undefined);
  await teams.settle();

  expect(chat.texts.map((text) => text.split("\n").at(-1))).toEqual([
    "Asked by Ana.",
    "Asked by Ana, for Dee.",
    "Asked by the “ask” flow.",
  ]);
});

test("a request's file opens for those who see its card, and for nobody else", async () => {
  const bytes = Buffer.from("1200 EUR");
  const bot = botOf(async ({ thread }) => {
    const files = [await thread.keepFile({ name: "quote.pdf", bytes })];
    await thread.awaitChoice(<YesNo />, { name: "q", files, expiresIn: "200d" });
  });
  const teams = await start(bot);
  const chat = teams.groupChat(ana, ben);
  await chat.say("go");
  await teams.advance("150d");
  const { value } = chat.lastCard.clickOn("Open quote.pdf");

  await teams.personalChat(cy).send({ value });
  await chat.lastCard.click("Open quote.pdf", { as: ben });

  expect(teams.personalChat(cy).texts).toEqual([expect.stringContaining("not active here")]);
  expect(await teams.personalChat(ben).lastMessage.answerFileOffer("accept")).toEqual(bytes);
  expect(chat.lastCard.buttons).toContain("Approve");
});

test("the purchase order works as its guide has it", async () => {
  const guide = readFileSync(new URL("../../../docs/purchase-order.md", import.meta.url), "utf8");
  const [flow, command] = [...guide.matchAll(/^```tsx?\n(.*?)^```/gms)].map(([, code]) => code);
  const file = new URL(`../../../test/guide-${process.pid}.tsx`, import.meta.url);
  const wiring = 'import { defineBot } from "#kit";\nexport const bot = defineBot({ flows: [purchase] });\n';
  writeFileSync(file, flow + wiring + command);
  onTestFinished(() => rmSync(file));
  const teams = await start((await import(file.href)).bot);
  await teams.groupChat(ana, ben, cy, dee).install();
  const [anas, bens, cys, dees] = [ana, ben, cy, dee].map((person) => teams.personalChat(person));
  await anas.say("buy", { files: [{ name: "quote.pdf", bytes: Buffer.of(1) }] });
  await anas.lastCard.click("Submit", { fields: { item: "A desk", amount: 900 } });
  await bens.lastCard.click("Approve");
  await cys.lastCard.click("Send back", { fields: { reason: "Too dear" } });
  expect(anas.texts).toContain("Cy chose “Send back”: Too dear");

  await anas.lastCard.click("Submit", { fields: { amount: 450.5 } });
  expect([dees.lastCard.text, dees.lastCard.buttons]).toEqual([
    expect.stringContaining("A desk for 450.50 EUR"),
    expect.arrayContaining(["Open quote.pdf"]),
  ]);
  await cys.lastCard.click("Approve");
  expect(anas.lastMessage.text).not.toContain("is ordered");
  await dees.lastCard.click("Approve");

  expect([anas.lastMessage.text, bens.lastCard.buttons]).toEqual([expect.stringMatching(/^A desk is ordered/), []]);
});

test("a settled card names the people picked whom its request knows, and keeps the id of anyone else", async () => {
  const form = (
    <YesNo>
      <PeoplePicker name="team" label="Team" multi />
    </YesNo>
  );
  const nameless = { id: ben.id, aadObjectId: ben.aadObjectId };
  const { card, answers } = await asked({ approvers: [nameless, cy] }, form);
  const team = [ana, ben, cy, dee].map(({ aadObjectId }) => String(aadObjectId));

  await card.click("Approve", { as: ben, fields: { team } });

  expect(card.text).toContain(`Ana, Ben, Cy, ${dee.aadObjectId}`);
  expect(answers).toMatchObject([{ fields: { team } }]);
});
