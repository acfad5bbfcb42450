// All that the bot asks of botbuilder.
import { ClientSecretCredential, ManagedIdentityCredential, type TokenCredential } from "@azure/identity";
import { type Activity, ConfigurationBotFrameworkAuthentication } from "botbuilder";
import { AuthenticationConstants, PasswordServiceClientCredentialFactory } from "botframework-connector";
import type { Credentials } from "copilotkit-teams-engine/platform";

/** Checks a token's signature, audience, service URL and channel. The check rejects if it cannot get the keys. */
export function tokenChecker({ clientId, issuer, metadataUrl }: Record<"clientId" | "issuer" | "metadataUrl", string>) {
  const botbuilder = new ConfigurationBotFrameworkAuthentication(
    { ToBotFromChannelOpenIdMetadataUrl: metadataUrl, ToBotFromChannelTokenIssuer: issuer },
    new PasswordServiceClientCredentialFactory(clientId, ""),
  );
  return async (authorization: string, origin: { serviceUrl: string; channelId: string }): Promise<boolean> => {
    try {
      const { claimsIdentity } = await botbuilder.authenticateRequest(origin as Activity, authorization);
      return claimsIdentity.getClaimValue(AuthenticationConstants.ServiceUrlClaim) === origin.serviceUrl;
    } catch (error) {
      if (keysUnavailable(error)) throw error;
      return false;
    }
  };
}

/** botbuilder passes on node-fetch's error for a network failure, and gives status 500 for an HTTP one. */
function keysUnavailable(error: unknown): boolean {
  return error instanceof Error && (error.name === "FetchError" || ("statusCode" in error && error.statusCode === 500));
}

/** Issues the bot's own token. */
export function credentialFor({ type, clientId, clientSecret = "", tenantId }: Credentials): TokenCredential {
  if (type === "UserAssignedMSI") return new ManagedIdentityCredential({ clientId });
  const authority = type === "MultiTenant" ? AuthenticationConstants.DefaultChannelAuthTenant : tenantId;
  return new ClientSecretCredential(authority, clientId, clientSecret);
}
