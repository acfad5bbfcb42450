import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { freePort, userEnv } from "../support/project.ts";

/** One person's chat with a built bot, across as many processes as the test starts. */
export async function openChat(settings: NodeJS.ProcessEnv = {}) {
  const sent = [];
  const connector = createServer(async (request, response) => {
    sent.push(await json(request));
    response.end(JSON.stringify({ id: String(sent.length) }));
  }).listen(0, "127.0.0.1");
  await once(connector, "listening");
  onTestFinished(() => void connector.close());
  const port = await freePort();

  return {
    /** What the bot has sent or updated. Each one's id is its place in this list, from 1. */
    sent,

    /** Starts the bot and returns a function that kills it. */
    async start(cwd: string, main: string) {
      const env = { ...userEnv, ...settings, PORT: String(port) };
      const bot = spawn(process.execPath, [main], { cwd, env, stdio: ["ignore", "ignore", "inherit"] });
      onTestFinished(() => void bot.kill("SIGKILL"));
      const health = async () => (await fetch(`http://127.0.0.1:${port}/healthz`)).status;
      await expect.poll(health, { timeout: 30_000 }).toBe(200);
      return () => bot.kill() && once(bot, "exit");
    },

    async send(activity: object) {
      expect((await this.post(activity)).ok).toBe(true);
    },

    post(activity: object, headers = {}) {
      const body = JSON.stringify({
        type: "message",
        id: randomUUID(),
        channelId: "msteams",
        serviceUrl: `http://127.0.0.1:${(connector.address() as AddressInfo).port}`,
        from: { id: "29:ana", name: "Ana" },
        recipient: { id: "28:bot" },
        conversation: { id: "a:ana", conversationType: "personal" },
        ...activity,
      });
      const request = { method: "POST", headers: { "content-type": "application/json", ...headers }, body };
      return fetch(`http://127.0.0.1:${port}/api/messages`, request);
    },
  };
}
