import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { UnsecuredJWT } from "jose";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { TENANT_ID } from "#engine/testing/people.ts";
import { createAuthentication } from "#kit/adapter/authentication.ts";
import { badHeaders, bearer, CLIENT_ID, inSeconds, startBotService } from "./bot-service.ts";

const serviceUrl = "https://connector.invalid/emea/";
const activity = { serviceUrl, channelId: "msteams" };
const skipMinutes = (minutes: number) => vi.setSystemTime(Date.now() + minutes * 60_000);

async function setUp() {
  const service = await startBotService();
  const credentials = { type: "UserAssignedMSI", clientId: CLIENT_ID, tenantId: TENANT_ID } as const;
  return { ...service, ...createAuthentication(credentials, service.overrides) };
}

afterEach(() => void vi.useRealTimers());

describe("an incoming token", () => {
  test("passes when Bot Service signed it for this bot and service URL", async () => {
    const { verify } = await setUp();
    expect(await verify(await bearer(serviceUrl), activity)).toBe(true);
  });

  test.for(Object.entries(badHeaders))("is refused when it is %s", async ([, header]) => {
    const { verify } = await setUp();
    expect(await verify(await header(serviceUrl), activity)).toBe(false);
  });

  test.for([
    { serviceUrl: "https://elsewhere.invalid/" },
    { serviceUrl: "" },
    { channelId: "directline" },
    { channelId: "AseChannel" },
    { channelId: " " },
  ])("that passed once does not vouch for %o", async (change) => {
    const { verify } = await setUp();
    const header = await bearer(serviceUrl);
    expect(await verify(header, activity)).toBe(true);
    expect(await verify(header, { ...activity, ...change })).toBe(false);
  });

  test("is remembered only until five minutes after it expires", async () => {
    const { verify } = await setUp();
    const header = await bearer(serviceUrl, { exp: inSeconds(60) });
    expect(await verify(header, activity)).toBe(true);
    skipMinutes(5);
    expect(await verify(header, activity)).toBe(true);
    skipMinutes(2);
    expect(await verify(header, activity)).toBe(false);
  });

  test("is not checked against the keys a second time", async () => {
    const { verify, keys } = await setUp();
    const header = await bearer(serviceUrl, { exp: inSeconds(48 * 3600) });
    await verify(header, activity);
    // By now botbuilder would download the keys again before checking anything.
    skipMinutes(25 * 60);
    expect(await verify(header, activity)).toBe(true);
    expect(keys.downloads).toBe(1);
  });

  test("on 500 simultaneous first requests costs one download of the keys", async () => {
    const { verify, keys } = await setUp();
    const header = await bearer(serviceUrl);
    const results = await Promise.all(Array.from({ length: 500 }, () => verify(header, activity)));
    expect(new Set(results)).toEqual(new Set([true]));
    expect(keys.downloads).toBe(1);
  });

  test.for(["failing", "dropping", "silent"] as const)(
    "is left undecided while the key server is %s",
    async (state) => {
      const { verify, keys } = await setUp();
      const header = await bearer(serviceUrl);
      keys.state = state;
      await expect(verify(header, activity)).rejects.toThrow(/signing keys|timeout/);
      keys.state = "up";
      expect(await verify(header, activity)).toBe(true);
    },
  );
});

describe("the bot's own token", () => {
  test("is requested once for any number of sends", async () => {
    const { token, getToken } = await setUp();
    expect([...(await Promise.all([token(), token()])), await token()]).toEqual(Array(3).fill("bot-token-1"));
    expect(getToken.mock.calls).toEqual([["https://api.botframework.com/.default"]]);
  });

  test("comes from App Service's managed identity, by way of the SDK under test", async ({ task }) => {
    const issued = new UnsecuredJWT({ exp: inSeconds(3600) }).encode();
    const asked: Record<string, string>[] = [];
    const identity = createServer((request, response) => {
      asked.push(Object.fromEntries(new URL(request.url ?? "", "http://127.0.0.1").searchParams));
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ access_token: issued, expires_on: inSeconds(3600), token_type: "Bearer" }));
    }).listen(0, "127.0.0.1");
    await once(identity, "listening");
    vi.stubEnv("IDENTITY_ENDPOINT", `http://127.0.0.1:${(identity.address() as AddressInfo).port}/token`);
    vi.stubEnv("IDENTITY_HEADER", "stand-in");
    onTestFinished(() => {
      identity.close();
      vi.unstubAllEnvs();
    });

    const { token } = createAuthentication({ type: "UserAssignedMSI", clientId: CLIENT_ID, tenantId: TENANT_ID });

    expect([await token(), await token()]).toEqual([issued, issued]);
    expect(asked).toMatchObject([{ client_id: CLIENT_ID, resource: "https://api.botframework.com" }]);
    const loaded = Object.keys(createRequire(import.meta.url).cache).some((path) => path.includes("agents-hosting"));
    expect(loaded).toBe(task.file.projectName === "agents-sdk");
  });

  test("is renewed shortly before it expires", async () => {
    const { token } = await setUp();
    await token();
    skipMinutes(54);
    expect(await token()).toBe("bot-token-1");
    skipMinutes(2);
    expect(await token()).toBe("bot-token-2");
  });

  test("outlasts an Entra outage until it expires, and recovers afterwards", async () => {
    const { token, getToken } = await setUp();
    await token();
    getToken.mockRejectedValueOnce(new Error("outage")).mockRejectedValueOnce(new Error("outage"));
    skipMinutes(56);
    expect(await token()).toBe("bot-token-1");
    skipMinutes(5);
    await expect(token()).rejects.toThrow(/could not sign in.*CLIENT_ID/);
    expect(await token()).toBe("bot-token-2");
  });
});
