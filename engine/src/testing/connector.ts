import { createServer, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import { buffer, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Person } from "../people/person.ts";
import { listenOnLoopback } from "./loopback.ts";
import { emailOf, personalChatIdOf } from "./people.ts";
import { streamInfoOf, TestStreams } from "./streams.ts";

// biome-ignore lint/suspicious/noExplicitAny: tests reach into whatever went over the wire
export type Wire = Record<string, any>;

/** One request from the bot. `id` is the activity's: new for a POST, that of its stream or target otherwise. */
export type Call = {
  method: string;
  conversation: string;
  id: string;
  activity: Wire;
  headers: IncomingHttpHeaders;
  status: number;
};

export type Fault = {
  status?: number;
  code?: string;
  message?: string;
  headers?: Record<string, string>;
  delayMs?: number;
  /** The message appears although the bot is told that it failed. */
  arrives?: boolean;
};

const ROUTE = /^\/v3\/conversations(?:\/([^/]+)\/(activities|members|pagedmembers)(?:\/([^/?]+))?)?$/;

/** A stand-in for the Bot Connector on loopback. It keeps every call, and what each chat would show. */
export class TestConnector {
  /** Every call about an activity, with typing and failed calls. */
  readonly calls: Call[] = [];
  /** The messages as they stand now, oldest first. */
  readonly messages = new Map<string, { conversation: string; activity: Wire }>();
  /** A streamed message joins `messages` when its stream ends. */
  readonly streams = new TestStreams();
  /** Who is in each conversation. */
  readonly members = new Map<string, Person[]>();
  /** People whose personal chat the bot cannot open. */
  readonly notInstalled: Person[] = [];
  /** What the bot can download and has uploaded, by path, and the headers that it last sent for each. */
  readonly files = new Map<
    string,
    { bytes?: Uint8Array; contentType?: string; redirectTo?: string; headers?: IncomingHttpHeaders }
  >();
  /** Return a fault to fail or slow a call. */
  fault: (call: Call) => Fault | undefined | false = () => undefined;
  url = "";
  #lastId = 1_800_000_000_000;

  readonly #server = createServer(async (request, response) => {
    const file = this.files.get(request.url ?? "");
    if (file) {
      file.headers = request.headers;
      if (request.method === "PUT") file.bytes = await buffer(request);
      const headers = {
        "content-type": file.contentType ?? "application/octet-stream",
        location: file.redirectTo ?? "",
      };
      return void response
        .writeHead(file.redirectTo ? 302 : 200, headers)
        .end(request.method === "GET" ? file.bytes : "");
    }
    const { status, body, headers } = await this.#answer(request).catch(() => ({ status: 400, body: {}, headers: {} }));
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
  });

  async listen(): Promise<this> {
    this.url = await listenOnLoopback(this.#server);
    return this;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  newActivityId(): string {
    return String(++this.#lastId);
  }

  async #answer(request: IncomingMessage): Promise<{ status: number; body: object; headers?: Record<string, string> }> {
    const activity: Wire = JSON.parse((await text(request)) || "{}");
    const { pathname, searchParams } = new URL(request.url ?? "", this.url);
    const route = ROUTE.exec(pathname);
    if (!route) return failure({ status: 404 });
    const [conversation, resource, item] = route.slice(1).map((part) => part && decodeURIComponent(part));
    if (!conversation) {
      const wanted = activity.members[0].id;
      if (this.notInstalled.some(({ id, aadObjectId }) => wanted === id || wanted === aadObjectId))
        return failure({ status: 403, code: "BadArgument", message: "Bot is not installed in user's personal scope" });
      return {
        status: 201,
        body: { id: personalChatIdOf(find([...this.members.values()].flat(), wanted) ?? { id: wanted }) },
      };
    }
    const present = (resource?.endsWith("members") && this.members.get(conversation.split(";")[0] ?? "")) || [];
    if (resource === "pagedmembers") {
      const start = Number(searchParams.get("continuationToken"));
      const end = start + Number(searchParams.get("pageSize") ?? 200);
      const members = present.slice(start, end).map((person) => ({ ...person, email: emailOf(person) }));
      return { status: 200, body: { members, continuationToken: end < present.length ? String(end) : undefined } };
    }
    if (resource === "members") {
      const member = find(present, item);
      return member ? { status: 200, body: member } : failure({ status: 404, code: "MemberNotFoundInConversation" });
    }

    const { method = "", headers } = request;
    const id = method === "POST" ? (streamInfoOf(activity)?.streamId ?? this.newActivityId()) : (item ?? "");
    const call: Call = { method, conversation, id, activity, headers, status: 200 };
    const injected = this.fault(call) || {};
    const fault = ((!injected.status || injected.arrives) && this.streams.take(call)) || injected;
    call.status = fault.status ?? (method === "POST" || this.messages.has(id) || this.streams.has(id) ? 200 : 404);
    this.calls.push(call);
    if (call.status < 300 || fault.arrives) this.#show(call);
    if (fault.delayMs) await sleep(fault.delayMs);
    return call.status < 300 ? { status: call.status, body: { id } } : failure({ ...fault, status: call.status });
  }

  #show({ method, conversation, id, activity }: Call): void {
    if (method === "DELETE") this.messages.delete(id);
    else if (activity.type === "message") {
      this.messages.set(id, { conversation: this.messages.get(id)?.conversation ?? conversation, activity });
    }
  }
}

const find = (people: Person[], id?: string) => people.find((person) => person.id === id || person.aadObjectId === id);

const failure = ({ status = 500, code = "Failed", message, headers }: Fault) => ({
  status,
  headers,
  body: { error: { code, message } },
});
