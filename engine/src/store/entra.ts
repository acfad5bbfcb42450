import { DefaultAzureCredential, ManagedIdentityCredential, type TokenCredential } from "@azure/identity";

const POSTGRES_SCOPE = "https://ossrdbms-aad.database.windows.net/.default";

/**
 * A `password` for pg that signs in to Azure Database for PostgreSQL with an Entra token.
 * pg calls it for each new connection, and the credential renews the token before it expires.
 *
 * @param clientId The user-assigned managed identity. Without one, whoever is signed in to Azure here is used.
 */
export function entraPassword(
  clientId: string | undefined,
  credential: TokenCredential = clientId ? new ManagedIdentityCredential({ clientId }) : new DefaultAzureCredential(),
): () => Promise<string> {
  return async () => {
    try {
      const access = await credential.getToken(POSTGRES_SCOPE);
      if (!access) throw new Error("The credential returned no token.");
      return access.token;
    } catch (cause) {
      const fix = clientId ? `Assign the managed identity ${clientId} to this host` : "Run `az login`";
      throw new Error(`Could not get an Entra token for PostgreSQL. ${fix}, or set DATABASE_AUTH=password.`, { cause });
    }
  };
}
