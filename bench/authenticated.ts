import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { launch } from "./rig/bot.ts";
import { contest, withLead } from "./rig/contest.ts";
import type { Figures } from "./rig/measure.ts";
import { fixtureBot, peerBot } from "./rig/programs.ts";
import { TENANT_ID, type Teams } from "./rig/teams.ts";

const CLIENT_ID = "be7c0000-0000-4000-8000-000000000001";

/** With a signed token on every request. One token serves the whole run, as Bot Service reuses its own. */
export async function authenticated(teams: Teams): Promise<Figures> {
  const { publicKey, privateKey } = await generateKeyPair("RS256");
  const keys = [{ ...(await exportJWK(publicKey)), kid: "benchmark" }];
  const keyServer = createServer((_, response) => response.end(JSON.stringify({ jwks_uri: KEYS_URL, keys })));
  await once(keyServer.listen(0, "127.0.0.1"), "listening");
  const KEYS_URL: string = `http://127.0.0.1:${(keyServer.address() as AddressInfo).port}`;
  const token = new SignJWT({ iss: "https://api.botframework.com", aud: CLIENT_ID, serviceurl: teams.url });
  teams.authorization = `Bearer ${await token.setProtectedHeader({ alg: "RS256", kid: "benchmark" }).setExpirationTime("1h").sign(privateKey)}`;

  const env = { CLIENT_ID, TENANT_ID, CLIENT_SECRET: "unused", KEYS_URL };
  const figures = await contest(teams, {
    "botbuilder 4.23": [await launch(peerBot("botbuilder"), env)],
    ours: [await launch(await fixtureBot("authenticated.ts"), env)],
  });
  teams.authorization = undefined;
  keyServer.close().closeAllConnections();
  return withLead(figures, ["CPU ms per echo", "CPU ms per approval"]);
}
