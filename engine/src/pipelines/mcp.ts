// A caller's flows as MCP tools. Nothing is kept between requests, so any instance serves any, also after a restart.
import {
  type CallToolResult,
  createMcpHandler,
  McpServer,
  type StandardSchemaWithJSON,
} from "@modelcontextprotocol/server";
import {
  type DetailedTask,
  declaresTasksExtension,
  type TaskStore,
  TasksExtension,
} from "@modelcontextprotocol/server/ext/tasks";
import type { Logger } from "pino";
import * as z from "zod";
import { type Report, reportOf } from "../bot/callers.ts";
import type { Flow } from "../bot/flow.ts";
import { PipelineError } from "./access.ts";
import { jsonSchemaOf } from "./openapi.ts";
import { type CallerRuns, type RunName, startRequest } from "./runs.ts";
import type { Waiters } from "./waiters.ts";

/** Clients give a call 60 s by default. */
const LONGEST_WAIT_SECONDS = 50;

const key = z.string().min(1).max(512);
const runName = z.strictObject({ flow: z.string().describe("The name of the tool that started it."), key });
const startArguments = startRequest.pick({ conversation: true, input: true }).extend({
  key: key.describe("Your name for this request, such as a UUID. Repeating a call with it asks nobody twice."),
});
const getArguments = runName.extend({
  wait: z.number().min(0).optional().describe(`Seconds to wait for it to settle, up to ${LONGEST_WAIT_SECONDS}.`),
});

const HOW_TO_READ =
  "People may take hours or days. Until `settled` is true nothing is decided: do not go ahead. " +
  "Then only `result` says whether they agreed.";

type Host = { runs: CallerRuns; waiters: Waiters; log: Logger };

/** Answers one request of a caller that has been authenticated. */
export function answerMcp(host: Host, request: Request, parsedBody: unknown): Promise<Response> {
  const onerror = (err: Error) => host.log.debug({ err }, "MCP request refused");
  // The list of tools never changes, so there is nothing to hold a stream open for.
  return createMcpHandler(() => serverFor(host), { onerror, maxSubscriptions: 0 }).fetch(request, { parsedBody });
}

function serverFor({ runs, waiters, log }: Host): McpServer {
  // The SDK passes on whatever is thrown, and the text of a fault is for operators.
  const guarded = <T>(work: Promise<T>) =>
    work.catch((err) => {
      if (err instanceof PipelineError) throw err;
      log.error({ err }, "request failed");
      throw new Error("The bot could not handle that just now. Send the same call again.");
    });
  const tasks = new TasksExtension(tasksOf(runs, guarded));
  const server = new McpServer(
    { name: "teams-approvals", version: "1" },
    { instructions: HOW_TO_READ, capabilities: { tools: { listChanged: false } }, extensions: [tasks] },
  );

  for (const flow of runs.flows) {
    if (!isToolName(flow.name)) {
      log.warn({ flow: flow.name }, "flow left out of MCP: its name cannot be a tool's");
      continue;
    }
    const purpose = flow.schema.description ?? `Starts the "${flow.name}" flow in Microsoft Teams.`;
    const description = `${purpose} ${HOW_TO_READ} Follow it with get_run.`;
    const tool = { description, inputSchema: argumentsOf(flow), annotations: { idempotentHint: true } };
    server.registerTool(flow.name, tool, async ({ key, ...request }, context) => {
      const name = { flow: flow.name, key };
      await guarded(runs.start(name, request));
      if (declaresTasksExtension(context)) return tasks.create(context, { context: name });
      return resultOf(name, await guarded(runs.report(name)));
    });
  }

  server.registerTool(
    "get_run",
    { description: `Reads a run. ${HOW_TO_READ}`, inputSchema: getArguments, annotations: { readOnlyHint: true } },
    async ({ wait = 0, ...name }, { mcpReq }) => {
      const report = await guarded(runs.report(name));
      return resultOf(name, await waiters.wait(report, Math.min(wait, LONGEST_WAIT_SECONDS), mcpReq.signal));
    },
  );
  server.registerTool(
    "cancel_run",
    {
      description: "Withdraws a run and closes its cards. One that has ended stays as it is.",
      inputSchema: runName,
      annotations: { idempotentHint: true },
    },
    async (name) => {
      await guarded(runs.withdraw(name));
      return resultOf(name, await guarded(runs.report(name)));
    },
  );
  return server;
}

const isToolName = (name: string) => /^[\w.-]{1,128}$/.test(name) && name !== "get_run" && name !== "cancel_run";

/** Shows the flow's schema and lets the input through unchanged, since the run applies that schema itself. */
function argumentsOf(flow: Flow): StandardSchemaWithJSON<unknown, z.output<typeof startArguments>> {
  const shown = () => jsonSchemaOf(startArguments.extend({ input: flow.schema }));
  const { version, vendor, validate } = startArguments["~standard"];
  return { "~standard": { version, vendor, validate, jsonSchema: { input: shown, output: shown } } };
}

const PENDING = "PENDING. Nothing is decided, so do not go ahead. Call get_run with this flow and key, and `wait`.";

/** A model reads a call that succeeds as good news, so the text begins with what it must not assume. */
function resultOf(name: RunName, report: Report): CallToolResult {
  const verdict = !report.settled
    ? PENDING
    : report.result === undefined
      ? `The run is ${report.status}, with no result. That is not consent.`
      : "The run is settled. Only its `result` says whether anyone agreed.";
  const structuredContent = { ...name, ...report };
  return {
    content: [{ type: "text", text: `${verdict}\n${JSON.stringify(structuredContent)}` }],
    structuredContent,
    isError: report.status === "failed",
  };
}

const taskIdOf = ({ flow, key }: RunName) => Buffer.from(JSON.stringify({ flow, key })).toString("base64url");

function runNameOf(taskId: string): RunName | undefined {
  try {
    return runName.parse(JSON.parse(Buffer.from(taskId, "base64url").toString()));
  } catch {
    return undefined;
  }
}

/** A task is a run under another name. Its id is no secret: it is looked up among the caller's own runs. */
function tasksOf(runs: CallerRuns, guarded: <T>(work: Promise<T>) => Promise<T>): TaskStore {
  async function taskOf(name: RunName): Promise<DetailedTask> {
    const run = await guarded(runs.find(name));
    const report = reportOf(run);
    const task = {
      taskId: taskIdOf(name),
      createdAt: new Date(run.created_at).toISOString(),
      lastUpdatedAt: new Date(run.finished_at ?? run.created_at).toISOString(),
      ttlMs: null,
      pollIntervalMs: 2000,
    };
    if (!report.settled) return { ...task, status: "working", statusMessage: "Nothing is decided yet." };
    if (report.status === "cancelled") return { ...task, status: "cancelled" };
    return { ...task, status: "completed", result: resultOf(name, report) };
  }

  async function ifKnown<T>(taskId: string, work: (name: RunName) => Promise<T>): Promise<T | undefined> {
    const name = runNameOf(taskId);
    try {
      return name && (await work(name));
    } catch (error) {
      if (error instanceof PipelineError) return undefined;
      throw error;
    }
  }

  return {
    async create({ context }) {
      const { taskId, status, createdAt, lastUpdatedAt, ttlMs, pollIntervalMs } = await taskOf(runName.parse(context));
      return { taskId, status, createdAt, lastUpdatedAt, ttlMs, pollIntervalMs };
    },
    get: (taskId) => ifKnown(taskId, taskOf),
    // Answers come from people in Teams, and never from the client.
    update: async (taskId) => Boolean(await ifKnown(taskId, taskOf)),
    cancel: async (taskId) => Boolean(await ifKnown(taskId, (name) => guarded(runs.withdraw(name)).then(() => true))),
  };
}
