import { readFileSync } from "node:fs";
import { type Bot, defineBot } from "#kit";
import type { TestTeams } from "#kit/testing";
import { ask } from "../../../templates/bot/src/flows/ask.tsx";
import { ana, ben, cy, start } from "../../../test/support/teams.tsx";
import type { Flow } from "../bot/flow.ts";
import type { Wire } from "../testing/connector.ts";

export const [DEPLOY, AUDIT] = ["d".repeat(40), "a".repeat(40)];
export const CHAT = "19:releases@thread.v2";

type Setting = { env?: Record<string, string>; flows?: Flow[]; allowFailures?: boolean };

/** A bot with the sample `ask`, a chat of three, and two callers. */
export async function withCallers({ env, flows = [], allowFailures }: Setting = {}) {
  const bot: Bot = defineBot({ flows: [ask, ...flows] });
  const teams: TestTeams = await start(bot, {
    allowFailures,
    env: {
      CALLER_DEPLOY_TOKEN: DEPLOY,
      CALLER_DEPLOY_LABEL: "Release pipeline",
      CALLER_DEPLOY_FLOWS: "*",
      CALLER_DEPLOY_CONVERSATIONS: "*",
      CALLER_AUDIT_TOKEN: AUDIT,
      CALLER_AUDIT_FLOWS: "ask",
      CALLER_AUDIT_CONVERSATIONS: CHAT,
      ...env,
    },
  });
  const chat = teams.chat(CHAT, "groupChat", [ana, ben, cy]);
  await chat.install();

  async function call(method: string, path: string, body?: unknown, token = DEPLOY, url = teams.app.url) {
    const response = await fetch(`${url}/api/flows/${path}`, {
      method,
      headers: { "content-type": "application/json", authorization: `Bearer ${token}` },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const answer = { status: response.status, headers: response.headers, body: (await response.json()) as Wire };
    await teams.settle();
    return answer;
  }
  const request = { conversation: CHAT, input: { title: "Deploy 7", approvers: [ben] } };
  return { bot, teams, chat, call, request };
}

/** The block of code in the manual that begins with this text. */
export function exampleIn(start: string): string {
  const page = readFileSync(new URL("../../../docs/pipelines.md", import.meta.url), "utf8");
  const block = [...page.matchAll(/^```\w+\n(.*?)^```/gms)].find(([, code]) => code?.startsWith(start))?.[1];
  if (!block) throw new Error(`docs/pipelines.md has no example that begins with "${start}".`);
  return block;
}
