// Mastra and LangGraph themselves, served by CopilotKit's runtime. Only the model is a stand-in.
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { afterAll, beforeEach, describe, expect, test, vi } from "vitest";
import * as z from "zod";
import { agentBot, payTool } from "#engine/agent/test-support.ts";
import { listenOnLoopback } from "#engine/testing/loopback.ts";
import { startModel } from "../support/model.ts";
import { removeTempFolders, tempFolder } from "../support/project.ts";
import { ana, start } from "../support/teams.tsx";

const model = await startModel();
// Set before the packages load, which is when they decide on telemetry.
const QUIET = { COPILOTKIT_TELEMETRY_DISABLED: "true", MASTRA_TELEMETRY_DISABLED: "1", LANGSMITH_TRACING: "false" };
for (const [name, value] of Object.entries({
  ...QUIET,
  DO_NOT_TRACK: "1",
  LOG_LEVEL: "error",
  OPENAI_BASE_URL: model.url,
}))
  vi.stubEnv(name, value);

const dropped: string[] = [];
process.on("dropped", (table) => dropped.push(table));

async function mastraAgent() {
  const { Mastra } = await import("@mastra/core");
  const { Agent } = await import("@mastra/core/agent");
  const { InMemoryStore } = await import("@mastra/core/storage");
  const { createTool } = await import("@mastra/core/tools");
  const { MastraAgent } = await import("@ag-ui/mastra");
  const drop_table = createTool({
    id: "drop_table",
    description: "Drops a table.",
    inputSchema: z.object({ table: z.string() }),
    requireApproval: true,
    execute: async ({ table }) => {
      dropped.push(table);
      return `Dropped ${table}.`;
    },
  });
  const agent = new Agent({
    id: "dba",
    name: "dba",
    model: { id: "local/stand-in", url: model.url, apiKey: "test-key" },
    tools: { drop_table },
    instructions: ({ requestContext }) =>
      requestContext
        .get("ag-ui")
        ?.context.map(({ description, value }) => `${description}: ${value}`)
        .join("\n") ?? "",
  });
  const mastra = new Mastra({ agents: { agent }, storage: new InMemoryStore(), logger: false });
  return new MastraAgent({ agent: mastra.getAgent("agent"), resourceId: "teams" });
}

const { startServer } = await import("@langchain/langgraph-api/server");
const { LangGraphAgent } = await import("@ag-ui/langgraph");
const file = fileURLToPath(new URL("graphs.mjs", import.meta.url));
const graphs = Object.fromEntries(["graph", "parallel", "reviewed"].map((name) => [name, `${file}:${name}`]));
const langGraph = await startServer({ port: 0, host: "127.0.0.1", nWorkers: 4, cwd: tempFolder(), graphs });
const graphAgent = (graphId, options = {}) =>
  new LangGraphAgent({ deploymentUrl: `http://${langGraph.host}`, graphId, ...options });

const agents = {
  mastra: await mastraAgent(),
  "langgraph-legacy": graphAgent("graph"),
  langgraph: graphAgent("graph", { emitInterruptOutcome: true }),
  "langchain-middleware": graphAgent("reviewed", { emitInterruptOutcome: true }),
};
const parallel = {
  "parallel-legacy": graphAgent("parallel"),
  parallel: graphAgent("parallel", { emitInterruptOutcome: true }),
};
const { CopilotRuntime } = await import("@copilotkit/runtime/v2");
const { createCopilotNodeListener } = await import("@copilotkit/runtime/v2/node");
const server = createServer(
  createCopilotNodeListener({ runtime: new CopilotRuntime({ agents: { ...agents, ...parallel } }), basePath: "/api" }),
);
const url = await listenOnLoopback(server);

afterAll(async () => {
  server.close().closeAllConnections();
  model.close();
  await langGraph.cleanup();
  removeTempFolders();
});

beforeEach(() => {
  for (const list of [dropped, model.script, model.requests]) list.length = 0;
});

const drop = (table, id?) => ({ call: "drop_table", with: { table }, id });

async function setUp(name, ...script) {
  model.script.push(...script);
  const { tool, ran } = payTool();
  const bot = agentBot({ instructions: "Be brief.", tools: [tool] });
  const teams = await start(bot, { env: { AGENT_URL: `${url}/api/agent/${name}/run` } });
  return { teams, ran, chat: teams.personalChat(ana) };
}

describe.each(Object.keys(agents))("with %s", (name) => {
  test.each([
    ["a crash, then Approve", 1, ({ chat, teams }) => teams.crash().then(() => chat.lastCard.click("Approve"))],
    ["Reject", 0, ({ chat }) => chat.lastCard.click("Reject")],
    ["expiry", 0, ({ teams }) => teams.advance("8d")],
  ])("%s runs the tool %i times, and the conversation goes on", async (_, runs, end) => {
    const { teams, chat } = await setUp(name, [drop("orders")], ["Noted."], ["Bye."]);
    await chat.say("drop orders");
    expect([dropped, chat.lastCard.text]).toEqual([[], expect.stringMatching(/drop.*"orders"/is)]);
    await end({ teams, chat });
    await chat.say("thanks");

    expect([dropped, chat.texts.slice(-2)]).toEqual([Array(runs).fill("orders"), ["Noted.", "Bye."]]);
  });

  test("a model that reuses call_0 gets a card for each call, and each runs once when it is approved", async () => {
    const script = ["a", "b"].flatMap((table) => [[drop(table, "call_0")], ["Noted."]]);
    const { chat } = await setUp(name, ...script);
    for (const table of "ab") {
      await chat.say(`drop ${table}`);
      expect(chat.lastCard.text).toContain(`"${table}"`);
      await chat.lastCard.click("Approve");
    }

    expect([dropped, chat.lastMessage.text]).toEqual([["a", "b"], "Noted."]);
  });
});

describe.each(["mastra", "langgraph"])("as its recipe has it, %s", (name) => {
  test("tells its model the bot's instructions and the sender", async () => {
    const { chat } = await setUp(name, ["Hello."]);
    await chat.say("hello");

    expect(model.requests[0].messages[0].content).toMatch(new RegExp(`Be brief.*${ana.aadObjectId}`, "s"));
  });

  test("calls the bot's own tool, again and again as call_0", async () => {
    const script = ["A", "B", "B"].flatMap((to) => [[{ call: "pay", with: { to }, id: "call_0" }], ["Paid."]]);
    const { chat, ran } = await setUp(name, ...script);
    for (const to of "ABB") {
      await chat.say(`pay ${to}`);
      await chat.lastCard.click("Approve");
    }

    expect([ran.map(({ to }) => to), chat.lastMessage.text]).toEqual([["A", "B", "B"], "Paid."]);
  });
});

test.each(Object.keys(parallel))("two interrupts at once each have a card, and their own answer: %s", async (name) => {
  const { chat } = await setUp(name, [drop("a"), drop("b")], ["Noted."]);
  await chat.say("drop both");
  const [a, b] = ['"a"', '"b"'].map((table) => chat.messages.find(({ text }) => text.includes(table)));
  await a.click("Reject");
  await b.click("Approve");

  expect([dropped, chat.lastMessage.text]).toEqual([["b"], "Noted."]);
});
