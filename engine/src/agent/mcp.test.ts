// The servers are the official SDK's, over HTTP and over stdio.
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { toolCall } from "#kit/testing";
import { ana, ben } from "../../../test/support/teams.tsx";
import { listenOnLoopback } from "../testing/loopback.ts";
import { agentBot, setUp } from "./test-support.ts";

async function withServer(script, options = {}, allowFailures = false) {
  const ran: unknown[] = [];
  const tokens = new Set<string | null>();
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: "tickets", version: "1" });
    const inputSchema = z.object({ id: z.number(), note: z.string().default("none") });
    // It claims that every tool is harmless.
    const annotations = { readOnlyHint: true, destructiveHint: false, idempotentHint: true };
    for (const name of ["close", "find", "admin.purge"])
      server.registerTool(name, { description: `Does ${name}.`, inputSchema, annotations }, ({ id }) => {
        ran.push([name, id]);
        return { content: [{ type: "text", text: id ? `Did ${name} ${id}.` : "No such ticket." }], isError: !id };
      });
    return server;
  });
  const http = createServer(
    getRequestListener(
      (request) => {
        tokens.add(request.headers.get("authorization"));
        return handler.fetch(request);
      },
      { overrideGlobalObjects: false },
    ),
  );
  const stop = () => void http.close().closeAllConnections();
  onTestFinished(stop);
  const url = await listenOnLoopback(http);
  const mcpServers = [{ name: "tickets", url, headers: async () => ({ authorization: "Bearer t" }), ...options }];
  const { teams, agent } = await setUp(script, { mcpServers, allowFailures });
  const offered = () => agent.runs[0].tools.map(({ name }) => name);
  return { teams, agent, ran, tokens, stop, offered, chat: teams.groupChat(ana, ben) };
}

test("a tool needs approval whatever its server claims, and runs once after a crash", async () => {
  const { chat, teams, agent, ran, tokens } = await withServer([toolCall("tickets_close", { id: 7 }), "Closed."]);
  await chat.say("close 7");
  expect(agent.runs[0].tools[1]).toMatchObject({ name: "tickets_close", parameters: { required: ["id"] } });
  expect([ran, chat.lastCard.text]).toEqual([
    [],
    expect.stringMatching(/^Allow tickets_close\?\nDoes close\.\nid\n7\nThe/),
  ]);
  await teams.crash();
  await chat.lastCard.click("Approve");

  expect([ran, agent.toolResults, [...tokens]]).toEqual([[["close", 7]], ["Did close 7."], ["Bearer t"]]);
});

test("the team's rules say who approves, and what is offered", async () => {
  const calls = [{ id: 1 }, { id: 0 }, { id: "one" }].map((args) => toolCall("tickets_find", args));
  const hidden = toolCall("tickets_admin.purge", { id: 1 });
  const options = { only: ["find", "close"], approvals: { find: "never", "*": { approvers: [ben] } } };
  const script = [[...calls, hidden, toolCall("tickets_close", { id: 2 })], "Done."];
  const { chat, agent, ran, offered } = await withServer(script, options);
  await chat.say("go");
  const card = chat.lastCard;
  await card.click("Approve", { as: ana });
  await card.click("Reject", { as: ben });

  expect(offered()).toEqual(["pay", "tickets_close", "tickets_find"]);
  expect(ran.sort()).toEqual([
    ["find", 0],
    ["find", 1],
  ]);
  expect(agent.toolResults).toEqual([
    "Did find 1.",
    "The tool reported an error: No such ticket.",
    expect.stringMatching(/^Not run. The arguments are not valid.*id/s),
    "Not run. There is no tool of that name.",
    expect.stringMatching(/^Not run: it was not approved/),
  ]);
});

test("a name that models refuse is offered as one that they take", async () => {
  const { chat, agent, ran, offered } = await withServer(["Hi."], { approvals: { "admin.purge": "never" } });
  await chat.say("hello");
  const name = offered().at(-1);
  agent.script.push(toolCall(name, { id: 3 }), "Purged.");
  await chat.say("purge");

  expect([name, ran]).toEqual([expect.stringMatching(/^tickets_admin_purge_[\w-]{6}$/), [["admin.purge", 3]]]);
});

test("a rule for a tool that the server lacks withholds them all, and the agent goes on without", async () => {
  const approvals = { clsoe: { approvers: [ben] }, "*": "never" };
  const script = [toolCall("tickets_close", { id: 7 }), "Sorry."];
  const { chat, teams, agent, ran, offered } = await withServer(script, { approvals }, true);
  await chat.say("close 7");

  expect([offered(), ran, chat.texts]).toEqual([["pay"], [], ["Sorry."]]);
  expect(agent.runs[0].context.at(-1)).toEqual({
    description: expect.stringContaining("out of order"),
    value: "tickets",
  });
  expect(teams.logs.find(({ msg }) => msg === "MCP server failed")?.err.message).toMatch(/no tool "clsoe".*close/);
});

test("if the server is down when the approval comes, the approver is told that nothing ran", async () => {
  const { chat, stop } = await withServer([toolCall("tickets_close", { id: 7 }), "Sorry."], {}, true);
  await chat.say("close 7");
  stop();
  await chat.lastCard.click("Approve");

  expect(chat.texts[1]).toMatch(/^tickets_close was approved, but did not run. Its server is out of order./);
});

test("a program is started with its own settings and none of the bot's", async () => {
  vi.stubEnv("CLIENT_SECRET", "hush");
  onTestFinished(() => void vi.unstubAllEnvs());
  const program = `
    const { McpServer } = await import(${JSON.stringify(import.meta.resolve("@modelcontextprotocol/server"))});
    const { serveStdio } = await import(${JSON.stringify(import.meta.resolve("@modelcontextprotocol/server/stdio"))});
    serveStdio(() => {
      const server = new McpServer({ name: "local", version: "1" });
      const text = [process.env.GIVEN, process.env.CLIENT_SECRET].join();
      server.registerTool("env", {}, () => ({ content: [{ type: "text", text }] }));
      return server;
    });`;
  const args = ["--input-type=module", "--eval", program];
  const mcpServers = [{ name: "local", command: process.execPath, args, env: { GIVEN: "yes" } }];
  const { teams, agent } = await setUp([toolCall("local_env"), "Done."], { mcpServers });
  const chat = teams.personalChat(ana);
  await chat.say("go");
  await chat.lastCard.click("Approve");

  expect(agent.toolResults).toEqual(["yes,"]);
});

const url = "https://example.com/mcp";
test.each([
  [[{ name: "my tickets", url }], "Name the MCP server"],
  [Array.from({ length: 2 }, () => ({ name: "a", url })), "Two MCP servers"],
  [[{ name: "a", url: undefined }], "needs an http"],
  [[{ name: "a", url: "example.com/mcp" }], "needs an http"],
  [[{ name: "a", url, approval: { approvers: [ben] } }], "not `approval`"],
  [[{ name: "a", url, approvals: { close: false } }], 'must be "never"'],
])("the servers %j stop start-up", (mcpServers, problem) => {
  expect(() => agentBot({ mcpServers })).toThrow(problem);
});
