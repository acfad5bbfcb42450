import { assert, expect, test, vi } from "vitest";
import * as z from "zod";
import { Button, defineAction, defineBot, defineState, Input, Text } from "#kit";
import { ana, ben, botOf, gate, start, YesNo } from "../../../test/support/teams.tsx";

function botThat(handler, parts?) {
  const bot = defineBot(parts);
  bot.onMessage(handler);
  return bot;
}

test("a message is acknowledged before its handler ends, and a crash in the handler is told, not repeated", async () => {
  const stuck = gate();
  const handler = vi.fn(stuck.pass);
  const teams = await start(botThat(handler));
  const chat = teams.personalChat(ana);
  const message = chat.activity({ text: "restart the servers" });

  expect((await teams.post(message)).status).toBe(200);
  await teams.crash();
  await teams.post(message);
  await teams.settle();

  expect(handler).toHaveBeenCalledOnce();
  expect(chat.texts).toEqual([expect.stringContaining("interrupted while handling “restart the servers” from Ana")]);
});

test("the sender is told if the database refuses what a handler did along the way", async () => {
  const paused = gate();
  const bot = botThat(async ({ thread }) => {
    await thread.keepFile({ name: "notes.txt", bytes: Buffer.from("notes") });
    await paused.pass();
    await thread.post("Kept.");
  });
  const teams = await start(bot, { allowFailures: true });
  await teams.app.runtime.kernel.db.transaction((tx) => tx.script("alter table pending rename column held to other"));
  const chat = teams.personalChat(ana);

  await teams.post(chat.activity({ text: "keep my notes" }));
  await expect.poll(() => teams.logs.map(({ msg }) => msg)).toContain("a handler's work could not be stored");
  paused.open();
  await teams.settle();

  expect(chat.texts).toEqual([expect.stringContaining("interrupted while handling “keep my notes”")]);
});

test("a handler that throws gives the user a reference and no internals", async () => {
  const teams = await start(
    botThat(() => Promise.reject(new Error("secret detail"))),
    { allowFailures: true },
  );
  const chat = teams.personalChat(ana);

  await chat.say("private words");

  const { reference } = teams.logs.find((line) => line.msg === "handler failed") ?? assert.fail("Nothing was logged.");
  expect(chat.texts).toEqual([`Something went wrong, and I could not finish that. Reference: ${reference}`]);
  expect(JSON.stringify(teams.logs)).not.toContain("private words");
});

test("an approval's logs hold neither its text nor its comment", async () => {
  const teams = await start(
    botOf(({ thread, input }) =>
      thread.awaitChoice(
        <YesNo text={input}>
          <Input name="note" />
        </YesNo>,
        { name: "q" },
      ),
    ),
  );
  const chat = teams.personalChat(ana);

  await chat.say("private words");
  await chat.lastCard.click("Approve", { fields: { note: "private note" } });

  expect(teams.logs.map((line) => line.msg)).toEqual(["listening", "asked", "answered"]);
  expect(JSON.stringify(teams.logs)).not.toMatch(/private|Ana/);
});

test("updates of state that race all count, and a value that breaks its schema is not stored", async () => {
  const count = defineState("count", z.number().default(0));
  const bot = botThat(({ conversationState }) => conversationState.update(count, (n) => n + 1));
  // @ts-expect-error The schema must refuse it too.
  bot.onCommand("break", ({ conversationState }) => conversationState.set(count, "many"));
  bot.onCommand("show", async ({ thread, conversationState }) => thread.post(await conversationState.get(count)));
  const chat = (await start(bot)).personalChat(ana);

  await Promise.all(Array.from({ length: 20 }, () => chat.say("add")));
  await expect(chat.say("break")).rejects.toThrow("expected number");
  await chat.say("show");

  expect(chat.lastMessage.text).toBe("20");
});

const Poll = ({ text }) => [
  <Text>{text}</Text>,
  <Input name="weight" type="number" />,
  (["up", "down"] as const).map((value) => (
    <Button onClick={vote} value={value}>
      {value}
    </Button>
  )),
];
const vote = defineAction("vote", z.enum(["up", "down"]), ({ thread, message, value, fields, from }) =>
  thread.update(message, <Poll text={`${from.name} ${value} ${JSON.stringify(fields)}`} />),
);

test("an action survives restarts, edits and the sweep, and gets the stored value", async () => {
  const teams = await start(botThat(({ thread }) => thread.post(<Poll text="Vote" />), { actions: [vote] }));
  const chat = teams.groupChat(ana, ben);
  await chat.say("poll");
  const card = chat.lastCard;
  const stale = card.clickOn("down", { as: ben });

  await teams.restart();
  await teams.advance("100d");
  await card.click("up", { fields: { weight: 2 } });
  expect(card.text).toBe('Ana up {"weight":2}');
  await chat.send(stale);
  expect(card.text).toBe("Ben down {}");

  await chat.send({ value: { ...stale.value, value: "sideways" } });
  await teams.groupChat(ana).send({ value: card.clickOn("up").value });
  await card.click("up", { fields: { weight: "heavy" } });
  expect(card.text).toBe("Ben down {}");
  expect(chat.lastMessage.text).toContain("weight must be a number");
});

test("an action on a question's card neither answers it nor can overwrite it", async () => {
  const card = (
    <YesNo>
      <Button onClick={vote} value="up">
        Details
      </Button>
    </YesNo>
  );
  const chat = (
    await start(botOf(({ thread }) => thread.awaitChoice(card, { name: "q" }), { actions: [vote] }))
  ).personalChat(ana);
  await chat.say("go");

  await chat.lastCard.click("Details");

  expect(chat.lastCard.buttons).toEqual(["Details", "Approve", "Reject"]);
});

test("an action that is not registered is refused when it is posted", async () => {
  const chat = (await start(botThat(({ thread }) => thread.post(<Poll text="Vote" />)))).personalChat(ana);

  await expect(chat.say("poll")).rejects.toThrow('Add "vote" to `actions`');
});

test("code outside any turn posts and starts flows in a known conversation, and only there", async () => {
  const bot = botOf(({ thread, input }) => input === "ask" && thread.awaitChoice(<YesNo />, { name: "q" }));
  const teams = await start(bot);
  const chat = teams.personalChat(ana);
  await expect(teams.app.thread(chat.id)).rejects.toThrow("has not been in");
  await chat.install();

  const thread = await teams.app.thread(chat.id);
  await thread.post("Good morning");
  await thread.start(bot.flow, "ask", { requester: ana });
  await teams.settle();

  expect(chat.texts).toEqual(["Good morning", expect.stringContaining("Open to Ana")]);
});

test("past its limit the bot refuses with a retryable status and stores nothing", async () => {
  const stuck = gate();
  const heard: string[] = [];
  const teams = await start(
    botThat(({ text }) => heard.push(text) && stuck.pass()),
    { env: { MAX_CONCURRENT: "2" } },
  );
  const messages = ["a", "b", "c"].map((text) => teams.personalChat(ana).activity({ text }));

  const statuses: number[] = [];
  for (const message of messages) statuses.push((await teams.post(message)).status);
  stuck.open();
  await teams.settle();
  statuses.push((await teams.post(messages[2])).status);

  expect(statuses).toEqual([200, 200, 503, 200]);
  expect(heard).toEqual(["a", "b", "c"]);
});
