import { once } from "node:events";
import type { AddressInfo } from "node:net";
import express from "express";
import { expect, onTestFinished, test } from "vitest";
import { TENANT_ID } from "#engine/testing/people.ts";
import { TestTeams } from "#engine/testing/teams.ts";
import { defineBot, mount } from "#kit";
import { user } from "#kit/testing";
import { approval } from "../../../templates/bot/src/flows/approval.tsx";
import { bearer, CLIENT_ID, startBotService } from "./bot-service.ts";

const PRODUCTION = { NODE_ENV: "production", BOT_TYPE: "UserAssignedMSI", CLIENT_ID, TENANT_ID };

/** Mounted in a host that checks no token at all, and asks for an approval when an activity's text is "deploy". */
async function setUp(env: object = PRODUCTION) {
  const bot = defineBot({ flows: [approval] });
  bot.onCommand("ping", ({ thread }) => thread.post("pong"));
  const teams = new TestTeams(bot, { env: { ...env, LOG_LEVEL: "silent" } });
  const service = await startBotService();
  const headers = {
    "content-type": "application/json",
    authorization: await bearer((await teams.connector.listen()).url),
  };
  const approvals = await mount(bot, teams.settings, { authentication: service.overrides });

  const heard: string[] = [];
  const app = express();
  app.post("/unparsed", approvals.middleware);
  app.post("/bot", express.json(), approvals.middleware, async ({ body }, response) => {
    heard.push(body.text ?? body.type);
    if (body.text === "deploy") await approvals.turn().thread.start(approval, { what: "deploy", approvers: [] });
    response.json({ from: "host" });
  });
  app.use((error, _request, response, _next) => response.status(500).json({ error: error.message }));
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const post = async (activity: unknown, changes = {}, path = "/bot") => {
    const request = { method: "POST", headers: { ...headers, ...changes }, body: JSON.stringify(activity) };
    const response = await fetch(url + path, request);
    return { status: response.status, body: await response.json().catch(() => undefined) };
  };
  Object.assign(teams, { app: { ...approvals, url }, post });
  onTestFinished(() => teams.stop().finally(() => server.close()));
  return { teams, approvals, service, heard, post, chat: teams.personalChat(user("Ada")) };
}

test("the host gets all but the mounted bot's commands and clicks", async () => {
  const { chat, heard, post } = await setUp();
  await chat.say("ping");
  await chat.say("deploy");
  await chat.lastCard.click("Approve");

  expect(await post(chat.activity({ type: "invoke", name: "adaptiveCard/action" }))).toEqual({
    status: 200,
    body: { from: "host" },
  });
  expect(heard).toEqual(["deploy", "invoke"]);
  expect([chat.texts[0], chat.texts.at(-1)]).toEqual(["pong", "Approved: deploy"]);
});

test("a token that only the host accepts reaches the host, and neither starts nor answers a request", async () => {
  const { teams, chat, heard, post } = await setUp();
  await chat.say("deploy");
  const wrong = { authorization: await bearer(`${teams.connector.url}/other`) };

  expect((await post(chat.activity({ text: "hello" }), wrong)).status).toBe(200);
  expect((await post(chat.activity({ text: "deploy" }), wrong)).body.error).toContain("The token is not valid");
  expect((await post(chat.activity(chat.lastCard.clickOn("Approve")), wrong)).status).toBe(401);
  await teams.settle();

  expect(heard).toEqual(["deploy", "hello", "deploy"]);
  expect(chat.messages).toHaveLength(1);
  expect(chat.lastCard.buttons).toHaveLength(2);
});

test("without the database the host goes on, and a click is not acknowledged", async () => {
  const { approvals, chat, post } = await setUp();
  await chat.say("deploy");
  await approvals.runtime.kernel.db.close();

  expect((await post(chat.activity({ text: "hello" }))).body).toEqual({ from: "host" });
  expect((await post(chat.activity(chat.lastCard.clickOn("Approve")))).status).toBe(503);
});

test("an uninstall reaches the host, and cancels the open request", async () => {
  const { chat, heard } = await setUp();
  await chat.say("deploy");
  const click = chat.lastCard.clickOn("Approve");

  await chat.send({ type: "installationUpdate", action: "remove" });
  await chat.send(click);

  expect(heard).toEqual(["deploy", "installationUpdate"]);
  expect(chat.texts).not.toContain("Approved: deploy");
});

test("with no credentials, nothing that comes through a proxy starts a flow", async () => {
  const { chat, post } = await setUp({});
  const { body } = await post(chat.activity({ text: "deploy" }), { via: "1.1 tunnel" });
  expect(body.error).toContain("Set CLIENT_ID");
});

test("mistakes in the wiring are named", async () => {
  const { teams, approvals, chat, post } = await setUp();
  expect((await post(chat.activity({ text: "hello" }), {}, "/unparsed")).body.error).toContain("express.json()");
  expect(() => approvals.turn()).toThrow("behind `middleware`");

  const greedy = defineBot();
  greedy.onMessage(() => {});
  await expect(mount(greedy, teams.settings)).rejects.toThrow("`onMessage` would take every message");
});
