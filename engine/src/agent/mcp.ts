// An MCP server's tools as tools of the bot. Nothing that the server says of a tool bears on who must approve it.
import {
  type CallToolResult,
  Client,
  type Tool as ListedTool,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import * as z from "zod";
import { type Internals, millisecondsOf } from "../bot/internals.ts";
import { clip, digestOf } from "../platform.ts";
import { type Schema, validatorOf } from "./form.tsx";
import type { McpServer, OfferedTool } from "./toolbox.ts";

/** For connecting, and for listing. */
const PATIENCE = { timeout: 15_000 };
const CALL_TIMEOUT = "10m";
const LIST_KEPT_MS = 60_000;
const LONGEST_DESCRIPTION = 2000;
const LONGEST_NAME = 64;

type Listing = { at: number; tools: Promise<OfferedTool[]> };

const listings = new WeakMap<McpServer, Listing>();

/** A failure is kept as long as a list is, so that a server that hangs does not hold up every run. */
export function toolsOf(server: McpServer, engine: Internals, isFresh: boolean): Promise<OfferedTool[]> {
  const known = listings.get(server);
  if (known && !isFresh && Math.abs(engine.now() - known.at) < LIST_KEPT_MS) return known.tools;
  const tools = list(server);
  listings.set(server, { at: engine.now(), tools });
  return tools;
}

async function list(server: McpServer): Promise<OfferedTool[]> {
  const { tools } = await connected(server, (client) => client.listTools(undefined, PATIENCE));
  const { only, approvals = {} } = server;
  // A misspelt or renamed tool would otherwise slip from its own rule to a laxer one.
  const names = tools.map(({ name }) => name);
  const unknown = [...Object.keys(approvals), ...(only ?? [])].find((name) => name !== "*" && !names.includes(name));
  if (unknown) throw new Error(`It has no tool "${unknown}", so none is offered. It has: ${names.join(", ")}.`);
  return tools.filter(({ name }) => only?.includes(name) ?? true).map((tool) => offered(server, tool));
}

function offered(server: McpServer, { name, description, title, inputSchema }: ListedTool): OfferedTool {
  const { approvals = {} } = server;
  const validator = validatorOf(inputSchema as Schema);
  return {
    name: nameForModels(`${server.name}_${name}`),
    description: clip(description || title || name, LONGEST_DESCRIPTION),
    inputSchema,
    // The arguments are checked and never changed, so the server gets what the card showed.
    parameters: z.looseObject({}).superRefine((args, context) => {
      for (const { message, path } of validator?.safeParse(args).error?.issues ?? [])
        context.addIssue({ code: "custom", message, path });
    }),
    approval: approvals[Object.hasOwn(approvals, name) ? name : "*"] ?? "always",
    timeout: CALL_TIMEOUT,
    run: async (args, { signal }) => {
      const options = { signal, timeout: millisecondsOf(CALL_TIMEOUT) };
      return textOf(await connected(server, (client) => client.callTool({ name, arguments: args }, options)));
    },
  };
}

/** MCP allows names that models do not. The digest keeps two that were changed apart. */
function nameForModels(name: string): string {
  const plain = name.replace(/[^\w-]/g, "_");
  if (plain === name && name.length <= LONGEST_NAME) return name;
  return `${plain.slice(0, LONGEST_NAME - 7)}_${digestOf(name).slice(0, 6)}`;
}

function textOf({ content, structuredContent, isError }: CallToolResult): string {
  const parts = content.map((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "resource_link") return `${part.name}: ${part.uri}`;
    return part.type === "resource" && "text" in part.resource ? part.resource.text : `[${part.type} left out]`;
  });
  const text = parts.join("\n\n") || (JSON.stringify(structuredContent) ?? "");
  return isError ? `The tool reported an error: ${text}` : text;
}

/** A call may come days after the list, and on another instance, so each has a connection of its own. */
async function connected<T>(server: McpServer, work: (client: Client) => Promise<T>): Promise<T> {
  const client = new Client({ name: "copilotkit-teams", version: "1" });
  const transport = await transportTo(server);
  try {
    await client.connect(transport, PATIENCE);
    return await work(client);
  } finally {
    // The result does not wait for a server that is slow to part.
    const ended = transport instanceof StreamableHTTPClientTransport && transport.terminateSession();
    const close = () => client.close().catch(() => {});
    const limit = setTimeout(close, PATIENCE.timeout).unref();
    void Promise.allSettled([ended]).then(() => {
      clearTimeout(limit);
      return close();
    });
  }
}

async function transportTo(server: McpServer) {
  if ("url" in server) {
    const headers = typeof server.headers === "function" ? await server.headers() : server.headers;
    return new StreamableHTTPClientTransport(new URL(server.url), { requestInit: { headers } });
  }
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const { command, args = [], env } = server;
  return new StdioClientTransport({ command, args: [...args], env });
}
