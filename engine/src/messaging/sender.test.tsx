import { expect, test, vi } from "vitest";
import { defineBot } from "#kit";
import { ana, answered, ask, asked, ben, botOf, cy, operator, start, YesNo } from "../../../test/support/teams.tsx";
import * as messages from "../store/messages.ts";

async function counting(fault) {
  const bot = defineBot();
  bot.onMessage(async ({ thread }) => {
    for (const text of ["1", "2", "3"]) await thread.post(text);
  });
  const teams = await start(bot);
  teams.connector.fault = fault;
  const chat = teams.personalChat(ana);
  await chat.say("go");
  return { teams, chat };
}

const failing = (times, matches, fault) => (call) => matches(call) && times-- > 0 && fault;
const isSecond = (call) => call.activity.text === "2";

test.each([401, 412, 429, 500, 502, 503, 504])("a %i is retried, across a restart, and order holds", async (status) => {
  const { teams, chat } = await counting(failing(2, isSecond, { status }));
  expect(chat.texts).not.toContain("3");

  await teams.restart();
  for (const _ of [1, 2]) await teams.advance("5s");

  expect(chat.texts).toEqual(["1", "2", "3"]);
});

const MISSING = "One of my messages is missing here, because Teams refused it.";

test.each([
  [400, [MISSING]],
  [403, []],
  [404, []],
  [413, [MISSING]],
])("a %i is not retried, holds nothing up, and is recorded", async (status, notices) => {
  const { teams, chat } = await counting((call) => isSecond(call) && { status });
  await teams.advance("1h");

  expect(chat.texts).toEqual(["1", "3", ...notices]);
  expect((await operator(teams, "audit")).rows()).toMatchObject([{ event: "message-dropped", detail: { status } }]);
  expect(teams.connector.calls.filter(isSecond)).toHaveLength(1);
});

test.each([
  ["seconds", () => "600"],
  ["a date", () => new Date(Date.now() + 600_000).toUTCString()],
])("Retry-After in %s holds the whole conversation, and no other", async (_, header) => {
  const { teams, chat } = await counting(failing(1, isSecond, { status: 429, headers: { "retry-after": header() } }));
  const other = teams.personalChat(ben);

  await teams.advance("8m");
  await chat.say("again");
  await other.say("go");
  expect([chat.texts, other.texts.length]).toEqual([["1"], 3]);
  await teams.advance("2m");

  expect(chat.texts.join("")).toBe("123123");
});

test("delays grow, and a message that fails for a day is given up", async () => {
  const { teams, chat, answers } = await ask();
  teams.connector.fault = (call) => call.activity.attachments && { status: 503 };
  await chat.say("go");

  for (let second = 0; second < 30; second++) await teams.advance("1s");
  expect(teams.connector.calls.length).toBeLessThan(10);
  for (let round = 0; round < 400 && answers.length === 0; round++) await teams.advance("5m");

  expect(answers).toEqual([{ status: "undeliverable", reason: "Teams refused it with status 503" }]);
});

test.each([404, 429, 502])(
  "a card that cannot be updated (%i) holds up neither the decision nor what follows",
  async (status) => {
    const teams = await start(
      botOf(async ({ thread }) =>
        thread.post(String(answered(await thread.awaitChoice(<YesNo />, { name: "q" })).value)),
      ),
    );
    const chat = teams.personalChat(ana);
    await chat.say("go");
    teams.connector.fault = (call) => call.method === "PUT" && { status };

    await chat.lastCard.click("Approve");

    expect(chat.lastMessage.text).toBe("yes");
  },
);

test("an edit that failed can never overwrite a later one", async () => {
  const { teams, card } = await asked({ approvers: [ben, cy], needed: 2 });
  teams.connector.fault = failing(1, (call) => call.method === "PUT", { status: 502 });

  await card.click("Approve", { as: ben });
  await card.click("Reject", { as: cy });
  await teams.advance("1h");

  expect(card.text).toContain("Cy chose “Reject”");
});

test("copies of a card share one decision, and each settles", async () => {
  const { teams, chat, answers } = await ask();
  teams.connector.fault = failing(1, () => true, { status: 502, arrives: true });
  await chat.say("go");
  await teams.advance("5s");
  const [copy, original] = chat.messages;

  await copy.click("Approve");
  await original.click("Reject");

  expect(answers).toMatchObject([{ value: "yes" }]);
  expect([copy.text, original.text]).toEqual(Array(2).fill(expect.stringContaining("Ana chose “Approve”")));
});

test("a card that is clicked too late, while its post is unconfirmed, settles although that post then fails", async () => {
  const { teams, chat } = await ask({ approvers: [ben, cy], askIn: "each" });
  const [bens, cys] = [teams.personalChat(ben), teams.personalChat(cy)];
  teams.connector.fault = failing(1, (call) => call.conversation === cys.id, {
    status: 502,
    arrives: true,
    delayMs: 1500,
  });
  await teams.post(chat.activity({ text: "go" }));
  await vi.waitFor(() => [bens.lastCard, cys.lastCard], 10_000);
  const late = cys.lastCard;

  await teams.post(bens.activity(bens.lastCard.clickOn("Approve")));
  await late.click("Reject");
  await teams.advance("1m");

  expect([late.buttons, late.text]).toEqual([[], expect.stringContaining("Ben chose")]);
});

test("a click cannot make the bot overwrite another of its messages", async () => {
  const { teams, chat } = await ask();
  teams.connector.fault = failing(1, () => true, { status: 502 });
  await chat.say("one");
  await teams.advance("5s");
  await chat.say("two");
  const [one, two] = chat.messages;

  await chat.send({ ...one.clickOn("Approve"), replyToId: two.id });

  expect([one.buttons, two.buttons]).toEqual([[], ["Approve", "Reject"]]);
});

test("a 500 after many other failures is still retried, and one that never ends is given up", async () => {
  const statuses = [...Array(15).fill(503), 500];
  const { teams, chat } = await counting((call) =>
    isSecond(call) ? { status: statuses.shift() } : call.activity.text === "3" && { status: 500 },
  );

  for (let round = 0; round < 40; round++) await teams.advance("5m");

  expect(chat.texts).toEqual(["1", "2", MISSING]);
  expect(teams.connector.calls.filter((call) => call.activity.text === "3")).toHaveLength(12);
});

test("a card is drawn again when its edit may have landed after the send queue was taken over", async () => {
  const { teams, chat, card } = await asked();
  const { db } = teams.app.runtime.kernel;
  const isEdit = (call) => call.method === "PUT";
  teams.connector.fault = failing(1, isEdit, { delayMs: 500 });
  await teams.post(chat.activity(card.clickOn("Approve")));
  await vi.waitUntil(() => teams.connector.calls.some(isEdit), { timeout: 10_000, interval: 5 });

  // What a successor leaves behind once it has sent everything.
  await db.transaction((tx) => tx.script("delete from send_queues; update messages set due_at = null"));
  await teams.settle();

  expect(teams.connector.calls.filter(isEdit)).toHaveLength(2);
});

test("under 429 a card is tried for a day, however often", async () => {
  const { teams, chat, answers } = await ask();
  teams.connector.fault = () => ({ status: 429, headers: { "retry-after": "2" } });
  await chat.say("go");
  await teams.app.runtime.kernel.db.transaction((tx) => tx.script("update messages set failures = 40000"));

  await teams.advance("23h");
  expect(answers).toEqual([]);
  await teams.advance("1h");

  expect(answers).toMatchObject([{ status: "undeliverable" }]);
});

test.each([400, 500])("a message that is refused with %i goes in a plainer form, with its sources", async (status) => {
  const citation = [{ position: 1, appearance: { name: "Policy", url: "https://example.com/leave" } }];
  const bot = defineBot();
  bot.onMessage(({ thread }) => thread.post("25 days [1]", { entities: [{ type: "label", citation }] }));
  const teams = await start(bot);
  teams.connector.fault = (call) => call.activity.entities?.[0].citation && { status };
  const chat = teams.personalChat(ana);

  await chat.say("go");
  await teams.advance("1s");

  expect(chat.texts).toEqual(["25 days [1]\n\n[1] Policy https://example.com/leave"]);
  expect(chat.lastMessage.activity.entities).toEqual([{ type: "label" }]);
});

test.each([500, 502])(
  "a message that always gets %i holds up a request for seconds, and a later one not at all",
  async (status) => {
    const teams = await start(
      botOf(async ({ thread, input }) => {
        if (input === "first") await thread.post("poison");
        await thread.awaitChoice(<YesNo text={input} />, { name: "q" });
      }),
    );
    teams.connector.fault = (call) => call.activity.text === "poison" && { status };
    const chat = teams.personalChat(ana);

    await chat.say("first");
    for (const _ of [1, 2]) await teams.advance("1s");
    expect(chat.lastCard.text).toContain("first");
    for (const _ of [1, 2, 3, 4]) await teams.advance("5m");
    await chat.say("second");

    expect(chat.lastCard.text).toContain("second");
  },
);

test.each([
  ["still open", 1],
  ["answered", 0],
])("after an outage, a request that is %s gets %i reminder", async (state, count) => {
  const { teams, chat, card } = await asked({ remindEvery: "15m" });
  teams.connector.fault = () => ({ status: 503 });
  for (const _ of [1, 2, 3, 4]) await teams.advance("15m");
  if (state === "answered") await card.click("Approve");

  teams.connector.fault = () => undefined;
  await teams.advance("10m");

  expect(chat.texts.filter((text) => text.startsWith("Reminder"))).toHaveLength(count);
});

test("a card that was posted by two instances settles where it was clicked, whichever is recorded last", async () => {
  const { teams, card } = await asked({ approvers: [ben] });
  const { db } = teams.app.runtime.kernel;
  await db.transaction(async (tx) => {
    await tx.script("update messages set uncertain = 1");
    const id = String((await tx.row({ sql: "select id from requests" }, []))?.id);
    await messages.markDone(tx, { id, revision: 0, activity_id: "the later post" });
  });

  await card.click("Approve", { as: ben });

  expect(teams.connector.calls.filter(({ method }) => method === "PUT").map(({ id }) => id)).toEqual([card.id]);
});
