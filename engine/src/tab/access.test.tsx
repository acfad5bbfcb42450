import { expect, test, vi } from "vitest";
import { Input, Text } from "#kit";
import { user } from "#kit/testing";
import { ana, ben, cy } from "../../../test/support/teams.tsx";
import { askedInTab, idOn, issuedBy, mentioned, OTHER_TENANT } from "./test-support.tsx";

const eve = user("Eve");
const lookUps = (teams) => vi.spyOn(teams.connector.members, "get");

async function expectShutOut(tab, id) {
  for (const list of ["waiting", "sent", "history"]) expect(await tab.titles(list)).toEqual([]);
  const unknown = await tab.read("0".repeat(48));
  expect(unknown.status).toBe(404);
  for (const attempt of [tab.read, tab.answer, tab.cancel]) expect(await attempt(id)).toEqual(unknown);
}

test.each([
  ["Teams id", mentioned(ben)],
  ["object id", { aadObjectId: ben.aadObjectId.toUpperCase() }],
  ["both ids", ben],
])("an approver named by %s has the request, and nobody else in the chat does", async (_, approver) => {
  const { teams, id, answers } = await askedInTab({ approvers: [approver] });

  await expectShutOut(teams.tabOf(cy), id);
  await expectShutOut(teams.tabOf({ ...eve, name: "Ben" }), id);
  expect(await teams.tabOf(ana).titles("waiting")).toEqual([]);
  expect((await teams.tabOf(ana).answer(id)).status).toBe(403);
  expect(await teams.tabOf(ben).titles("waiting")).toEqual(["Deploy?"]);
  expect((await teams.tabOf(ben).cancel(id)).status).toBe(403);
  expect(answers).toEqual([]);
});

test("a mention is found behind any number of other conversations, through the person's own chat", async () => {
  const { teams } = await askedInTab({ approvers: [mentioned(ben)] });
  teams.personalChat(ben);
  for (let count = 0; count < 22; count++) await teams.groupChat(cy).say("elsewhere");

  const tab = teams.tabOf(ben);

  expect((await tab.page("waiting")).requests[0]).toMatchObject({ title: "Deploy?" });
});

test.each([[[ben]], ["anyone"], ["anyone-but-requester"]] as const)(
  "someone outside the conversation is shut out of a request open to %j",
  async (approvers) => {
    const { teams, id, answers } = await askedInTab({ approvers });

    await expectShutOut(teams.tabOf(eve), id);

    expect(await teams.tabOf(ben).titles("waiting")).toEqual(["Deploy?"]);
    expect(await teams.tabOf(ana).titles("waiting")).toEqual(approvers === "anyone" ? ["Deploy?"] : []);
    expect(answers).toEqual([]);
  },
);

test("an approver who is not in the chat is told so, as is the chat, and learns nothing of the card", async () => {
  const { teams, chat, id, answers } = await askedInTab({ approvers: [eve, ben] });
  const tab = teams.tabOf(eve);

  const seen = [await tab.page("waiting"), (await tab.read(id)).body];
  expect(seen).toMatchObject([{ total: 1, requests: [{ isOutside: true, requester: "Ana" }] }, { buttons: [] }]);
  expect(JSON.stringify(seen)).not.toContain("Deploy");
  expect(await tab.page("waiting", { text: "deploy" })).toEqual(await tab.page("waiting", { text: "absent" }));
  expect([(await tab.answer(id)).status, answers]).toEqual([404, []]);

  expect((await teams.tabOf(ana).read(id)).body.absence).toMatch(/^Eve cannot see this request/);
  await teams.advance("1m");
  await expect.poll(() => chat.lastMessage.text).toMatch(/Deploy.*Eve cannot see this request/);
});

test("a look-up that fails denies, says so, and is tried again", async () => {
  const { teams, id, answers } = await askedInTab({ approvers: "anyone" });
  const failing = lookUps(teams).mockImplementation(() => {
    throw new Error("The members API is down.");
  });
  const tab = teams.tabOf(ben);

  expect(await tab.page("waiting")).toEqual({ requests: [], total: 0, incomplete: true });
  expect([(await tab.read(id)).status, (await tab.answer(id)).status]).toEqual([503, 503]);
  expect(answers).toEqual([]);

  failing.mockRestore();
  await teams.advance("11s");
  expect(await tab.page("waiting")).toMatchObject({ requests: [{ id }], incomplete: false });
});

test("someone who has left cannot answer, sees nothing newer, and within a minute sees nothing", async () => {
  const { teams, chat, id } = await askedInTab({ approvers: "anyone" });
  const tab = teams.tabOf(ben);
  for (const person of [ben, cy]) expect(await teams.tabOf(person).titles("waiting")).toEqual(["Deploy?"]);
  const dee = teams.tabOf(chat.people[3]);
  await dee.titles("waiting");

  teams.connector.members.set(chat.id, [ana]);
  expect((await tab.answer(id)).status).toBe(404);
  await chat.say("After they left");
  expect(await teams.tabOf(cy).titles("waiting")).not.toContain("After they left");
  await teams.advance("61s");
  expect(await dee.titles("waiting")).toEqual([]);
});

test("the same object id in another allowed tenant is somebody else", async () => {
  const { teams, id } = await askedInTab({ approvers: "anyone" }, { env: { ALLOWED_TENANTS: OTHER_TENANT } });

  await expectShutOut(teams.tabOf(ana, issuedBy(OTHER_TENANT)), id);
});

test("a request on another channel reaches no tab, whoever it names", async () => {
  const { teams } = await askedInTab({ approvers: [ben] }, { env: { ALLOWED_CHANNELS: "webchat" } });
  const web = teams.chat("web", "groupChat", [ben], "webchat");
  // Bot Service's stand-in vouches only for Teams, so this enters below the adapter.
  const conversation = { ...(await teams.app.thread(teams.connector.calls[0].conversation)).conversation };
  await teams.app.runtime.receive({
    kind: "message",
    key: "web",
    activity: { type: "message" },
    from: ben,
    conversation: { ...conversation, id: "web", channel: "webchat" },
    detail: { parts: ["From the web"], unplaced: [], quotes: [], links: [] },
  });
  await teams.settle();

  expect(await teams.tabOf(ben).titles("waiting")).toEqual(["Deploy?"]);
  expect((await teams.tabOf(ben).answer(idOn(web.lastCard))).status).toBe(404);
  expect(web.lastCard.text).not.toContain("Open in Approvals");
});

test("a requester follows a card in someone else's chat, but reads only the opening that the chat quoted", async () => {
  const setting = {
    to: (thread) => thread.to(mentioned(ben)),
    children: [<Text>{`${"Soon. ".repeat(20)} Secret`}</Text>, <Input name="note" />],
  };
  const { teams, id } = await askedInTab({ approvers: [mentioned(ben)] }, setting);
  teams.personalChat(ben);

  expect((await teams.tabOf(ben).answer(id, "0", { note: "private" })).status).toBe(200);

  const seen = [(await teams.tabOf(ana).read(id)).body, await teams.tabOf(ana).page("sent")];
  expect(seen[0]).toMatchObject({ status: "answered", history: [{ by: "Ana" }, { by: "Ben", title: "Approve" }] });
  expect(JSON.stringify(seen)).not.toMatch(/Secret|private/);
  for (const [text, titles] of [
    ["deploy", ["Deploy?"]],
    ["secret", []],
    ["private", []],
  ])
    expect(await teams.tabOf(ana).titles("sent", { text })).toEqual(titles);
  expect(JSON.stringify(await teams.tabOf(ben).read(id))).toMatch(/Deploy.*private/);
});

test("asking and clicking look nobody up, and a list looks up a bounded number at a time", async () => {
  const { teams, chat } = await askedInTab({ approvers: "anyone" });
  teams.personalChat(ben);
  const calls = lookUps(teams);
  for (let count = 0; count < 30; count++) await teams.groupChat(cy).say("elsewhere");
  await chat.say("Clicked");
  await chat.lastCard.click("Approve");
  expect(calls).not.toHaveBeenCalled();

  const tab = teams.tabOf(ben);
  expect(await tab.page("waiting")).toMatchObject({ incomplete: true });
  expect(calls).toHaveBeenCalledTimes(21);
  expect(await tab.page("waiting")).toMatchObject({ requests: [{ title: "Deploy?" }], incomplete: false });
  calls.mockClear();
  await tab.page("waiting");
  expect(calls).not.toHaveBeenCalled();
});

test("many people searching at once share one allowance of look-ups", async () => {
  const { teams } = await askedInTab({ approvers: "anyone" });
  for (let count = 0; count < 20; count++) await teams.groupChat(cy).say("elsewhere");
  const people = Array.from({ length: 20 }, (_, index) => user(`Person ${index}`));
  for (const person of people) teams.personalChat(person);
  const asked = lookUps(teams);
  const start = Date.now();

  await Promise.all(people.map((person) => teams.tabOf(person).page("waiting")));

  const searches = asked.mock.calls.filter(([conversation]) => String(conversation).startsWith("19:")).length;
  expect(searches).toBeGreaterThanOrEqual(100);
  expect(searches).toBeLessThanOrEqual(100 + (Date.now() - start) / 100);
});
