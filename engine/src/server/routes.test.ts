import { once } from "node:events";
import { request } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { defineBot } from "#kit";
import { startTeams, user } from "#kit/testing";

const ana = user("Ana");

async function served() {
  const bot = defineBot();
  bot.onMessage(({ thread, files }) => thread.post(`heard ${files.length}`));
  const teams = await startTeams(bot);
  const chat = teams.personalChat(ana);
  const post = async (body, headers = {}) => {
    const sent = request(`${teams.app.url}/api/messages`, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
    });
    sent
      .on("error", () => {})
      .end(typeof body === "string" ? body : JSON.stringify(chat.activity({ text: "hello", ...body })));
    const [response] = await once(sent, "response");
    await teams.settle();
    return { status: response.statusCode, text: await text(response) };
  };
  return { bot, teams, chat, post };
}

describe("with no credentials", () => {
  test.each([
    ["a tunnel", {}, { "x-forwarded-for": "192.0.2.1" }],
    ["a proxy", {}, { forwarded: "for=192.0.2.1" }],
    ["another host name", {}, { host: "bot.example.test" }],
    ["a web page", {}, { origin: "https://example.test" }],
    ["a page on this machine", {}, { origin: "http://localhost:8080" }],
    ["a page that hides its origin", {}, { "sec-fetch-site": "cross-site" }],
  ])("a request through %s is refused", async (_, body, headers) => {
    const { chat, post } = await served();

    expect((await post(body, headers)).status).toBe(403);
    expect(chat.messages).toEqual([]);
  });

  test.each(["https://example.invalid/", "http://localhost.example.invalid/", "http://127.0.0.1@example.invalid/"])(
    "the service URL %s is refused",
    async (serviceUrl) => {
      // This bot has no handler, so it would send nothing even if the guard failed.
      const teams = await startTeams(defineBot());

      expect((await teams.post(teams.personalChat(ana).activity({ serviceUrl }))).status).toBe(403);
    },
  );
});

describe("limits", () => {
  const nested = (levels) => JSON.parse(`${"[".repeat(levels)}${"]".repeat(levels)}`);

  test.each([
    ["a body of 900 KB", { padding: "x".repeat(900_000) }, {}, 200, ""],
    ["a body past 1 MB", { padding: "x".repeat(1_100_000) }, {}, 413, "larger than"],
    ["the same in chunks", { padding: "x".repeat(1_100_000) }, { "transfer-encoding": "chunked" }, 413, "larger than"],
    ["deep nesting", { value: nested(65) }, {}, 400, "nested"],
    ["nesting that would overflow a stack", "[".repeat(400_000) + "]".repeat(400_000), {}, 400, "nested"],
    ["a form post", {}, { "content-type": "text/plain" }, 415, "application/json"],
    ["a control character in an id", { conversation: { id: "a\0" } }, {}, 400, "conversation.id"],
    ["a message from nobody", { from: null }, {}, 400, "from"],
  ])("%s", async (_, body, headers, status, reason) => {
    const { post } = await served();

    expect(await post(body, headers)).toEqual({ status, text: expect.stringContaining(reason) });
  });

  test("500 activities at once are all taken", async () => {
    const { teams } = await served();
    const chats = Array.from({ length: 500 }, () => teams.groupChat(ana));

    const answers = await Promise.all(chats.map((chat) => teams.post(chat.activity({ text: "hello" }))));
    await teams.app.runtime.idle();

    expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([200]));
    expect(teams.connector.messages.size).toBe(500);
  });

  test("a conversation with too much unsent gets no new turns, and others do", async () => {
    const { bot, teams, chat, post } = await served();
    bot.onCommand("flood", ({ thread }) => Promise.all(Array.from({ length: 1002 }, () => thread.post("more"))));
    teams.connector.fault = (call) =>
      call.conversation === chat.id && { status: 429, headers: { "retry-after": "600" } };

    await chat.say("flood");

    expect((await post({})).status).toBe(503);
    await teams.groupChat(ana).say("hello");
  });

  test("an invoke whose handler hangs is still answered", async () => {
    const { bot, teams, chat } = await served();
    bot.onInvoke("slow", z.any(), () => new Promise(() => {}));

    expect((await teams.post(chat.activity({ type: "invoke", name: "slow" }))).status).toBe(504);
  });

  const health = ({ app }: { app: { url: string } }) =>
    Promise.all(["healthz", "readyz"].map(async (path) => (await fetch(`${app.url}/${path}`)).status));

  test("without its database the bot is alive but not ready, and acknowledges nothing", async () => {
    const { teams, post } = await served();
    expect(await health(teams)).toEqual([200, 200]);

    await teams.app.runtime.kernel.db.close();

    expect([(await post({})).status, ...(await health(teams))]).toEqual([503, 200, 503]);
  });

  test("the bot is not ready for as long as its database can be read but not written", async () => {
    const { teams } = await served();
    const { db } = teams.app.runtime.kernel;
    const [refuse, accept] =
      db.dialect === "sqlite"
        ? [
            "create trigger no_room before insert on instances begin select raise(abort, 'full'); end",
            "drop trigger no_room",
          ]
        : [
            "alter table instances add constraint no_room check (false) not valid",
            "alter table instances drop constraint no_room",
          ];

    await db.transaction((tx) => tx.script(refuse));
    expect(await health(teams)).toEqual([200, 503]);

    await db.transaction((tx) => tx.script(accept));
    expect(await health(teams)).toEqual([200, 200]);
  });
});

describe("attachments cannot make the bot call a private address", () => {
  test.each([
    "http://127.0.0.1",
    "https://127.0.0.1",
    "https://localhost",
    "https://2130706433",
    "https://[::ffff:127.0.0.1]",
  ])("%s, directly or by a redirect", async (host) => {
    const connected = vi.fn((socket) => socket.destroy());
    const inside = createServer(connected).listen(0, "127.0.0.1");
    onTestFinished(() => void inside.close());
    await once(inside, "listening");
    const { teams, chat } = await served();
    const url = `${host}:${(inside.address() as AddressInfo).port}/secret`;
    teams.connector.files.set("/moved", { redirectTo: url });

    const attachments = [url, `${teams.connector.url}/moved`].map((contentUrl, index) => ({
      contentType: "text/plain",
      name: `${index}.txt`,
      contentUrl,
    }));
    await chat.send({ attachments });

    expect(connected).not.toHaveBeenCalled();
    expect(chat.texts).toEqual([
      expect.stringMatching(/could not read “0.txt”.*\n.*could not read “1.txt”/),
      "heard 0",
    ]);
  });
});
