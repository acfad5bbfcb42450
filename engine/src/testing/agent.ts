import { randomUUID } from "node:crypto";
import { createServer, type IncomingHttpHeaders } from "node:http";
import { json } from "node:stream/consumers";
import type { Wire } from "./connector.ts";
import { listenOnLoopback } from "./loopback.ts";

/** Text to say, a `toolCall(…)`, any AG-UI event, `{ type: "HANG_UP" }`, or a function to await before going on. */
type AgentAct = string | Wire | (() => unknown);
/** What the agent does in one run. */
export type AgentRun = AgentAct | readonly AgentAct[];

/**
 * For a script: the agent calls a tool. Arguments given as text are sent as they are.
 *
 * @example
 * const agent = await startAgent(toolCall("deploy", { version: "7" }), "It is live.");
 */
export const toolCall = (
  toolCallName: string,
  args: object | string = {},
  toolCallId: string = randomUUID(),
): Wire => ({
  type: "TOOL_CALL_CHUNK",
  toolCallId,
  toolCallName,
  delta: typeof args === "string" ? args : JSON.stringify(args),
});

/**
 * A stand-in for an agent on loopback. It speaks AG-UI, and does in each run what its script says.
 *
 * @example
 * const agent: TestAgent = await startAgent("Hello.");
 * const teams = await startTeams(bot, { env: agent.env });
 */
export class TestAgent {
  /** The input of each run so far. */
  readonly runs: Wire[] = [];
  /** The headers of the latest run. */
  headers: IncomingHttpHeaders = {};
  /** Pass these to `startTeams`. */
  env = { AGENT_URL: "" };

  readonly #server = createServer(async (request, response) => {
    const input = (await json(request)) as Wire;
    const { threadId, runId } = input;
    this.headers = request.headers;
    const run = this.script[this.runs.push(input) - 1] ?? { type: "RUN_ERROR", message: "The script has run out." };
    const send = (event: Wire) => response.write(`data: ${JSON.stringify(event)}\n\n`);
    const messageId = randomUUID();

    response.writeHead(200, { "content-type": "text/event-stream" });
    send({ type: "RUN_STARTED", threadId, runId });
    for (const act of [run, { type: "RUN_FINISHED" }].flat() as AgentAct[]) {
      if (typeof act === "function") await act();
      else if (typeof act === "string") send({ type: "TEXT_MESSAGE_CHUNK", messageId, delta: act });
      else if (act.type === "TOOL_CALL_CHUNK") send({ parentMessageId: messageId, ...act });
      else if (act.type === "HANG_UP") break;
      else if (!act.type.startsWith("RUN_")) send(act);
      else {
        send(act.type === "RUN_FINISHED" ? { threadId, runId, ...act } : act);
        break;
      }
    }
    response.end();
  });

  constructor(readonly script: AgentRun[]) {}

  /** What the bot told the agent of each tool call, as of the latest run. */
  get toolResults(): string[] {
    return (this.runs.at(-1)?.messages ?? []).flatMap((message: Wire) =>
      message.role === "tool" ? message.content : [],
    );
  }

  async listen(port = 0): Promise<this> {
    this.env = { AGENT_URL: await listenOnLoopback(this.#server, port) };
    return this;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }
}
