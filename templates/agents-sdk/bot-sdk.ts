// All that the bot asks of the Microsoft 365 Agents SDK, and the token check that the SDK falls short of.
import type { TokenCredential } from "@azure/identity";
import { AuthType, MsalTokenProvider } from "@microsoft/agents-hosting";
import type { Credentials } from "copilotkit-teams-engine/platform";
import { createRemoteJWKSet, decodeJwt, errors, type JWK, type JWTVerifyGetKey, jwtVerify } from "jose";

type Keys = ReturnType<typeof createRemoteJWKSet>;

const TIMEOUT_MS = 4000;

class KeysUnavailableError extends Error {}

/**
 * Checks a token's signature, audience, service URL and channel. The check rejects if it cannot get the keys.
 *
 * The SDK's `authorizeJWT` is not enough: it ignores the service URL and the channels that a key is endorsed for,
 * and answers 401 when it cannot get the keys, so that Teams would not try again.
 */
export function tokenChecker({ clientId, issuer, metadataUrl }: Record<"clientId" | "issuer" | "metadataUrl", string>) {
  let keys: Keys | undefined;

  const keyFor: JWTVerifyGetKey = async (header, token) => {
    try {
      keys ??= await discoverKeys(metadataUrl);
      return await keys(header, token);
    } catch (cause) {
      if (cause instanceof errors.JWKSNoMatchingKey || cause instanceof errors.JWKSMultipleMatchingKeys) throw cause;
      throw new KeysUnavailableError("The key server gave no keys.", { cause });
    }
  };

  return async (authorization: string, origin: { serviceUrl: string; channelId: string }): Promise<boolean> => {
    const [, token = ""] = /^Bearer (\S+)$/.exec(authorization) ?? [];
    try {
      const options = { issuer, algorithms: ["RS256"], clockTolerance: "5 minutes" };
      const { payload, protectedHeader } = await jwtVerify(token, keyFor, options);
      const key = keys?.jwks()?.keys.find(({ kid }) => kid === protectedHeader.kid);
      if (!key || !isEndorsed(key, origin.channelId)) return false;
      return payload.aud === clientId && payload.serviceurl === origin.serviceUrl;
    } catch (error) {
      if (error instanceof KeysUnavailableError) throw error;
      return false;
    }
  };
}

async function discoverKeys(metadataUrl: string): Promise<Keys> {
  const response = await fetch(metadataUrl, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`${metadataUrl} answered ${response.status}.`);
  const { jwks_uri } = (await response.json()) as { jwks_uri: string };
  return createRemoteJWKSet(new URL(jwks_uri), { timeoutDuration: TIMEOUT_MS, cacheMaxAge: 24 * 3_600_000 });
}

/** A key that lists channels speaks for those alone. */
const isEndorsed = ({ endorsements }: JWK & { endorsements?: string[] }, channelId: string) =>
  !endorsements?.length || endorsements.includes(channelId);

/** Issues the bot's own token. */
export function credentialFor({ type, clientId, clientSecret, tenantId }: Credentials): TokenCredential {
  const provider = new MsalTokenProvider({
    authType: type === "UserAssignedMSI" ? AuthType.UserManagedIdentity : AuthType.ClientSecret,
    tenantId: type === "MultiTenant" ? "botframework.com" : tenantId,
    clientId,
    clientSecret,
  });
  return {
    // The SDK's own MsalTokenCredential says of every token that it lasts ten seconds.
    async getToken(scope) {
      const token = await provider.getAccessToken(String(scope).replace(/\/\.default$/, ""));
      return { token, expiresOnTimestamp: (decodeJwt(token).exp ?? 0) * 1000 };
    },
  };
}
