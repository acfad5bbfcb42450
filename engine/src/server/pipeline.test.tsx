import { expect, test } from "vitest";
import * as z from "zod";
import { defineBot, defineFlow } from "#kit";
import { ana, ben, operator, start, YesNo } from "../../../test/support/teams.tsx";

const TOKEN = "t".repeat(40);
const release = defineFlow(
  "release",
  z.object({ version: z.string() }),
  async ({ thread, input }) => {
    const answer = await thread.awaitChoice(<YesNo text={input.version} />, { name: "q", approvers: [ben] });
    return { approved: answer.status === "answered" && answer.value === "yes" };
  },
  { pipeline: true },
);
const bot = defineBot({ flows: [release, defineFlow("private", z.any(), async () => {})] });

async function pipeline(env: Record<string, string> = { PIPELINE_TOKEN: TOKEN }) {
  const teams = await start(bot, { env });
  const chat = teams.groupChat(ana, ben);
  await chat.install();
  const call = async (method, path, body?, token = TOKEN) => {
    const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
    const response = await fetch(`${teams.app.url}/api/flows/${path}`, {
      method,
      headers,
      body: body && JSON.stringify(body),
    });
    await teams.settle();
    return { status: response.status, body: await response.json() };
  };
  return { teams, chat, call, request: { conversation: chat.id, input: { version: "7" } } };
}

test("a pipeline starts a flow once, however often it asks, and learns the outcome", async () => {
  const { teams, chat, call, request } = await pipeline();
  expect((await operator(teams, "conversations")).rows()).toMatchObject([{ id: chat.id, type: "groupChat" }]);

  const starts = await Promise.all([1, 2, 3].map(() => call("PUT", "release/runs/build-1", request)));
  expect(starts.map(({ status }) => status).sort()).toEqual([200, 200, 201]);
  expect((await call("GET", "release/runs/build-1")).body.status).toBe("waiting");
  expect(chat.messages).toHaveLength(1);
  await chat.lastCard.click("Approve", { as: ben });

  expect((await call("GET", "release/runs/build-1")).body).toMatchObject({
    status: "completed",
    result: { approved: true },
  });
  expect((await call("PUT", "release/runs/build-1", { ...request, input: { version: "8" } })).status).toBe(409);
});

test("anything else is refused, and starts nothing", async () => {
  const { chat, call, request } = await pipeline();

  const answers = [
    await call("PUT", "release/runs/1", request, ""),
    await call("PUT", "release/runs/1", request, "x".repeat(40)),
    await call("GET", "release/runs/1", undefined, "x".repeat(40)),
    await call("PUT", "private/runs/1", request),
    await call("PUT", "release/runs/1", { ...request, conversation: "unknown" }),
    await call("PUT", "release/runs/1", { ...request, input: { version: 7 } }),
    await call("GET", "release/runs/1"),
  ];

  expect(answers.map(({ status }) => status)).toEqual([401, 401, 401, 404, 404, 400, 404]);
  expect(answers[5].body.error).toContain("version");
  expect(chat.messages).toEqual([]);
});

test("the route does not exist without a token", async () => {
  const { call, request } = await pipeline({});

  expect((await call("PUT", "release/runs/1", request)).status).toBe(404);
});
