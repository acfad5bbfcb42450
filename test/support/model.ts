import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { listenOnLoopback } from "#engine/testing/loopback.ts";

/** Text, a tool call, a raw chunk, a function to await, or the reason that the completion ends with (null for none). */
type Act =
  | string
  | { call: string; with: object; id?: string }
  | { chunk: object }
  | { finish: string | null }
  | (() => unknown);

/** An HTTP error in place of a completion. */
type Refusal = { status: number; error: object };
// biome-ignore lint/suspicious/noExplicitAny: tests reach into whatever went over the wire
type Request = any;
type Completion = Act[] | Refusal;

/** A stand-in for a model on loopback, which speaks streamed chat completions. Each script entry is one completion. */
export async function startModel(...script: Array<Completion | ((request: Request) => Completion)>) {
  const requests: Request[] = [];
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    const entry = script[requests.push({ url, headers, ...((await json(request)) as object) }) - 1];
    const acts = typeof entry === "function" ? entry(requests.at(-1)) : entry;
    if (!acts) return void response.writeHead(400).end('{"error":{"message":"The script has run out."}}');
    if ("status" in acts) {
      response.writeHead(acts.status, { "content-type": "application/json", "x-should-retry": "false" });
      return void response.end(JSON.stringify({ error: acts.error }));
    }
    const about = { id: `c${requests.length}`, object: "chat.completion.chunk" };
    const frame = (chunk: object) => response.write(`data: ${JSON.stringify({ ...about, ...chunk })}\n\n`);
    const send = (delta: object, finish_reason: string | null = null) =>
      frame({ choices: [{ index: 0, delta, finish_reason }] });

    response.writeHead(200, { "content-type": "text/event-stream" });
    // Azure opens with a chunk that has no choices.
    frame({ choices: [] });
    send({ role: "assistant" });
    let calls = 0;
    let finish: string | null = "stop";
    for (const act of acts) {
      if (typeof act === "function") await act();
      else if (typeof act === "string") send({ content: act });
      else if ("chunk" in act) frame(act.chunk);
      else if ("finish" in act) finish = act.finish;
      else {
        const [index, args] = [calls++, JSON.stringify(act.with)];
        const id = act.id ?? `call_${requests.length}_${index}`;
        send({ tool_calls: [{ index, id, type: "function", function: { name: act.call, arguments: "" } }] });
        for (const part of [args.slice(0, 1), args.slice(1)])
          send({ tool_calls: [{ index, function: { arguments: part } }] });
        finish = "tool_calls";
      }
    }
    send({}, finish);
    response.end("data: [DONE]\n\n");
  });
  const url = `${await listenOnLoopback(server)}/v1`;
  return {
    url,
    script,
    requests,
    env: { AGENT_MODEL_URL: url, AGENT_MODEL: "stand-in", AGENT_MODEL_KEY: "test-key" },
    close: () => void server.close().closeAllConnections(),
  };
}
