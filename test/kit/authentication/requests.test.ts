import { randomUUID } from "node:crypto";
import { describe, expect, onTestFinished, test } from "vitest";
import { serve } from "#engine/server/serve.ts";
import { TestConnector } from "#engine/testing/connector.ts";
import { TENANT_ID } from "#engine/testing/people.ts";
import { TestTeams } from "#engine/testing/teams.ts";
import { user } from "#kit/testing";
import { bot } from "../../../templates/bot/src/bot.tsx";
import { badHeaders, bearer, CLIENT_ID, startBotService } from "./bot-service.ts";

/** The sample bot with production's settings. Activities carry a good token unless a test says otherwise. */
class SignedTeams extends TestTeams {
  service!: Awaited<ReturnType<typeof startBotService>>;
  authorization!: string;

  override async start() {
    this.app = await serve(bot, this.settings, { authentication: this.service.overrides });
  }

  override post(activity: unknown) {
    return this.send(JSON.stringify(activity), this.authorization);
  }

  async send(body: string, authorization: string | undefined) {
    const headers = { "content-type": "application/json", ...(authorization && { authorization }) };
    const response = await fetch(`${this.app.url}/api/messages`, { method: "POST", headers, body });
    const text = await response.text();
    return { status: response.status, body: text ? JSON.parse(text) : undefined };
  }

  /** All that the bot has stored or sent, apart from its heartbeat. */
  async traces() {
    await this.settle();
    const rows = await this.app.runtime.kernel.db.transaction(async (tx) => {
      const select = (sql: string) => tx.rows({ sql }, []);
      const tables = await select("select name from sqlite_master where type = 'table' and name <> 'instances'");
      return Promise.all(tables.map(({ name }) => select(`select * from ${name}`)));
    });
    return { rows, calls: this.connector.calls.length, signIns: this.service.getToken.mock.calls.length };
  }
}

async function setUp(env = {}) {
  const production = { NODE_ENV: "production", BOT_TYPE: "UserAssignedMSI", CLIENT_ID, TENANT_ID, LOG_LEVEL: "silent" };
  const teams = new SignedTeams(bot, { env: { ...production, ...env } });
  teams.service = await startBotService();
  teams.authorization = await bearer((await teams.connector.listen()).url);
  onTestFinished(() => teams.stop());
  await teams.start();
  return { teams, chat: teams.personalChat(user("Ada")) };
}

const inTenant = (id: string) => ({
  text: "ping",
  conversation: { id: "a:guest", conversationType: "personal", tenantId: id },
  channelData: { tenant: { id } },
});

test("an approval goes round with a valid token, across a restart, and every reply carries the bot's token", async () => {
  const { teams, chat } = await setUp();
  await chat.say("approve deploy 7");
  const card = chat.lastCard;
  await teams.restart();
  await card.click("Approve");

  expect(card.buttons).toEqual([]);
  expect(chat.texts.at(-1)).toBe("Approved: deploy 7");
  const tokens = new Set(teams.connector.calls.map((call) => call.headers.authorization));
  expect([...tokens]).toEqual(["Bearer bot-token-1", "Bearer bot-token-2"]);
});

test.for(Object.entries(badHeaders))("%s gets 401, and nothing is stored or sent", async ([, badHeader]) => {
  const { teams, chat } = await setUp();
  await chat.say("approve deploy 7");
  const before = await teams.traces();
  const header = await badHeader(teams.connector.url);

  for (const fields of [{ text: "approve more" }, chat.lastCard.clickOn("Approve")]) {
    expect((await teams.send(JSON.stringify(chat.activity(fields)), header)).status).toBe(401);
  }
  expect(await teams.traces()).toEqual(before);

  await chat.lastCard.click("Approve");
  expect((await teams.traces()).rows).not.toEqual(before.rows);
});

test("a good token cannot lead the bot's own to another service URL", async () => {
  const { teams, chat } = await setUp();
  const elsewhere = await new TestConnector().listen();
  onTestFinished(() => elsewhere.close());
  await chat.say("approve deploy 7");

  const click = chat.activity({ ...chat.lastCard.clickOn("Approve"), serviceUrl: elsewhere.url });
  expect((await teams.post(click)).status).toBe(401);
  await chat.lastCard.click("Approve");
  expect(elsewhere.calls).toEqual([]);
});

test("while the keys cannot be fetched the sender is told to try again", async () => {
  const { teams, chat } = await setUp();
  const ping = chat.activity({ text: "ping" });
  teams.service.keys.state = "failing";
  expect((await teams.post(ping)).status).toBe(503);
  teams.service.keys.state = "up";
  await chat.send(ping);
  expect(chat.texts).toEqual(["pong"]);
});

describe("another tenant", () => {
  test("is refused by default, and leaves no trace", async () => {
    const { teams, chat } = await setUp();
    const before = await teams.traces();
    expect((await teams.post(chat.activity(inTenant(randomUUID())))).status).toBe(403);
    expect(await teams.traces()).toEqual(before);
  });

  test("is served once it is in ALLOWED_TENANTS", async () => {
    const tenant = randomUUID();
    const { teams, chat } = await setUp({ ALLOWED_TENANTS: tenant.toUpperCase() });
    await chat.send(inTenant(tenant));
    expect(teams.connector.calls.map((call) => call.activity.text)).toContain("pong");
  });
});

describe("another channel", () => {
  test("is refused by default, and leaves no trace", async () => {
    const { teams, chat } = await setUp();
    const before = await teams.traces();
    expect((await teams.post(chat.activity({ channelId: "sms" }))).status).toBe(403);
    expect(await teams.traces()).toEqual(before);
  });

  test("is served once it is in ALLOWED_CHANNELS, but cannot take over a Teams conversation", async () => {
    const { teams, chat } = await setUp({ ALLOWED_CHANNELS: "SMS" });
    await chat.say("ping");
    await chat.send({ text: "ping", channelId: "sms", conversation: { id: "sms-1" } });

    expect((await teams.post(chat.activity({ text: "ping", channelId: "sms" }))).status).toBe(403);
    expect(teams.connector.calls.map((call) => call.conversation)).toEqual([chat.id, "sms-1"]);
  });

  test("is not what Copilot is", async () => {
    const { chat } = await setUp();
    await chat.send({ text: "ping", channelId: "msteams:COPILOT" });
    expect(chat.texts).toEqual(["pong"]);
  });
});

describe("the limits", () => {
  test("admit a body of 256 KB", async () => {
    const { chat } = await setUp();
    await chat.send({ text: "ping", padding: "x".repeat(256 * 1024) });
    expect(chat.texts).toEqual(["pong"]);
  });

  test("refuse a huge or deeply nested body before any work", async () => {
    const { teams, chat } = await setUp();
    const before = await teams.traces();
    expect((await teams.post(chat.activity({ padding: "x".repeat(1024 * 1024) }))).status).toBe(413);
    const nested = JSON.stringify(chat.activity({ value: "HERE" })).replace(
      '"HERE"',
      "[".repeat(1e5) + "]".repeat(1e5),
    );
    expect((await teams.send(nested, teams.authorization)).status).toBe(400);
    expect(await teams.traces()).toEqual(before);
    expect(teams.service.keys.downloads).toBe(0);
  });

  test("admit 500 activities at once", async () => {
    const { teams } = await setUp();
    const chats = Array.from({ length: 500 }, (_, index) => teams.personalChat(user(`Person ${index}`)));
    const replies = await Promise.all(chats.map((chat) => teams.post(chat.activity({ text: "ping" }))));
    await teams.settle();
    expect(replies.map((reply) => reply.status)).toEqual(Array(500).fill(200));
    await expect.poll(() => chats.flatMap((chat) => chat.texts)).toEqual(Array(500).fill("pong"));
  });

  test("refuse what exceeds MAX_CONCURRENT without waiting for the rest", async () => {
    const { teams, chat } = await setUp({ MAX_CONCURRENT: "2" });
    teams.service.keys.state = "silent";
    const pings = Array.from({ length: 3 }, () => teams.post(chat.activity({ text: "ping" })));
    expect(await Promise.race(pings)).toEqual({ status: 503, body: { error: "The bot is busy." } });
  });
});
