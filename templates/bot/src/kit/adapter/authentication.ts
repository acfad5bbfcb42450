import { ClientSecretCredential, ManagedIdentityCredential, type TokenCredential } from "@azure/identity";
import { type Activity, ConfigurationBotFrameworkAuthentication } from "botbuilder";
import { AuthenticationConstants, PasswordServiceClientCredentialFactory } from "botframework-connector";
import type { AuthenticationOverrides, Credentials } from "copilotkit-teams-engine/platform";
import { decodeJwt } from "jose";
import { LRUCache } from "lru-cache";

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

const ISSUER = AuthenticationConstants.ToBotFromChannelTokenIssuer;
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

function verifier(clientId: string, metadataUrl = AuthenticationConstants.ToBotFromChannelOpenIdMetadataUrl) {
  const botbuilder = new ConfigurationBotFrameworkAuthentication(
    { ToBotFromChannelOpenIdMetadataUrl: metadataUrl, ToBotFromChannelTokenIssuer: ISSUER },
    new PasswordServiceClientCredentialFactory(clientId, ""),
  );
  // Bot Service reuses a token until it expires. Concurrent first uses share one check, and refusals are not kept.
  const verifiedUntil = new LRUCache<string, number, { authorization: string; origin: Origin }>({
    max: 2000,
    async fetchMethod(_key, _stale, { context: { authorization, origin } }) {
      const until = claimedExpiry(authorization);
      if (until <= Date.now()) return undefined;
      try {
        const { claimsIdentity } = await botbuilder.authenticateRequest(origin as Activity, authorization);
        const vouchedFor = claimsIdentity.getClaimValue(AuthenticationConstants.ServiceUrlClaim);
        return vouchedFor === origin.serviceUrl ? until : undefined;
      } catch (cause) {
        if (!keysUnavailable(cause)) return undefined;
        throw new Error(`Could not fetch the signing keys from ${metadataUrl}. Allow requests to it.`, { cause });
      }
    },
  });

  return async (authorization: string | undefined, { serviceUrl, channelId }: Origin) => {
    // botbuilder skips its check of either field when that field is blank.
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
 * When a token from Bot Service says it runs out, and 0 for anything else. botbuilder would also take tokens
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

/** botbuilder passes on node-fetch's error for a network failure, and gives status 500 for an HTTP one. */
function keysUnavailable(error: unknown): boolean {
  return error instanceof Error && (error.name === "FetchError" || ("statusCode" in error && error.statusCode === 500));
}

function credentialFor({ type, clientId, clientSecret = "", tenantId }: Credentials): TokenCredential {
  if (type === "UserAssignedMSI") return new ManagedIdentityCredential({ clientId });
  const authority = type === "MultiTenant" ? AuthenticationConstants.DefaultChannelAuthTenant : tenantId;
  return new ClientSecretCredential(authority, clientId, clientSecret);
}

function tokenSource(credential: TokenCredential) {
  let current = { token: "", expiresOnTimestamp: 0 };
  let renewal: Promise<string> | undefined;

  async function renew() {
    try {
      const access = await credential.getToken(`${AuthenticationConstants.ToChannelFromBotOAuthScope}/.default`);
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
