import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Agent, createServer, type IncomingMessage, request } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export const TENANT_ID = "be7c0000-0000-4000-8000-000000000000";
const WAIT_MS = 60_000;

type Sent = {
  id: string;
  method?: string;
  text?: string;
  attachments?: [{ content: { actions?: [{ data: object }] } }];
};
export type Asked = { conversation: string; card: Sent; acknowledged: Promise<unknown> };

/** Both ends of Teams on loopback. Unlike the testing kit it keeps nothing, so that it stays light under load. */
export class Teams {
  url = "";
  calls = 0;
  /** How long the connector takes to answer. */
  delayMs = 0;
  authorization: string | undefined;
  readonly #agent = new Agent({ keepAlive: true });
  readonly #listeners = new Map<string, (sent: Sent) => void>();
  readonly #server = createServer({ keepAliveTimeout: 600_000 }, async (incoming, response) => {
    const id = String(++this.calls);
    const activity = (await json(incoming).catch(() => ({}))) as object;
    if (this.delayMs) await sleep(this.delayMs);
    response.setHeader("content-type", "application/json").end(JSON.stringify({ id }));
    const conversation = decodeURIComponent(/conversations\/([^/]+)/.exec(incoming.url ?? "")?.[1] ?? "");
    this.#listeners.get(conversation)?.({ ...activity, id, method: incoming.method });
  });

  async listen(): Promise<this> {
    await once(this.#server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }), "listening");
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    return this;
  }

  close(): void {
    this.#agent.destroy();
    this.#server.close().closeAllConnections();
  }

  /** Resolves with the status of the acknowledgement. */
  async post(port: number, conversation: string, fields: object): Promise<number> {
    const activity = {
      type: "message",
      id: randomUUID(),
      channelId: "msteams",
      serviceUrl: this.url,
      from: { id: "29:ana", name: "Ana", aadObjectId: "a0a00000-0000-4000-8000-000000000000" },
      recipient: { id: "28:bot", name: "Bot" },
      conversation: { id: conversation, conversationType: "personal", tenantId: TENANT_ID },
      ...fields,
    };
    const headers = {
      "content-type": "application/json",
      ...(this.authorization && { authorization: this.authorization }),
    };
    const sent = request({
      host: "127.0.0.1",
      port,
      path: "/api/messages",
      method: "POST",
      headers,
      agent: this.#agent,
    });
    const [response] = (await once(sent.end(JSON.stringify(activity)), "response")) as [IncomingMessage];
    return response.resume().statusCode ?? 0;
  }

  async echo(port: number, text = "ping", reply = "pong"): Promise<void> {
    const conversation = `a:${randomUUID()}`;
    await Promise.all([
      this.#until(conversation, (sent) => sent.text === reply),
      this.post(port, conversation, { text }),
    ]);
  }

  /** Some peers hold the request open until the click, so its acknowledgement is not waited for here. */
  async ask(port: number, text = "approve deploy 7", conversation = `a:${randomUUID()}`): Promise<Asked> {
    const card = this.#until(conversation, hasButtons);
    const acknowledged = this.post(port, conversation, { text });
    return { conversation, card: await card, acknowledged };
  }

  /** Clicks the first button, and resolves once the card has been updated and the next message has come. */
  async approve(port: number, { conversation, card, acknowledged }: Asked): Promise<Asked> {
    const seen = new Map<string | undefined, Sent>();
    const done = this.#until(conversation, (sent) => seen.set(sent.method, sent).size === 2);
    const value = card.attachments?.[0].content.actions?.[0].data;
    await Promise.all([done, acknowledged, this.post(port, conversation, { value, replyToId: card.id })]);
    return { conversation, card: seen.get("POST") as Sent, acknowledged };
  }

  #until(conversation: string, isWanted: (sent: Sent) => boolean): Promise<Sent> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error("The bot did not answer.")), WAIT_MS);
      this.#listeners.set(conversation, (sent) => {
        if ((!sent.text && !sent.attachments) || !isWanted(sent)) return;
        clearTimeout(timer);
        this.#listeners.delete(conversation);
        resolve(sent);
      });
    });
  }
}

const hasButtons = (sent: Sent) => Boolean(sent.attachments?.[0].content.actions?.length);
