import type { TokenCredential } from "@azure/identity";
import type { AuthenticationOverrides, Credentials } from "copilotkit-teams-engine/platform";
import { decodeJwt } from "jose";
import { LRUCache } from "lru-cache";
import { credentialFor, tokenChecker } from "./bot-sdk.ts";

/** What a token has to vouch for. */
interface Origin {
  serviceUrl: string;
  channelId: string;
}

/** Proves who is calling the bot, and proves the bot to Teams. */
export interface Authentication {
  /**
   * Whether Bot Service issued this `Authorization` header for this bot, service URL and channel.
   * Rejects only when the signing keys cannot be fetched.
   */
  verify(authorization: string | undefined, activity: Origin): Promise<boolean>;
  /** The bot's own bearer token. Send it only to a service URL that `verify` accepted. */
  token(): Promise<string>;
}

const ISSUER = "https://api.botframework.com";
const METADATA_URL = "https://login.botframework.com/v1/.well-known/openidconfiguration";
const SCOPE = "https://api.botframework.com/.default";
const CLOCK_SKEW_MS = 5 * 60_000;
const KEYS_TIMEOUT_MS = 10_000;

/** Authentication for a bot registered with Azure Bot Service in the public cloud. */
export function createAuthentication(
  credentials: Credentials,
  overrides: AuthenticationOverrides = {},
): Authentication {
  return {
    verify: verifier(credentials.clientId, overrides.openIdMetadataUrl),
    token: tokenSource(overrides.credential ?? credentialFor(credentials)),
  };
}

function verifier(clientId: string, metadataUrl = METADATA_URL) {
  const check = tokenChecker({ clientId, issuer: ISSUER, metadataUrl });
  // Bot Service reuses a token until it expires. Concurrent first uses share one check, and refusals are not kept.
  const verifiedUntil = new LRUCache<string, number, { authorization: string; origin: Origin }>({
    max: 2000,
    async fetchMethod(_key, _stale, { context: { authorization, origin } }) {
      const until = claimedExpiry(authorization);
      if (until <= Date.now()) return undefined;
      try {
        return (await check(authorization, origin)) ? until : undefined;
      } catch (cause) {
        throw new Error(`Could not fetch the signing keys from ${metadataUrl}. Allow requests to it.`, { cause });
      }
    },
  });

  return async (authorization: string | undefined, { serviceUrl, channelId }: Origin) => {
    // A blank field must not pass for one that needs no check.
    if (!authorization || !serviceUrl || !channelId.trim()) return false;
    const key = JSON.stringify([authorization, serviceUrl, channelId]);
    const until =
      verifiedUntil.get(key) ??
      (await verifiedUntil.fetch(key, {
        context: { authorization, origin: { serviceUrl, channelId } },
        signal: AbortSignal.timeout(KEYS_TIMEOUT_MS),
      }));
    return until !== undefined && Date.now() < until;
  };
}

/**
 * When a token from Bot Service says it runs out, and 0 for anything else. Microsoft's SDKs also take tokens
 * that never expire, and Entra tokens meant for the Emulator or a skill, which vouch for no service URL.
 */
function claimedExpiry(authorization: string): number {
  try {
    const { iss, exp } = decodeJwt(authorization.replace(/^Bearer /, ""));
    return iss === ISSUER && typeof exp === "number" ? exp * 1000 + CLOCK_SKEW_MS : 0;
  } catch {
    return 0;
  }
}

function tokenSource(credential: TokenCredential) {
  let current = { token: "", expiresOnTimestamp: 0 };
  let renewal: Promise<string> | undefined;

  async function renew() {
    try {
      const access = await credential.getToken(SCOPE);
      if (!access) throw new Error("The credential returned no token.");
      current = access;
    } catch (cause) {
      // Renewal starts early, so a short Entra outage is ridden out on the old token.
      if (Date.now() >= current.expiresOnTimestamp) {
        throw new Error("The bot could not sign in. Check BOT_TYPE, CLIENT_ID, TENANT_ID and CLIENT_SECRET.", {
          cause,
        });
      }
    }
    return current.token;
  }

  return async () => {
    if (Date.now() < current.expiresOnTimestamp - CLOCK_SKEW_MS) return current.token;
    renewal ??= renew().finally(() => {
      renewal = undefined;
    });
    return renewal;
  };
}
