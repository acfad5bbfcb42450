import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { describe, expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { defineFlow } from "#kit";
import type { TestTeams } from "#kit/testing";
import { ben } from "../../../test/support/teams.tsx";
import { AUDIT, DEPLOY, withCallers } from "./test-support.ts";

/** The official client. It keeps its connection when the bot comes back on another port. */
async function connect(teams: TestTeams, options: ConstructorParameters<typeof Client>[1] = {}, token = DEPLOY) {
  const client = new Client({ name: "test", version: "1" }, options);
  const transport = new StreamableHTTPClientTransport(new URL(`${teams.app.url}/mcp`), {
    requestInit: { headers: { authorization: `Bearer ${token}` } },
    fetch: (_, init) => fetch(`${teams.app.url}/mcp`, init),
  });
  await client.connect(transport);
  onTestFinished(() => client.close());
  return client;
}

const modern = { versionNegotiation: { mode: "auto" } } as const;
const pipeline = { pipeline: true };
const name = { flow: "ask", key: "1" };

describe.each([
  ["a client of 2025", {}],
  ["a current client without tasks", modern],
])("%s", (_, options) => {
  test("asks once, reads pending as pending, and learns the decision after a restart", async () => {
    const { teams, chat, call, request } = await withCallers();
    const client = await connect(teams, options);
    await client.listTools();
    const start = () => client.callTool({ name: "ask", arguments: { key: "1", ...request } });

    for (const pending of [await start(), await start(), await client.callTool({ name: "get_run", arguments: name })]) {
      expect(pending.structuredContent).toMatchObject({ ...name, settled: false });
      expect(pending.content).toMatchObject([{ text: expect.stringMatching(/^PENDING/) }]);
      expect(JSON.stringify(pending)).not.toMatch(/approved|"result"/i);
    }
    await teams.restart();
    const waiting = client.callTool({ name: "get_run", arguments: { ...name, wait: 50 } });
    await chat.lastCard.click("Approve", { as: ben });

    expect((await waiting).structuredContent).toMatchObject({ settled: true, result: { approved: true } });
    expect(chat.messages).toHaveLength(1);
    expect((await call("GET", "ask/runs/1")).body.result.approved).toBe(true);
  });

  test("withdraws a request, and is told of its mistakes", async () => {
    const { teams, chat, request } = await withCallers();
    const client = await connect(teams, options);
    await client.callTool({ name: "ask", arguments: { key: "1", ...request } });

    const mistakes = [
      ["ask", { key: "1", ...request, input: { ...request.input, title: "Deploy 8" } }, "Use a new key"],
      ["ask", { key: "2", ...request, input: { approvers: request.input.approvers } }, "title"],
      ["ask", request, "key"],
      ["get_run", { flow: "ask", key: "2" }, "no run"],
    ] as const;
    for (const [tool, args, text] of mistakes) {
      const result = await client.callTool({ name: tool, arguments: args });
      expect(result).toMatchObject({ isError: true, content: [{ text: expect.stringContaining(text) }] });
    }
    const cancelled = await client.callTool({ name: "cancel_run", arguments: name });
    await teams.settle();

    expect(cancelled.content).toMatchObject([{ text: expect.stringContaining("not consent") }]);
    expect(chat.lastCard.text).toContain("withdrew it");
  });
});

test("a client with tasks follows a task across a restart, and no other caller can", async () => {
  const { teams, chat, request } = await withCallers();
  const [tasks, theirs] = [new TasksClientExtension(), new TasksClientExtension()];
  await connect(teams, { ...modern, extensions: [tasks] });
  await connect(teams, { ...modern, extensions: [theirs] }, AUDIT);
  const start = async (key: string) => {
    const outcome = await tasks.callTool({ name: "ask", arguments: { key, ...request } });
    await teams.settle();
    return outcome.kind === "task" ? outcome.task.taskId : expect.unreachable();
  };
  const id = await start("1");

  await teams.restart();
  await expect(theirs.get(id)).rejects.toThrow("Task not found");
  await expect(theirs.cancel(id)).rejects.toThrow("Task not found");
  await expect(tasks.get("nonsense")).rejects.toThrow("Task not found");
  await tasks.update(id, { decision: { action: "accept" } });
  expect((await tasks.get(id)).status).toBe("working");
  await chat.lastCard.click("Reject", { as: ben });

  const rejected = { status: "completed", result: { structuredContent: { result: { approved: false } } } };
  expect(await tasks.waitFor(id)).toMatchObject(rejected);
  expect(await tasks.waitFor(await start("1"))).toMatchObject(rejected);

  const second = await start("2");
  await tasks.cancel(second);
  await teams.settle();
  expect((await tasks.get(second)).status).toBe("cancelled");
  expect(chat.lastCard.buttons).toEqual([]);
});

test("the tools are the caller's flows, with their schemas, which are applied once", async () => {
  const doubled = z.number().transform((count) => count * 2);
  const flows = [
    defineFlow("double", doubled, async ({ input }) => input, pipeline),
    defineFlow("get_run", z.unknown(), async () => {}, pipeline),
    defineFlow("private", z.unknown(), async () => {}),
  ];
  const { teams, call } = await withCallers({ flows });
  const [client, theirs] = [await connect(teams), await connect(teams, {}, AUDIT)];

  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(["ask", "double", "get_run", "cancel_run"]);
  expect(tools[0]?.inputSchema).toMatchObject({ properties: { input: { required: ["title", "approvers"] } } });
  expect(JSON.stringify(tools)).not.toContain("\\p{");
  expect((await theirs.listTools()).tools.map(({ name }) => name)).toEqual(["ask", "get_run", "cancel_run"]);
  await expect(theirs.callTool({ name: "double", arguments: { key: "1", input: 2 } })).rejects.toThrow("not found");
  await client.callTool({ name: "double", arguments: { key: "1", input: 2 } });
  expect((await call("GET", "double/runs/1?wait=20")).body.result).toBe(4);
});

test("/mcp needs a token, takes one message at a time, and shares the caller's rate limit", async () => {
  const { teams, call } = await withCallers({ env: { CALLER_DEPLOY_RATE: "3" } });
  const ping = { jsonrpc: "2.0", id: 1, method: "ping" };
  const post = async (body: unknown, token = DEPLOY) => {
    const accept = "application/json, text/event-stream";
    const headers = { accept, "content-type": "application/json", authorization: `Bearer ${token}` };
    return (await fetch(`${teams.app.url}/mcp`, { method: "POST", headers, body: JSON.stringify(body) })).status;
  };
  await call("GET", "openapi.json");

  const statuses = [await post(ping, "wrong"), await post([ping, ping]), await post(ping), await post(ping)];

  expect(statuses).toEqual([401, 400, 200, 429]);
});
