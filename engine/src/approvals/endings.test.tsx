import { expect, test } from "vitest";
import { ana, answered, ask, asked, ben, botOf, gate, operator, start, YesNo } from "../../../test/support/teams.tsx";

test("a request expires after seven days, across a restart, and its card says so", async () => {
  const { teams, chat, card, answers } = await asked();
  await teams.advance("167h");
  await teams.restart();
  expect(answers).toEqual([]);

  await teams.advance("1h");
  await card.click("Approve");

  expect(answers).toEqual([{ status: "expired" }]);
  expect([card.buttons, card.text]).toEqual([[], expect.stringContaining("expired")]);
  expect(chat.lastMessage.text).toContain("expired without an answer");
});

test("a click past the deadline is late even if the expiry has not been noticed yet", async () => {
  const { teams, card, answers } = await asked({ expiresIn: "1h" });
  teams.app.runtime.kernel.now = () => Date.now() + 3_600_001;

  await card.click("Approve");

  expect(answers).toEqual([{ status: "expired" }]);
});

test("reminders repeat, missed ones come as one, and none follows the answer", async () => {
  const { teams, chat, card } = await asked({ remindEvery: "1d", approvers: [ben] });
  await teams.advance("1d");
  await teams.restart();
  await teams.advance("3d");
  await card.click("Approve", { as: ben });
  await teams.advance("2d");

  expect(chat.texts.slice(1)).toEqual(
    Array(2).fill(expect.stringContaining("Reminder: the request “Deploy?” is still open to Ben.")),
  );
});

test("cancelling stops the run, and its card names who did", async () => {
  const { teams, bot, chat, card, answers } = await asked();
  const [{ id }] = (await operator(teams, "runs")).rows();
  bot.onCommand("cancel", ({ thread }) => thread.cancel(id, "plans changed"));

  await chat.say("cancel");

  expect(answers).toEqual([]);
  expect((await operator(teams, "runs", "--status", "all")).rows()).toMatchObject([{ status: "cancelled" }]);
  expect(card.text).toContain("cancelled by Ana: plans changed");
});

test("cancelling a run that has not asked yet keeps it from asking", async () => {
  const busy = gate();
  let runId = "";
  const teams = await start(
    botOf(async (flow) => {
      runId = flow.runId;
      await flow.step("prepare", busy.pass);
      await flow.thread.awaitChoice(<YesNo />, { name: "question" });
    }),
  );
  const chat = teams.personalChat(ana);
  await teams.post(chat.activity({ text: "go" }));
  await busy.reached;

  await (await teams.app.thread(chat.id)).cancel(runId);
  busy.open();
  await teams.settle();

  expect(chat.messages).toEqual([]);
  expect((await operator(teams, "runs", "--status", "all")).rows()).toMatchObject([{ status: "cancelled" }]);
});

test("a card that Teams refuses for good is undeliverable, and the requester is told why", async () => {
  const teams = await start(
    botOf(async ({ thread }) => {
      const answer = await thread.to(ben).awaitChoice(<YesNo />, { name: "question", approvers: [ben] });
      await thread.post(JSON.stringify(answer));
    }),
  );
  const chat = teams.personalChat(ana);
  teams.connector.fault = (call) => call.conversation !== chat.id && { status: 403, code: "ConversationBlockedByUser" };

  await chat.say("go");

  expect(chat.texts).toEqual([
    expect.stringContaining("I have sent"),
    "I could not deliver the request “Deploy?”: the recipient has blocked this bot. Nothing was approved.",
    '{"status":"undeliverable","reason":"the recipient has blocked this bot"}',
  ]);
});

test("if the requester's own group refuses the card, they are told in person", async () => {
  const { teams, chat, answers } = await ask();
  teams.connector.fault = (call) =>
    call.conversation === chat.id && { status: 403, code: "BotNotInConversationRoster" };

  await chat.say("go");

  expect(answers).toMatchObject([{ status: "undeliverable" }]);
  expect(teams.personalChat(ana).texts).toEqual([expect.stringContaining("not a member of that conversation")]);
});

test("an uninstall ends a request that was sent to that person's chat", async () => {
  const teams = await start(
    botOf(async ({ thread }) =>
      thread.post((await thread.to(ben).awaitChoice(<YesNo />, { name: "question" })).status),
    ),
  );
  const chat = teams.personalChat(ana);
  await chat.say("go");

  await teams.personalChat(ben).uninstall();

  expect(chat.texts).toEqual([expect.stringContaining("I have sent"), "cancelled"]);
});

test("finished runs and duplicate keys are swept, and waiting runs and the audit trail are not", async () => {
  const { teams, chat, card, answers } = await asked({ expiresIn: "90d" });
  await card.click("Approve");
  await chat.say("another");
  const waiting = chat.lastCard;
  const count = (table) =>
    teams.app.runtime.kernel.db.transaction(
      async (tx) => (await tx.rows({ sql: `select 1 from ${table}` }, [])).length,
    );

  await teams.advance("29d");
  expect([await count("runs"), await count("receipts")]).toEqual([2, 0]);
  await teams.advance("2d");
  expect(await Promise.all(["runs", "journal", "requests", "messages", "signals", "audit"].map(count))).toEqual([
    1, 1, 1, 1, 0, 4,
  ]);

  await waiting.click("Reject");
  expect(answered(answers.at(-1)).value).toBe("no");
  expect(waiting.buttons).toEqual([]);
});

test("a file that nobody accepts is swept after seven days", async () => {
  const teams = await start(botOf(({ thread }) => thread.offerFile({ name: "report.csv", bytes: Buffer.of(1) })));
  const held = () => teams.app.runtime.kernel.db.transaction((tx) => tx.rows({ sql: "select id from pending" }, []));
  await teams.personalChat(ana).say("go");

  await teams.advance("6d");
  expect(await held()).toHaveLength(1);
  await teams.advance("1d");
  expect(await held()).toEqual([]);
});
