import {
  type Conversation,
  containerOf,
  DeliveryError,
  type FileLink,
  homeOf,
  isLoopbackUrl,
  type Member,
  type Person,
  type Transport,
} from "copilotkit-teams-engine/platform";
import { LRUCache } from "lru-cache";
import type { Dispatcher } from "undici";
import Agent from "undici/lib/dispatcher/agent.js";
import * as z from "zod";
import { account } from "../inbound/activity.ts";
import { personOn } from "../inbound/conversation.ts";
import type { Route } from "../route.ts";
import type { Service } from "./files.ts";

type Answer = { id?: string; error?: { code?: string; message?: string }; message?: string; [key: string]: unknown };

const text = z.string().nullish();
const rosterPage = z.object({
  members: z.array(account.extend({ objectId: text, email: text, userPrincipalName: text, tenantId: text })),
  continuationToken: text,
});

const TIMEOUT_MS = 20_000;
/** A burst waits its turn: opening a connection for each call would delay acknowledgements, and use up ports. */
const MOST_CONNECTIONS = 100;

// It never retries or follows a redirect, so the token cannot be led elsewhere.
const agent = new Agent({
  connections: MOST_CONNECTIONS,
  // Over HTTP/2, one broken connection would leave every call on it in doubt.
  allowH2: false,
  headersTimeout: TIMEOUT_MS,
  bodyTimeout: TIMEOUT_MS,
  maxResponseSize: 1024 * 1024,
});

/**
 * The Bot Connector's REST API. An SDK's client would strip entities from what it sends, or retry in ways that break
 * the order of messages.
 */
export class Connector implements Transport {
  readonly #personalChats = new LRUCache<string, string>({ max: 10_000 });

  /** `token` is absent when the bot has no credentials. */
  constructor(private readonly token?: () => Promise<string>) {}

  async post(to: Conversation, activityJson: string): Promise<string | undefined> {
    const id = await this.#idOf(to);
    const answer = await this.#call(
      to,
      "POST",
      `/${encodeURIComponent(id)}/activities`,
      addressed(activityJson, to, id),
    );
    return typeof answer.id === "string" ? answer.id : undefined;
  }

  async update(to: Conversation, activityId: string, activityJson: string): Promise<void> {
    const id = homeOf({ ...to, id: await this.#idOf(to) }, activityId);
    await this.#call(to, "PUT", pathOf(id, activityId), addressed(activityJson, to, id, activityId));
  }

  async delete(to: Conversation, activityId: string): Promise<void> {
    await this.#call(to, "DELETE", pathOf(homeOf({ ...to, id: await this.#idOf(to) }, activityId), activityId));
  }

  async member(of: Conversation, id: string): Promise<Person | undefined> {
    const path = `/${encodeURIComponent(containerOf(await this.#idOf(of)))}/members/${encodeURIComponent(id)}`;
    try {
      const answer = await this.#call(of, "GET", path);
      return personOn(of.channel, account.parse({ aadObjectId: answer.objectId, ...answer }));
    } catch (error) {
      if (error instanceof DeliveryError && error.status === 404) return undefined;
      throw error;
    }
  }

  async members(of: Conversation): Promise<Member[]> {
    const path = `/${encodeURIComponent(containerOf(await this.#idOf(of)))}/pagedmembers?pageSize=500`;
    const members: Member[] = [];
    let token: string | null | undefined;
    do {
      const next = token ? `&continuationToken=${encodeURIComponent(token)}` : "";
      const page = rosterPage.parse(await this.#call(of, "GET", path + next));
      for (const { email, userPrincipalName, tenantId, objectId, ...member } of page.members) {
        // A shared channel has people of other organisations, whose addresses this one does not vouch for.
        if (tenantId && tenantId.toLowerCase() !== of.tenantId.toLowerCase()) continue;
        const person = personOn(of.channel, { ...member, aadObjectId: member.aadObjectId ?? objectId ?? undefined });
        members.push({ ...person, addresses: [email, userPrincipalName].flatMap((address) => address || []) });
      }
      token = page.continuationToken;
    } while (token);
    return members;
  }

  async download(from: Conversation, link: FileLink, limits: { bytes: number; signal: AbortSignal }) {
    return (await import("./files.ts")).download(this.#serviceOf(from), link, limits);
  }

  async upload(to: Conversation, url: string, bytes: Uint8Array): Promise<void> {
    await (await import("./files.ts")).upload(this.#serviceOf(to), url, bytes);
  }

  /** Asking for a personal chat that exists returns that chat, so this is safe to repeat. */
  async #idOf(to: Conversation): Promise<string> {
    const { member, tenantId } = to;
    const known = member ? this.#personalChats.get(to.id) : to.id;
    if (known) return known;
    const members = [{ id: member?.id ?? member?.aadObjectId }];
    const parameters = {
      bot: (to.route as Route).bot,
      members,
      isGroup: false,
      tenantId,
      channelData: { tenant: { id: tenantId } },
    };
    const { id } = await this.#call(to, "POST", "", JSON.stringify(parameters));
    if (typeof id !== "string") throw new DeliveryError(404, { code: "ConversationNotFound" });
    this.#personalChats.set(to.id, id);
    return id;
  }

  async #call(to: Conversation, method: string, path: string, body?: string): Promise<Answer> {
    const service = this.#serviceOf(to);
    const url = new URL(`${service.url.replace(/\/+$/, "")}/v3/conversations${path}`);
    const headers = { "content-type": "application/json", ...(await service.authorization()) };
    const { status, retryAfter, text } = await send(url, { method, headers, body }).catch(
      (error: NodeJS.ErrnoException) => {
        throw new DeliveryError(0, { code: error.code ?? error.message });
      },
    );
    const answer = parse(text);
    if (status >= 200 && status < 300) return answer;
    const message = answer.error?.message ?? answer.message;
    const code = String(message).includes("MessageWritesBlocked") ? "MessageWritesBlocked" : answer.error?.code;
    throw new DeliveryError(status, { code, message, retryAfterMs: delayOf(retryAfter) });
  }

  #serviceOf({ route }: Conversation): Service {
    const { serviceUrl: url, verified } = route as Route;
    const { token } = this;
    // The database may have been filled under other settings than today's.
    if (token ? !verified : !isLoopbackUrl(url)) throw new DeliveryError(403, { code: "UnverifiedServiceUrl" });
    return { url, authorization: async () => (token ? { authorization: `Bearer ${await token()}` } : {}) };
  }
}

const pathOf = (id: string, activityId: string) =>
  `/${encodeURIComponent(id)}/activities/${encodeURIComponent(activityId)}`;

function addressed(activityJson: string, to: Conversation, conversationId: string, id?: string): string {
  const address = { id, from: (to.route as Route).bot, conversation: { id: conversationId } };
  return JSON.stringify({ ...address, ...JSON.parse(activityJson) });
}

/** `agent.request` would be shorter, but the stream that it makes of each answer nearly doubles the CPU of a call. */
function send(
  { origin, pathname, search }: URL,
  request: Pick<Dispatcher.DispatchOptions, "method" | "headers" | "body">,
) {
  return new Promise<{ status: number; retryAfter?: string; text: string }>((resolve, reject) => {
    const chunks: Buffer[] = [];
    let status = 0;
    let retryAfter: string | undefined;
    agent.dispatch(
      { origin, path: pathname + search, ...request },
      {
        onRequestStart() {},
        onResponseStart(_, code, headers) {
          status = code;
          retryAfter = headers["retry-after"]?.toString();
        },
        onResponseData: (_, chunk) => void chunks.push(chunk),
        onResponseEnd: () => resolve({ status, retryAfter, text: Buffer.concat(chunks).toString() }),
        onResponseError: (_, error) => reject(error),
      },
    );
  });
}

/** Gateways answer in HTML, and some calls with nothing. */
function parse(text: string): Answer {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

/** Retry-After is a number of seconds or a date. */
function delayOf(header: string | undefined): number | undefined {
  const delay = Number(header) * 1000 || Date.parse(header ?? "") - Date.now();
  return delay > 0 ? delay : undefined;
}
