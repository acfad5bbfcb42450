import { describe, expect, test } from "vitest";
import * as z from "zod";
import { defineBot, defineFlow, Input } from "#kit";
import { emailOf, type TestTeams, user } from "#kit/testing";
import {
  type AskOptions,
  ana,
  ask,
  ben,
  botOf,
  cy,
  dee,
  gate,
  operator,
  start,
  YesNo,
} from "../../../test/support/teams.tsx";
import { DirectoryError } from "../people/directory.ts";

const eve = user("Eve");
const onCall = { group: "on-call", name: "On call" };
const cardOf = (teams: TestTeams, person: typeof ana) => teams.personalChat(person).lastCard;
const eventsOf = async (teams: TestTeams) => (await operator(teams, "audit")).rows().map(({ event }) => event);

describe("by e-mail", () => {
  test("in any letter case, with no directory", async () => {
    const { teams, chat, answers } = await ask({ approvers: [{ email: " Ben@Example.COM" }] });
    await chat.say("go");
    expect(chat.lastCard.text).toContain("Open to Ben until");

    await chat.lastCard.click("Approve", { as: cy });
    await teams.restart();
    await chat.lastCard.click("Approve", { as: ben });

    expect(answers).toMatchObject([{ status: "answered", by: ben }]);
    expect(teams.personalChat(ben).messages).toEqual([]);
  });

  test("someone on the last page of another team is found, and gets a card of their own", async () => {
    const { teams, chat, answers } = await ask({ approvers: [{ email: emailOf(eve) }] });
    await teams.channel(...Array.from({ length: 600 }, (_, index) => user(`P${index}`)), eve).install();
    await chat.say("go");

    await cardOf(teams, eve).click("Approve");

    expect(answers).toMatchObject([{ by: eve }]);
    expect(chat.lastCard.text).toContain("Eve chose");
  });

  test("an address that nobody has ends the request with the reason, unless others can meet it", async () => {
    const alone = await ask({ approvers: [{ email: "bne@example.com" }] });
    const among = await ask({ approvers: [{ email: "bne@example.com" }, cy] });
    for (const { chat } of [alone, among]) await chat.say("go");

    expect(alone.answers).toMatchObject([
      { status: "undeliverable", reason: expect.stringContaining("bne@example.com") },
    ]);
    expect(alone.chat.texts).toEqual([expect.stringContaining("nobody with that address")]);
    expect(among.chat.lastMessage.text).toMatch(/bne@example.com.*still waiting/);
    expect(among.answers).toEqual([]);
  });

  test("an address that two people have names neither", async () => {
    const { teams, answers } = await ask({ approvers: [{ email: emailOf(ben) }] });
    await teams.groupChat(ana, ben, { ...cy, name: "Ben" }).say("go");

    expect(answers).toMatchObject([{ status: "undeliverable", reason: expect.stringContaining("more than one") }]);
  });

  test("one person who is named twice counts once", async () => {
    const { chat, answers } = await ask({ approvers: [{ id: ben.id }, { email: emailOf(ben) }], needed: 2 });
    await chat.say("go");

    expect(answers).toMatchObject([{ status: "undeliverable", reason: expect.stringContaining("too few") }]);
  });

  test("a requester named by address, by a handler or a pipeline, cannot approve their own request", async () => {
    const token = "t".repeat(32);
    const bot = botOf(({ thread }) => thread.awaitChoice(<YesNo />, { name: "q", approvers: "anyone-but-requester" }), {
      pipeline: true,
    });
    bot.onCommand("for", ({ thread }) => thread.start(bot.flow, "", { requester: { email: "BEN@example.com" } }));
    const teams = await start(bot, { env: { PIPELINE_TOKEN: token } });
    const chat = teams.groupChat(ana, ben);
    const put = (email: string) =>
      fetch(`${teams.app.url}/api/flows/test/runs/1`, {
        method: "PUT",
        headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
        body: JSON.stringify({ conversation: chat.id, requester: { email } }),
      });

    await chat.say("for");
    await chat.lastCard.click("Approve", { as: ben });
    expect((await put("nobody@example.com")).status).toBe(400);
    expect((await put("Ben@example.com")).status).toBe(201);
    await teams.settle();
    await chat.lastCard.click("Approve", { as: ben });

    expect(chat.texts.filter((text) => text.includes("open only to anyone here but Ben"))).toHaveLength(2);
  });

  test("erasing someone removes their address too", async () => {
    const { teams, chat } = await ask({ approvers: [{ email: emailOf(ben) }] });
    await chat.say("go");
    await chat.lastCard.click("Approve", { as: ben });

    await operator(teams, "erase", ben.id);

    expect((await operator(teams, "audit")).stdout).not.toMatch(/ben@|Ben/);
  });
});

describe("groups and managers", () => {
  test("membership is judged when someone answers, and a failed check lets nobody in", async () => {
    const { teams, chat, answers } = await ask({ approvers: [onCall] });
    teams.directory.groups.set("on-call", [ben]);
    await chat.say("go");
    const card = chat.lastCard;
    expect(card.text).toContain("Open to a member of On call");

    teams.directory.groups.set("on-call", [cy]);
    await card.click("Approve", { as: ben });
    expect(chat.lastMessage.text).toContain("open only to");
    teams.directory.failure = new Error("secret");
    await card.click("Approve", { as: cy });
    expect(chat.lastMessage.text).toMatch(/could not check your groups: the directory failed\. Please try again/);
    expect(answers).toEqual([]);
    teams.directory.failure = undefined;
    await card.click("Approve", { as: cy });

    expect(answers).toMatchObject([{ by: cy }]);
  });

  test.each([[[onCall]], [[ana, ben]], [[{ email: emailOf(ana) }, ben]]])(
    "the requester is excluded from %j",
    async (approvers) => {
      const { teams, chat, answers } = await ask({ approvers, excludeRequester: true });
      teams.directory.groups.set("on-call", [ana, ben]);
      await chat.say("go");

      for (const as of [ana, ben]) await chat.lastCard.click("Approve", { as });

      expect(answers).toMatchObject([{ by: ben }]);
    },
  );

  test.each([
    [{ managerOf: ana }, "no manager"],
    [{ managerOf: { email: emailOf(ben) } }, "no manager"],
    [{ group: "typo" }, "no such group"],
    [{ group: "empty" }, "no member"],
    [{ group: "everyone" }, "more than 100"],
  ])("%j leads to nobody, which is explained", async (approver, reason) => {
    const { teams, chat, answers } = await ask({ approvers: [approver], askIn: "each" });
    teams.directory.managers.set(ben, ben);
    teams.directory.groups.set("empty", []).set(
      "everyone",
      Array.from({ length: 101 }, (_, n) => user(`P${n}`)),
    );
    await chat.say("go");

    expect(answers).toMatchObject([{ status: "undeliverable", reason: expect.stringContaining(reason) }]);
    expect(chat.texts).toEqual([expect.stringContaining(reason)]);
  });

  test("a look-up that fails is explained once and retried, across a restart", async () => {
    const { teams, chat, answers } = await ask({ approvers: [{ managerOf: ana }] });
    teams.directory.managers.set(ana, ben);
    teams.directory.failure = new DirectoryError("the bot lacks User.Read.All", "setup");
    await chat.say("go");
    await teams.advance("1h");
    await teams.restart();
    expect(chat.texts).toEqual([expect.stringMatching(/manager of Ana.*User\.Read\.All.*keep trying/)]);

    teams.directory.failure = undefined;
    await teams.advance("1h");
    // A new manager is no change to the rule, so the replay goes on.
    teams.directory.managers.set(ana, cy);
    await chat.lastCard.click("Approve", { as: ben });

    expect(answers).toMatchObject([{ by: ben }]);
  });

  test("a look-up that a crash cuts short is made again", async () => {
    const { teams, chat } = await ask({ approvers: [{ managerOf: ana }] });
    const { reached, pass, open } = gate();
    teams.directory.managerOf = () => pass().then(() => ben);
    await teams.restart();
    await teams.post(chat.activity({ text: "go" }));
    await reached;

    await teams.crash();
    open();
    await teams.advance("1m");

    expect(chat.messages.filter(({ card }) => card)).toMatchObject([{ text: expect.stringContaining("Open to Ben") }]);
  });

  test("a team's own directory replaces the parts that it has", async () => {
    const flow = defineFlow("f", z.undefined(), async ({ thread, requester = ana }) => {
      await thread.awaitChoice(<YesNo />, { name: "q", approvers: [{ managerOf: requester }] });
    });
    const bot = defineBot({ flows: [flow], directory: { managerOf: async () => ({ email: "CY@example.com" }) } });
    bot.onMessage(({ thread }) => thread.start(flow, undefined));
    const chat = (await start(bot)).groupChat(ana, cy);

    await chat.say("go");

    expect(chat.lastCard.text).toContain("Open to Cy until");
  });

  test.each([
    [{ approvers: [{ managerOf: undefined }] }, "no requester"],
    [{ approvers: [{ group: undefined }] }, "id of a group"],
    [{ approvers: [{ email: "ben" }] }, "one e-mail address"],
    [{ approvers: [ana], excludeRequester: true }, "who is excluded"],
    [{ approvers: "anyone", askIn: "each" }, "need a list"],
    [{ askIn: "everyone" }, 'must be "each"'],
    [{ escalate: [{ after: "1h", add: [] }] }, "empty list"],
  ])("%j is refused before anything is asked", async (options, reason) => {
    // @ts-expect-error The types refuse most of these, and JavaScript must be refused too.
    await expect((await ask(options)).chat.say("go")).rejects.toThrow(reason);
  });
});

describe("in each approver's own chat", () => {
  const rule: AskOptions = {
    approvers: [ben, { aadObjectId: cy.aadObjectId }, { email: emailOf(dee) }],
    needed: 2,
    askIn: "each",
  };

  test("there is one tally and one set of values, and every copy settles", async () => {
    const form = (
      <YesNo>
        <Input name="amount" type="number" />
      </YesNo>
    );
    const { teams, chat, answers } = await ask({ ...rule, remindEvery: "1h" }, form);
    await chat.say("go");
    const [bens, cys, dees] = [cardOf(teams, ben), cardOf(teams, cy), cardOf(teams, dee)];
    expect(chat.messages.filter((message) => message.card)).toEqual([]);

    await bens.click("Approve", { fields: { amount: 10 } });
    expect(dees.text).toMatch(/10.*1 of 2 agreed: Ben/s);
    await chat.send({ value: cys.clickOn("Approve").value, from: cy });
    await teams.personalChat(ana).send({ value: cys.clickOn("Approve").value });
    await teams.advance("1h");
    expect([ben, cy].map((person) => teams.personalChat(person).messages.length)).toEqual([1, 2]);
    expect(answers).toEqual([]);
    await cys.click("Approve");

    expect(answers).toMatchObject([{ fields: { amount: 10 }, votes: [{ by: ben }, { by: cy }] }]);
    for (const card of [bens, cys, dees])
      expect([card.buttons, card.text]).toEqual([[], expect.stringContaining("Ben and Cy chose")]);
  });

  test("clicks that race across the copies give one ending", async () => {
    const { teams, chat, answers } = await ask(rule);
    await chat.say("go");
    const cards = [ben, cy, dee].map((person) => cardOf(teams, person));

    await Promise.all([...cards, ...cards].map((card) => card.click("Approve")));

    expect(answers).toMatchObject([{ votes: [{}, {}] }]);
    expect(cards.flatMap((card) => card.buttons)).toEqual([]);
  });

  test("someone without the app ends it only if it can no longer be met", async () => {
    const [one, two] = [await ask(rule), await ask(rule)];
    one.teams.connector.notInstalled.push(dee);
    two.teams.connector.notInstalled.push(cy, dee);
    for (const { chat } of [one, two]) await chat.say("go");

    expect(one.chat.lastMessage.text).toMatch(
      /Dee could not be reached: this app is not installed.*Apps in Teams.*still waiting/,
    );
    for (const person of [ben, cy]) await cardOf(one.teams, person).click("Approve");
    expect(one.answers).toMatchObject([{ status: "answered" }]);
    expect(two.answers).toMatchObject([{ status: "undeliverable", reason: expect.stringContaining("not installed") }]);
    expect(cardOf(two.teams, ben).buttons).toEqual([]);
  });

  test("someone who removes the app is one fewer to wait for", async () => {
    const { teams, chat, answers } = await ask(rule);
    await chat.say("go");

    await teams.personalChat(dee).uninstall();
    expect(answers).toEqual([]);
    await teams.personalChat(cy).uninstall();

    expect(answers).toMatchObject([{ status: "undeliverable", reason: expect.stringContaining("removed this app") }]);
  });

  test("a chat is opened with the Teams id of someone named by object id", async () => {
    const teams = await start(botOf(({ thread }) => thread.to({ aadObjectId: ben.aadObjectId }).post("Hello")));
    // Teams refuses the object id, and takes the Teams id.
    teams.connector.notInstalled.push({ id: ben.aadObjectId, name: "" });

    await teams.groupChat(ana, ben).say("go");

    expect(teams.personalChat(ben).texts).toEqual(["Hello"]);
  });
});

describe("escalation", () => {
  const rule: AskOptions = {
    approvers: [ben],
    escalate: [
      { after: "2h", add: [eve] },
      { after: "30m", add: [onCall] },
    ],
  };

  test("adds approvers on time, and the first can still answer", async () => {
    const { teams, chat, answers } = await ask(rule);
    teams.directory.groups.set("on-call", [cy]);
    await chat.say("go");
    const card = chat.lastCard;

    await teams.advance("29m");
    await card.click("Approve", { as: cy });
    expect(answers).toEqual([]);
    await teams.advance("1m");
    expect(chat.lastMessage.text).toContain("now open to Ben or a member of On call");
    expect(teams.personalChat(eve).messages).toEqual([]);
    await teams.restart();
    await teams.advance("2h");
    await card.click("Approve", { as: ben });

    expect(answers).toMatchObject([{ by: ben }]);
    expect(cardOf(teams, eve).text).toContain("Ben chose");
    expect((await eventsOf(teams)).filter((event) => event === "escalated")).toHaveLength(2);
  });

  test("keeps open a request whose first approver cannot be reached, and does not come early", async () => {
    const { teams, chat, answers } = await ask({ ...rule, askIn: "each" });
    teams.directory.groups.set("on-call", [cy]);
    teams.connector.notInstalled.push(ben);
    await chat.say("go");
    expect(teams.personalChat(cy).messages).toEqual([]);

    await teams.advance("30m");
    await cardOf(teams, cy).click("Approve");

    expect(answers).toMatchObject([{ by: cy }]);
  });
});
