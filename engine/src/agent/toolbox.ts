// The tools that the agent is offered: the team's own, and those of its MCP servers.
import { EngineError } from "../support/errors.ts";
import type { AgentTurn } from "./context.ts";
import { checkApproval, type Tool } from "./tool.ts";

/**
 * An MCP server whose tools the agent may call, each under the name `<name>_<tool>`. It is reached by `url`
 * (Streamable HTTP) or started by `command` (stdio).
 *
 * @example
 * const tickets: McpServer = {
 *   name: "tickets",
 *   url: "https://tickets.example.com/mcp",
 *   headers: { authorization: `Bearer ${token}` },
 *   approvals: { search: "never", delete_project: { approvers: [lead] } },
 * };
 */
export type McpServer = {
  /** Up to 24 letters, digits and `-`. */
  name: string;
  /** The tools to offer, by the server's names for them. All of them by default. */
  only?: readonly string[];
  /** Who approves each tool's calls, as for `defineTool`. `"*"` is for those not listed, and is `"always"` by default. */
  approvals?: Readonly<Record<string, Tool["approval"]>>;
} & (
  | {
      url: string;
      /** A function is called for each connection, so that it can renew a token. */
      headers?: Record<string, string> | (() => Record<string, string> | Promise<Record<string, string>>);
    }
  | {
      command: string;
      args?: readonly string[];
      /** The program gets these and the likes of `PATH`, but none of the bot's settings. */
      env?: Record<string, string>;
    }
);

const KEYS = { url: ["url", "headers"], command: ["command", "args", "env"], both: ["name", "only", "approvals"] };

/** Throws on anything that could not work, and on a misspelt option, which might have been a stricter rule. */
export function checkServers(servers: readonly McpServer[]): void {
  for (const server of servers) {
    const { name, approvals = {} } = server;
    if (!/^[a-z\d-]{1,24}$/i.test(name ?? ""))
      throw new Error(`Name the MCP server "${name}" with up to 24 letters, digits and -.`);
    if (servers.some((other) => other !== server && other.name === name))
      throw new Error(`Two MCP servers are named "${name}". Rename one.`);
    if (!("url" in server ? /^https?:$/.test(URL.parse(server.url)?.protocol ?? "") : server.command))
      throw new Error(`The MCP server "${name}" needs an http:// or https:// \`url\`, or a \`command\`.`);
    const keys = [...KEYS.both, ...("url" in server ? KEYS.url : KEYS.command)];
    const unknown = Object.keys(server).find((key) => !keys.includes(key));
    if (unknown) throw new Error(`The MCP server "${name}" takes ${keys.join(", ")}, and not \`${unknown}\`.`);
    for (const [tool, approval] of Object.entries(approvals))
      if (typeof approval !== "function") checkApproval(`${name}_${tool}`, approval);
  }
}

/** With an `inputSchema`, the model is shown that in place of the `parameters`. */
export type OfferedTool = Tool & { readonly inputSchema?: Record<string, unknown> };

/** `missing` names the servers whose tools could not be had. */
export type Toolbox = { tools: readonly OfferedTool[]; missing: string[] };

export class ToolUnavailableError extends EngineError {}

type Listing = { isFresh?: boolean };

// A bot with no MCP server never loads the SDK.
const toolsOf = async ({ engine }: AgentTurn, server: McpServer, { isFresh = false }: Listing = {}) =>
  (await import("./mcp.ts")).toolsOf(server, engine, isFresh);

/** A server that is out of order costs the agent its tools, and no more. Only a step may call this. */
export async function toolboxOf(turn: AgentTurn): Promise<Toolbox> {
  const { tools = [], mcpServers = [] } = turn.options;
  const missing: string[] = [];
  const list = (server: McpServer) =>
    toolsOf(turn, server).catch((err) => {
      turn.engine.log.error({ err, run: turn.runId, server: server.name }, "MCP server failed");
      missing.push(server.name);
      return [];
    });
  const listed = (await Promise.all(mcpServers.map(list))).flat();
  return { tools: [...tools, ...listed.filter(({ name }) => !tools.some((own) => own.name === name))], missing };
}

/** Throws `ToolUnavailableError` if its server cannot say. Only a step may call this. */
export async function findTool(turn: AgentTurn, name: string, listing: Listing = {}): Promise<Tool | undefined> {
  const own = turn.options.tools?.find((tool) => tool.name === name);
  const server = turn.options.mcpServers?.find((one) => name.startsWith(`${one.name}_`));
  if (own || !server) return own;
  const tools = await toolsOf(turn, server, listing).catch((cause) => {
    throw new ToolUnavailableError(`The tools of the MCP server "${server.name}" could not be listed.`, { cause });
  });
  return tools.find((tool) => tool.name === name);
}
