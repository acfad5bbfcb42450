import { assert, expect, test } from "vitest";
import { Input, Markdown, Select, Text } from "#kit";
import { ana, ben, cy, operator } from "../../../test/support/teams.tsx";
import { askedInTab, mentioned, OTHER_TENANT, TEAMS_APP_ID } from "./test-support.tsx";

const listings = (teams) =>
  teams.app.runtime.kernel.db.transaction((tx) => tx.rows({ sql: "select * from listings" }, []));

test("an answer in the tab settles the card, reaches the flow, and is audited as from the tab", async () => {
  const children = [
    <Input name="value" label="Amount" type="number" max={10} required />,
    <Input name="__proto__" label="Urgent" type="toggle" />,
    <Select name="kinds" label="Kinds" multi options={["Food, drink", "Travel"]} />,
  ];
  const { teams, chat, id, answers } = await askedInTab({ approvers: [mentioned(ben)] }, { children });
  const tab = teams.tabOf(ben);
  const fields = { value: "7", ["__proto__"]: "true", kinds: ["Food, drink"] };

  expect((await tab.answer(id, "0", { value: "11" })).body.error).toContain("Amount must be 10 or less");
  expect((await tab.answer(id, "7", fields)).status).toBe(400);
  expect((await tab.call(`requests/${id}/answer`, { key: 0 })).body.error).toContain("Check key");
  expect([(await tab.answer(id, "0", fields)).status, (await tab.answer(id, "0", fields)).status]).toEqual([200, 200]);

  expect(answers).toMatchObject([{ value: "yes", by: ben, via: "tab", fields: { value: 7, kinds: ["Food, drink"] } }]);
  expect([chat.lastCard.buttons, chat.lastCard.text]).toEqual([[], expect.stringContaining("Ben chose “Approve”")]);
  expect((await operator(teams, "audit")).rows().at(-2)).toMatchObject({ event: "answered", detail: { via: "tab" } });
  expect([await tab.titles("waiting"), await tab.titles("history")]).toEqual([[], ["Deploy?"]]);
  expect((await teams.tabOf(ana).read(id)).body.history[1].entered).toEqual([
    { label: "Amount", text: "7" },
    { label: "Urgent", text: "Yes" },
    { label: "Kinds", text: "Food, drink" },
  ]);
});

test("a tab answer, a click and a cancellation that race give one outcome", async () => {
  const { teams, chat, answers } = await askedInTab({ approvers: [ben, cy] });
  for (let round = 1; round <= 10; round++) {
    const [{ id }] = (await teams.tabOf(ben).page("waiting")).requests;
    const card = chat.lastCard;
    const [answered, cancelled] = await Promise.all([
      teams.tabOf(ben).answer(id),
      round % 2 === 0 && teams.tabOf(ana).cancel(id),
      new Promise((resolve) => setTimeout(resolve, round * 2)).then(() => card.click("Reject", { as: cy })),
    ]);
    await teams.settle();

    expect(answers).toHaveLength(round);
    const ending = answers.at(-1);
    assert(ending && "by" in ending && ending.by);
    const { by } = ending;
    expect([answered.status === 200, cancelled && cancelled.status === 200]).toEqual([
      by.name === "Ben",
      by.name === "Ana",
    ]);
    expect(card.text).toMatch(new RegExp(`${by.name} chose|cancelled by ${by.name}`));
    await chat.say("Again?");
  }
});

test.each([[[ben, cy]], ["anyone-but-requester"]] as const)(
  "tab and card votes count towards one quorum of %j",
  async (approvers) => {
    const { teams, chat, id, answers } = await askedInTab({ approvers, needed: 2 });
    const tab = teams.tabOf(ben);

    await tab.answer(id);
    await chat.lastCard.click("Approve", { as: ben });
    expect([answers, await tab.titles("waiting"), await tab.titles("history")]).toEqual([[], [], ["Deploy?"]]);
    expect((await tab.read(id)).body).toMatchObject({ agreed: 1, buttons: [{ title: "Reject" }] });

    await chat.lastCard.click("Approve", { as: cy });
    expect(answers[0]).toMatchObject({ votes: [{ via: "tab" }, { via: "card" }] });
    for (const voter of [ben, cy]) expect(await teams.tabOf(voter).titles("history")).toEqual(["Deploy?"]);
  },
);

test("a requester cancels, and a late answer is told so", async () => {
  const { teams, chat, id, answers } = await askedInTab({ approvers: [ben] });

  expect([(await teams.tabOf(ana).cancel(id)).status, (await teams.tabOf(ana).cancel(id)).status]).toEqual([200, 200]);

  expect(answers).toMatchObject([{ status: "cancelled", by: ana }]);
  expect(chat.lastCard.text).toContain("cancelled by Ana");
  expect((await operator(teams, "audit")).rows().at(-2)).toMatchObject({ event: "cancelled", detail: { via: "tab" } });
  expect(await teams.tabOf(ben).answer(id)).toEqual({
    status: 409,
    body: { error: expect.stringContaining("cancelled") },
  });
});

test("card and tab link to each other, also after another process has redrawn the card", async () => {
  const { teams, chat, id } = await askedInTab();
  const linkOn = (card) =>
    new URL(/\[Open in Approvals\]\((.*)\)/.exec(card.text)?.[1] ?? assert.fail("The card has no link."));
  const link = linkOn(chat.lastCard);

  expect(link.pathname).toBe(`/l/entity/${TEAMS_APP_ID}/approvals`);
  expect(JSON.parse(link.searchParams.get("context") ?? "null")).toEqual({ subEntityId: id });
  const back = new URL((await teams.tabOf(ana).read(id)).body.chatLink);
  expect(decodeURIComponent(back.pathname)).toBe(`/l/message/${chat.id}/${chat.lastCard.id}`);

  await operator(teams, "cancel", (await operator(teams, "audit")).rows()[0].run);
  await teams.advance("1s");
  expect([chat.lastCard.buttons, linkOn(chat.lastCard)]).toEqual([[], link]);
  expect(await teams.tabOf(ana).titles("history")).toEqual(["Deploy?"]);
});

test("a published app is linked by its id in the catalogue, and a card in a channel by its thread", async () => {
  const { teams } = await askedInTab({}, { env: { TEAMS_APP_PUBLISHED_APP_ID: OTHER_TENANT } });
  const thread = teams.channelThread(ana);
  await thread.say("In a thread");
  const [{ id }] = (await teams.tabOf(ana).page("sent")).requests;

  expect(thread.lastCard.text).toContain(`/entity/${OTHER_TENANT}/approvals`);
  const link = new URL((await teams.tabOf(ana).read(id)).body.chatLink);
  expect(
    `${decodeURIComponent(link.pathname.split("/")[3])};messageid=${link.searchParams.get("parentMessageId")}`,
  ).toBe(thread.id);
});

test("a list shows a card's opening without the team's Markdown, and with what a user typed", async () => {
  const children = [
    <Markdown>
      To **Lisbon** {"&amp;"} back, by [policy](https://example.com): <Text>_as typed_</Text>
    </Markdown>,
    <Text>Further down</Text>,
  ];
  const { teams } = await askedInTab({}, { children });

  const [{ title, preview }] = (await teams.tabOf(ana).page("waiting")).requests;

  expect([title, preview.replaceAll("\u2060", "")]).toEqual(["Deploy?", "To Lisbon & back, by policy: _as typed_"]);
});

test("pages hold each request once, the first to expire first, across more conversations than fit on one", async () => {
  const { teams, chat } = await askedInTab({ approvers: "anyone" });
  const titles = Array.from({ length: 50 }, (_, index) => `Request ${index}`);
  for (const [index, title] of titles.entries()) await (index % 2 ? chat : teams.channelThread(ana, ben)).say(title);
  const tab = teams.tabOf(ben);
  for (let tries = 0; tries < 3; tries++) await tab.page("waiting");

  const pages = [await tab.page("waiting")];
  while (pages.at(-1).next) pages.push(await tab.page("waiting", { after: pages.at(-1).next }));

  expect(pages.map(({ requests }) => requests.length)).toEqual([20, 20, 11]);
  expect(pages.flatMap(({ requests }) => requests.map(({ title }) => title))).toEqual(["Deploy?", ...titles]);
  expect(pages.map(({ total }) => total)).toEqual([51, 51, 51]);
  expect((await tab.call("requests?list=waiting&after=x")).status).toBe(400);
});

test("an expired request moves to the history, and the sweep takes it from every list", async () => {
  const { teams } = await askedInTab({ approvers: [ben], expiresIn: "1h" });

  await teams.advance("2h");
  expect((await teams.tabOf(ben).page("history")).requests).toMatchObject([{ status: "expired" }]);
  expect(await listings(teams)).toHaveLength(2);

  await teams.advance("31d");
  expect(await listings(teams)).toEqual([]);
});

test("erasing a voter removes what the tab had on them", async () => {
  const { teams, id } = await askedInTab({ approvers: "anyone" });
  await teams.tabOf(ben).answer(id);
  expect(JSON.stringify(await listings(teams))).toContain(ben.aadObjectId);

  expect((await operator(teams, "erase", ben.id)).code).toBe(0);

  expect(await listings(teams)).toEqual([]);
});
