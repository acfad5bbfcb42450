import { describe, expect, test } from "vitest";
import { standInFor } from "#kit";
import { emailOf, type TestMessage, type TestTeams, user } from "#kit/testing";
import { ana, ask, asked, ben, cy, dee, operator } from "../../../test/support/teams.tsx";

type Person = typeof ana;
const eve = user("Eve");
const DAY = 86_400_000;

async function handOn(card: TestMessage, as: Person, to: Person | string) {
  const dialog = await card.openDialog("Hand on", { as });
  if (dialog.isOpen && dialog.card)
    await dialog.submit("Hand on", { email: typeof to === "string" ? to : emailOf(to) });
  return dialog;
}
const trail = async (teams: TestTeams) => (await operator(teams, "audit")).rows();

describe("handing on", () => {
  test("moves the right to answer, and the card and the trail say who acted for whom", async () => {
    const { teams, chat, card, answers } = await asked({ approvers: [ben], handOn: true });

    await handOn(card, ben, cy);
    expect(chat.lastMessage.text).toMatch(/Ben has handed .* to Cy/);
    await handOn(card, cy, dee);
    expect(card.text).toContain("Open to Dee (for Ben) until");
    for (const as of [ben, cy, dee]) await card.click("Approve", { as });

    expect(answers).toMatchObject([{ by: dee, onBehalfOf: ben }]);
    expect(card.text).toContain("Dee (for Ben) chose");
    expect((await trail(teams)).filter(({ event }) => event === "handed-on" || event === "answered")).toMatchObject([
      { personName: "Ben", detail: { to: cy } },
      { personName: "Cy", detail: { to: dee, onBehalfOf: ben } },
      { personName: "Dee", detail: { onBehalfOf: ben } },
    ]);
  });

  test("is refused to the requester, another approver or a stranger, and by anyone with no say left", async () => {
    const { card } = await asked({ approvers: [ben, cy], needed: 2, handOn: true });

    expect((await handOn(card, ben, ana)).text).toContain("person who made it");
    expect((await handOn(card, ben, cy)).text).toContain("approver already");
    expect((await handOn(card, ben, eve)).text).toContain("cannot find");
    expect((await handOn(card, ben, "Dee")).text).toContain("one e-mail address");
    expect((await handOn(card, dee, dee)).text).toContain("Only an approver");
    await card.click("Approve", { as: cy });
    expect((await handOn(card, cy, dee)).text).toContain("Only an approver");
    expect((await handOn(card, ben, cy)).text).toContain("answered already");
    expect(card.text).toContain("Open to Ben or Cy until");
  });

  test("is refused where the flow does not allow it", async () => {
    const { chat, card } = await asked({ approvers: [ben] });
    const ckActionId = card.clickOn("Approve").value.ckActionId.replace(/\w+$/, "hand-on");

    const reply = await chat.send({
      type: "invoke",
      name: "task/submit",
      from: ben,
      replyToId: card.id,
      value: { data: { ckActionId, email: emailOf(cy) } },
    });

    expect(card.buttons).toEqual(["Approve", "Reject"]);
    expect(JSON.stringify(reply)).toContain("cannot be handed on");
  });

  test("to someone who cannot be reached gives it back", async () => {
    const { teams, chat, answers } = await ask({ approvers: [ben], handOn: true, askIn: "each" });
    teams.connector.notInstalled.push(cy);
    await chat.say("go");
    const bens = teams.personalChat(ben);

    await handOn(bens.lastCard, ben, cy);
    expect(bens.lastMessage.text).toMatch(/Cy could not be reached.*back with Ben/);
    await bens.lastCard.click("Approve");

    expect(answers).toMatchObject([{ by: ben }]);
  });

  test("from a member of a group holds only while they are one, and is one vote", async () => {
    const { teams, chat, answers } = await ask({ approvers: [{ group: "g" }], needed: 2, handOn: true });
    teams.directory.groups.set("g", [ben, cy]);
    await chat.say("go");
    const card = chat.lastCard;
    await handOn(card, ben, dee);

    teams.directory.groups.set("g", [cy]);
    await card.click("Approve", { as: dee });
    expect(card.text).toContain("0 of 2");
    teams.directory.groups.set("g", [ben, cy]);
    for (const as of [dee, ben, dee]) await card.click("Approve", { as });

    expect(card.text).toContain("1 of 2 agreed: Dee (for Ben).");
    expect(answers).toEqual([]);
  });
});

describe("a stand-in", () => {
  async function setUp(options: object) {
    const setting = await ask({ handOn: true, ...options });
    const { teams, bot, chat } = setting;
    bot.onCommand("away", async (turn) => {
      const [email = "", from, until] = turn.argument.split(" ");
      const day = (offset?: string) => new Date(teams.now() + Number(offset) * DAY);
      await standInFor(turn)
        .set({ email }, { from: day(from), until: day(until) })
        .catch((error) => turn.thread.post(error.message));
    });
    bot.onCommand("back", (turn) => standInFor(turn).remove());
    await chat.install();
    const away = (who: Person, to: Person, from = 0, until = 2) =>
      teams.personalChat(who).say(`away ${emailOf(to)} ${from} ${until}`);
    return { ...setting, away };
  }

  test("gets a card when their days begin, and can answer only during them", async () => {
    const { teams, chat, answers, away } = await setUp({ approvers: [ben], askIn: "each" });
    await away(ben, cy, 1, 2);
    await chat.say("go");
    const cys = teams.personalChat(cy);
    expect(cys.messages).toEqual([]);

    await teams.advance("1d");
    expect(cys.lastCard.text).toContain("Open to Ben or Cy (for Ben)");
    await teams.advance("1d");
    await cys.lastCard.click("Approve");
    expect(answers).toEqual([]);
    await away(ben, cy);
    await teams.personalChat(ben).say("back");
    await cys.lastCard.click("Approve");
    expect(answers).toEqual([]);
    await away(ben, cy);
    await cys.lastCard.click("Approve");

    expect(answers).toMatchObject([{ by: cy, onBehalfOf: ben }]);
  });

  test("shares one vote with the approver, and has one vote however many they stand in for", async () => {
    const { chat, answers, away } = await setUp({ approvers: [ben, cy], needed: 2 });
    await away(ben, dee);
    await away(cy, dee);
    await chat.say("go");
    const card = chat.lastCard;

    for (const as of [dee, dee, ben]) await card.click("Approve", { as });
    expect(answers).toEqual([]);
    await card.click("Approve", { as: cy });

    expect(answers).toMatchObject([{ votes: [{ by: dee, onBehalfOf: ben }, { by: cy }] }]);
  });

  test.each([
    ["who is the requester", {}, ana],
    ["where the flow does not allow it", { handOn: false }, cy],
  ])("%s has no say", async (_, options, standIn) => {
    const { chat, answers, away } = await setUp({ approvers: [ben], ...options });
    await away(ben, standIn);
    await chat.say("go");

    await chat.lastCard.click("Approve", { as: standIn });

    expect([answers, chat.lastMessage.text]).toEqual([[], expect.stringContaining("open only to Ben.")]);
  });

  test("who cannot be named is explained", async () => {
    const { teams, away } = await setUp({});

    await away(ben, ben);
    await away(ben, eve);
    await away(ben, cy, 2, 1);

    expect(teams.personalChat(ben).texts.join("\n")).toMatch(/other than yourself.*cannot find.*after the start/s);
  });
});

describe("an operator", () => {
  async function reassign(teams: TestTeams, ...args: string[]) {
    const [{ id }] = (await operator(teams, "runs")).rows();
    const { stdout, stderr } = await operator(teams, "reassign", id, ...args);
    await teams.advance("1s");
    return stdout + stderr;
  }

  test("can reassign any request, also to someone outside its chat", async () => {
    const { teams, card, answers } = await asked({ approvers: [ben] });
    await teams.channel(eve).install();

    expect(await reassign(teams, "--to", "EVE@example.com", "--reason", "Ben has left")).toContain("Eve (for Ben)");
    await card.click("Approve", { as: ben });
    await teams.personalChat(eve).lastCard.click("Approve");

    expect(answers).toMatchObject([{ by: eve, onBehalfOf: ben }]);
    expect(await trail(teams)).toContainEqual(
      expect.objectContaining({
        event: "reassigned",
        detail: expect.objectContaining({ from: ben, to: eve, reason: "Ben has left" }),
      }),
    );
  });

  test("cannot bring back an excluded requester, or make anyone count twice", async () => {
    const { teams, card, answers } = await asked({ approvers: [ben, cy], needed: 2, excludeRequester: true });

    expect(await reassign(teams, "--to", dee.id)).toContain("--from");
    expect(await reassign(teams, "--from", ben.id, "--to", ana.aadObjectId)).toContain("made this request");
    expect(await reassign(teams, "--from", ben.id, "--to", emailOf(cy))).toContain("nobody counts twice");
    expect(await reassign(teams, "--from", ana.id, "--to", dee.id)).toContain("none of its approvers");
    await card.click("Approve", { as: ben });
    expect(await reassign(teams, "--from", ben.id, "--to", dee.id)).toContain("answered already");
    await reassign(teams, "--from", emailOf(cy), "--to", dee.id);
    await card.click("Approve", { as: dee });

    expect(answers).toMatchObject([{ votes: [{ by: ben }, { by: dee, onBehalfOf: cy }] }]);
  });

  test("adds an approver to a request that nobody in particular has", async () => {
    const { teams, answers } = await asked({ approvers: "anyone-but-requester" });
    await teams.channel(eve).install();

    await reassign(teams, "--to", eve.id);
    await teams.personalChat(eve).lastCard.click("Approve");

    expect(answers).toMatchObject([{ by: eve }]);
  });
});
