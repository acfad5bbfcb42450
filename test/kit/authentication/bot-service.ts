import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { onTestFinished, vi } from "vitest";

export const CLIENT_ID = "11111111-1111-4111-8111-111111111111";

const [trusted, stranger] = await Promise.all([generateKeyPair("RS256"), generateKeyPair("RS256")]);
const publicKey = { ...(await exportJWK(trusted.publicKey)), kid: "current", endorsements: ["msteams", "sms"] };
export const inSeconds = (seconds: number) => Math.floor(Date.now() / 1000) + seconds;

const claimsFor = (serviceurl: string) => ({
  iss: "https://api.botframework.com",
  aud: CLIENT_ID,
  exp: inSeconds(3600),
  serviceurl,
});

/** The Authorization header that Bot Service would send, with any changes. */
export async function bearer(serviceUrl: string, claims = {}, { key = trusted.privateKey, kid = "current" } = {}) {
  const token = new SignJWT({ ...claimsFor(serviceUrl), ...claims }).setProtectedHeader({
    alg: "RS256",
    typ: "JWT",
    kid,
  });
  return `Bearer ${await token.sign(key)}`;
}

const entra = { iss: "https://login.microsoftonline.com/d6d49420-f39b-4df7-a1dc-d59a935871db/v2.0", ver: "2.0" };

export const badHeaders: Record<string, (serviceUrl: string) => Promise<string | undefined>> = {
  "no token": async () => undefined,
  "text that is not a token": async () => "Bearer not.a.token",
  "another scheme": async (url) => (await bearer(url)).replace("Bearer", "Basic"),
  "no scheme": async (url) => (await bearer(url)).replace("Bearer ", ""),
  "a token for several bots": (url) => bearer(url, { aud: [randomUUID(), CLIENT_ID] }),
  "a token for Bot Service itself": (url) => bearer(url, { aud: "https://api.botframework.com" }),
  "an expired token": (url) => bearer(url, { exp: inSeconds(-301) }),
  "a token that never expires": (url) => bearer(url, { exp: undefined }),
  "a token that is not valid yet": (url) => bearer(url, { nbf: inSeconds(600) }),
  "a token for another bot": (url) => bearer(url, { aud: randomUUID() }),
  "a token from another issuer": (url) => bearer(url, { iss: "https://issuer.invalid" }),
  "a badly signed token": (url) => bearer(url, {}, { key: stranger.privateKey }),
  "a token signed with an unknown key": (url) => bearer(url, {}, { kid: "other" }),
  "an unsigned token": async (url) => `Bearer ${new UnsecuredJWT(claimsFor(url)).encode()}`,
  "a token for another service URL": (url) => bearer(`${url}/other`),
  "a token that names no service URL": (url) => bearer(url, { serviceurl: undefined }),
  "an Emulator token": (url) => bearer(url, { ...entra, azp: CLIENT_ID }),
  "a skill token": (url) => bearer(url, { ...entra, azp: randomUUID() }),
};

/** Bot Service's signing keys on loopback, and a credential that issues the bot's own token. */
export async function startBotService() {
  const keys = { state: "up" as "up" | "failing" | "dropping" | "silent", downloads: 0 };
  const server = createServer((request, response) => {
    if (keys.state === "silent") return;
    if (keys.state === "dropping") return void request.socket.destroy();
    if (keys.state === "failing") return void response.writeHead(503).end();
    if (request.url !== "/keys") return void response.end(JSON.stringify({ jwks_uri: `${origin}/keys` }));
    keys.downloads++;
    response.end(JSON.stringify({ keys: [publicKey] }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  let issued = 0;
  const getToken = vi.fn(async (_scope: string | string[]) => ({
    token: `bot-token-${++issued}`,
    expiresOnTimestamp: Date.now() + 3600_000,
  }));
  // botbuilder keeps keys per URL for the life of the process, and a port can come round again.
  return { keys, getToken, overrides: { openIdMetadataUrl: `${origin}/${randomUUID()}`, credential: { getToken } } };
}
