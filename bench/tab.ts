import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { serve } from "#engine/server/serve.ts";
import { approvalsTab } from "#engine/tab/index.ts";
import type { Page } from "#engine/tab/shared.ts";
import { TestConnector } from "#engine/testing/connector.ts";
import { personalChatIdOf, TENANT_ID } from "#engine/testing/people.ts";
import { defineBot, readSettings } from "#kit";
import { startPostgres } from "../test/support/postgres.ts";
import { tabPage, tempFolder } from "../test/support/project.ts";
import { type Figures, medianMs } from "./rig/measure.ts";
import { SCENARIOS, type Scenario, seed, viewer } from "./tab-data.ts";

const APP_ID = "22222222-2222-4222-8222-222222222222";
const FORGETS_MS = 6 * 60_000;

/** The first page of a list among 100,000 stored requests, over HTTP and signed in, as the median of 21 calls. */
export async function tab(): Promise<Figures> {
  const [postgres, entra] = [await startPostgres(), await startEntra()];
  const figures: Figures = {};
  try {
    for (const scenario of SCENARIOS) {
      const urls = { SQLite: `file:${join(tempFolder(), "bot.db")}`, PostgreSQL: await postgres.createDatabase() };
      for (const [database, url] of Object.entries(urls))
        for (const { list, asking, remembering } of await measure(scenario, url, entra)) {
          const name = `${scenario.name}: ${list}`;
          figures[name] = { ...figures[name], [`${database} ms`]: remembering, [`${database} cold ms`]: asking };
        }
    }
  } finally {
    entra.close();
    await postgres.stop();
  }
  return figures;
}

async function measure(scenario: Scenario, DATABASE_URL: string, entra: Awaited<ReturnType<typeof startEntra>>) {
  const connector = await new TestConnector().listen();
  const credentials = { BOT_TYPE: "UserAssignedMSI", CLIENT_ID: APP_ID, TAB_CLIENT_ID: APP_ID, TENANT_ID };
  const credential = { getToken: async () => ({ token: "bot", expiresOnTimestamp: Date.now() + 3_600_000 }) };
  let skipped = 0;
  const bot = await serve(defineBot(), readSettings({ ...credentials, DATABASE_URL, PORT: "0", LOG_LEVEL: "error" }), {
    extensions: [approvalsTab({ page: tabPage, keysUrl: entra.url })],
    authentication: { credential, openIdMetadataUrl: entra.url },
    now: () => Date.now() + skipped,
  });
  for (const id of [personalChatIdOf(viewer), ...(await seed(bot.runtime.kernel.db, scenario, connector.url))])
    connector.members.set(id, [viewer]);

  const results = [];
  for (const [list, expected] of Object.entries(scenario.lists)) {
    const read = async () => {
      const headers = { authorization: `Bearer ${entra.token}` };
      const response = await fetch(`${bot.url}/tab/api/requests?list=${list}`, { headers });
      if (!response.ok) throw new Error(`The tab answered ${response.status}.`);
      return (await response.json()) as Page;
    };
    // Cold: the bot has forgotten who is in which conversation, and asks the stand-in again.
    const asking = await medianMs(21, () => {
      skipped += FORGETS_MS;
      return read();
    });
    while ((await read()).incomplete) skipped += 2000;
    const { length } = (await read()).requests;
    if (length !== expected) throw new Error(`${scenario.name}: ${list} holds ${length} requests, not ${expected}.`);
    results.push({ list, asking, remembering: await medianMs(21, read) });
  }
  await bot.close();
  connector.close();
  return results;
}

async function startEntra() {
  const { publicKey, privateKey } = await generateKeyPair("RS256");
  const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
  const server = createServer((_, response) => response.end(keys)).listen(0, "127.0.0.1");
  await once(server, "listening");
  const token = await new SignJWT({ tid: TENANT_ID, oid: viewer.aadObjectId, scp: "access_as_user" })
    .setProtectedHeader({ alg: "RS256" })
    .setIssuer(`https://login.microsoftonline.com/${TENANT_ID}/v2.0`)
    .setAudience(APP_ID)
    .setExpirationTime("2h")
    .sign(privateKey);
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, token, close: () => server.close().closeAllConnections() };
}
