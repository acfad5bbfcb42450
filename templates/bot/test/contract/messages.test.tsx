// Messages and their neighbours in the Activity Protocol, in the shapes that Teams sends and expects.
import { expect, test, vi } from "vitest";
import * as z from "zod";
import { defineBot, defineState, Header, Text } from "#kit";
import { startTeams, user } from "#kit/testing";

const ana = user("Ana");
const ben = user("Ben");
const mention = (id: string, name: string) => ({ type: "mention", text: `<at>${name}</at>`, mentioned: { id, name } });
const ofBot = mention("28:test-bot", "Test bot");

test.each([
  "<at>Test bot</at> approve deploy 7",
  "<at>Test bot</at>&nbsp;APPROVE\u00a0deploy 7\n",
  "Approve <at>Test bot</at> deploy 7",
  "  approve\tdeploy 7 <at>Test bot</at>\r\n",
])("a command matches as typed: %j", async (text) => {
  const bot = defineBot();
  bot.onCommand("approve", ({ thread, argument }) => thread.post(argument));
  const chat = (await startTeams(bot)).groupChat(ana);

  await chat.send({ text, entities: [ofBot] });

  expect(chat.texts).toEqual(["deploy 7"]);
});

test("the longest command wins, and a longer word is no command", async () => {
  const bot = defineBot();
  bot.onCommand("list", ({ thread }) => thread.post("list"));
  bot.onCommand("list all", ({ thread }) => thread.post("list all"));
  bot.onMessage(({ thread }) => thread.post("other"));
  const chat = (await startTeams(bot)).personalChat(ana);

  for (const text of ["list  ALL", "list some", "listen"]) await chat.say(text);

  expect(chat.texts).toEqual(["list all", "list", "other"]);
});

test("mentions come as people, and only from entities", async () => {
  const [bot, heard] = [defineBot(), vi.fn()];
  bot.onMessage(heard);
  const chat = (await startTeams(bot)).channelThread(ana);

  await chat.send({
    text: "<at>Test bot</at> ask <at>Ben</at> in <at>General</at>, not <at>Cy</at>",
    entities: [ofBot, mention(ben.id, "Ben"), mention("19:general@thread.tacv2", "General"), { type: "clientInfo" }],
    channelData: { team: { id: "19:team@thread.tacv2" } },
  });

  expect(heard.mock.lastCall?.[0]).toMatchObject({
    text: "ask Ben in General, not <at>Cy</at>",
    mentions: [{ id: ben.id, name: "Ben" }],
    from: ana,
    files: [],
    activity: { channelData: { team: { id: "19:team@thread.tacv2" } } },
  });
});

test("an outbound mention has its entity, on text and on a card", async () => {
  const bot = defineBot();
  bot.onMessage(async ({ thread }) => {
    await thread.post("see [this](https://example.test)", { mention: [ben] });
    await thread.post(<Header>Look</Header>, { mention: [ben] });
  });
  const chat = (await startTeams(bot)).groupChat(ana, ben);

  await chat.say("hello");

  const [text, card] = chat.messages;
  expect(text?.activity).toMatchObject({
    text: expect.stringMatching(/^<at>Ben<\/at> see/),
    entities: [mention(ben.id, "Ben")],
  });
  expect(text?.text).not.toContain("](");
  expect(card?.card).toMatchObject({ msteams: { entities: [mention(ben.id, "Ben")] } });
  expect(card?.text).toBe("<at>Ben</at>\nLook");
});

test("a card's notification has its first two lines", async () => {
  const bot = defineBot();
  bot.onMessage(({ thread }) => thread.post([<Header>Deploy</Header>, <Text>Version 7</Text>, <Text>More</Text>]));
  const chat = (await startTeams(bot)).personalChat(ana);

  await chat.say("hello");

  expect(chat.lastMessage.activity.summary).toBe("Deploy – Version 7");
});

test("suggestions go out as imBack actions for the sender", async () => {
  const bot = defineBot();
  bot.onMessage(({ thread }) => thread.post("Which?", { suggest: ["This one"] }));
  const chat = (await startTeams(bot)).personalChat(ana);

  await chat.say("hello");

  expect(chat.lastMessage.activity.suggestedActions).toEqual({
    to: [ana.id],
    actions: [{ type: "imBack", title: "This one", value: "This one" }],
  });
});

test("several messages arrive in order, and can be edited and deleted", async () => {
  const bot = defineBot();
  const posted = defineState("posted", z.array(z.object({ id: z.string() })).default([]));
  bot.onCommand("post", async ({ thread, conversationState }) => {
    await conversationState.set(posted, [
      await thread.post("one"),
      await thread.post("two"),
      await thread.post("three"),
    ]);
  });
  bot.onCommand("change", async ({ thread, conversationState }) => {
    const [first, second] = await conversationState.get(posted);
    if (first) await thread.update(first, "ONE");
    if (second) await thread.delete(second);
  });
  const teams = await startTeams(bot);
  const chat = teams.personalChat(ana);

  await chat.say("post");
  expect(chat.texts).toEqual(["one", "two", "three"]);
  await teams.restart();
  await chat.say("change");

  expect(chat.texts).toEqual(["ONE", "three"]);
  expect(teams.connector.calls.map((call) => call.method)).toEqual(["POST", "POST", "POST", "PUT", "DELETE"]);
});

test("edits, deletions and reactions reach their handlers, although they share the message's id", async () => {
  const [bot, edited, deleted, reacted] = [defineBot(), vi.fn(), vi.fn(), vi.fn()];
  bot.onCommand("ping", ({ thread }) => thread.post("pong"));
  bot.onEdit(({ text }) => edited(text));
  bot.onDelete(({ activityId }) => deleted(activityId));
  bot.onReaction(({ added, removed, activityId }) => reacted(added, removed, activityId));
  const chat = (await startTeams(bot)).personalChat(ana);

  await chat.say("ping");
  await chat.editLast("pin");
  await chat.editLast("ping");
  await chat.deleteLast();
  await chat.lastMessage.react("like");

  expect(chat.texts).toEqual(["pong"]);
  expect(edited.mock.calls).toEqual([["pin"], ["ping"]]);
  expect(deleted.mock.calls).toEqual([[expect.stringMatching(/^\d+$/)]]);
  expect(reacted.mock.calls).toEqual([[["like"], [], chat.lastMessage.id]]);
});

test("typing goes both ways", async () => {
  const bot = defineBot();
  bot.onTyping(({ thread }) => thread.typing());
  const teams = await startTeams(bot);

  await teams.personalChat(ana).typing();

  expect(teams.connector.calls.map((call) => call.activity.type)).toEqual(["typing"]);
});

test("user state follows the person, and conversation state stays in its chat", async () => {
  const bot = defineBot();
  const count = defineState("count", z.number().default(0));
  bot.onMessage(async ({ thread, userState, conversationState }) => {
    const counts = [await userState.update(count, (n) => n + 1), await conversationState.update(count, (n) => n + 1)];
    await thread.post(counts.join("/"));
  });
  const teams = await startTeams(bot);
  const group = teams.groupChat(ana, ben);

  await teams.personalChat(ana).say("hello");
  await group.say("hello");
  await group.say("hello", { as: ben });

  expect(group.texts).toEqual(["2/1", "1/2"]);
});

const item = (type: string) => `itemscope itemtype="http://schema.skype.com/${type}"`;
const html = (content: string) => ({ contentType: "text/html", content });

async function heardOf(fields: object) {
  const [bot, heard] = [defineBot(), vi.fn()];
  bot.onMessage(heard);
  const chat = (await startTeams(bot)).groupChat(ana);
  await chat.send({ ...fields });
  return { ...heard.mock.lastCall?.[0], replies: chat.texts };
}

test.each([
  ["only HTML", "<p>a &lt; b&nbsp;&amp; c</p>\r\n<ul><li>one</li><li>two<br>2</li></ul>", "a < b & c\n- one\n- two\n2"],
  ["a link", '<p>see <a href="https://x.test/1?a&amp;b">Fix totals</a></p>', "see Fix totals (https://x.test/1?a&b)"],
  ["a bare address", '<a href="http://x.test/">x.test</a>', "x.test"],
  [
    "a quote",
    `<blockquote ${item("Reply")}><b itemprop="mri">Ben</b><p itemprop="preview">Down</p></blockquote><p>Why?</p>`,
    "In reply to a message from Ben:\n> Down\n\nWhy?",
  ],
  ["endless nesting", "<b>".repeat(5000), "…"],
])("a message with %s is read whole", async (_, content, text) => {
  expect(await heardOf({ attachments: [html(content)] })).toMatchObject({ text, replies: [] });
});

test("emoji are characters, and none counts as a file", async () => {
  const addresses = [1, 2, 3, 4, 5, 6].map((n) => `http://127.0.0.1/emoji/${n}.png`);
  const images = addresses.map((src) => `<img ${item("Emoji")} src="${src}" alt="👎">`);
  const pictures = addresses.map((contentUrl) => ({ contentType: "image/*", contentUrl }));

  const heard = await heardOf({ text: "ship? ", attachments: [...pictures, html(`<p>ship? ${images.join("")}</p>`)] });

  expect(heard).toMatchObject({ text: "ship? 👎👎👎👎👎👎", files: [], replies: [] });
});

test.each([
  { text: "<at>Ben</at> <at>de</at>&nbsp;<at>Benito</at> or <at>Ben</at>" },
  { attachments: [html("Ben de Benito or Ben".replace(/Ben\w*|de/g, `<span ${item("Mention")}>$&</span>`))] },
])("a name that comes a word at a time is whole, and a namesake is someone else: %#", async (fields) => {
  const entities = [...["Ben", "de", "Benito"].map((word) => mention(ben.id, word)), mention("29:other", "Ben")];

  expect(await heardOf({ ...fields, entities })).toMatchObject({
    text: "Ben de Benito or Ben",
    mentions: [
      { id: ben.id, name: "Ben de Benito" },
      { id: "29:other", name: "Ben" },
    ],
  });
});

test.each([
  ["19:a@thread.tacv2", "channel"],
  ["19:a@thread.skype;messageid=1", "channel"],
  ["19:a@thread.v2", "groupChat"],
  ["a:1;messageid=1", "personal"],
])("with no conversationType, %s is a %s", async (id, type) => {
  expect((await heardOf({ conversation: { id } })).thread.conversation.type).toBe(type);
});
