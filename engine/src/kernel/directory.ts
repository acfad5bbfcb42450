import { type Directory, playgroundDirectory } from "../people/directory.ts";
import type { Credentials } from "../settings/index.ts";

/** Microsoft Graph, which is loaded on first use, or the Playground's people when there are no credentials. */
export function standardDirectory(credentials: Credentials | undefined): Directory {
  if (!credentials) return playgroundDirectory;
  let loading: Promise<Directory> | undefined;
  const graph = () => (loading ??= connect(credentials));
  return {
    findByEmail: async (...args) => (await graph()).findByEmail(...args),
    managerOf: async (...args) => (await graph()).managerOf(...args),
    membersOf: async (...args) => (await graph()).membersOf(...args),
    isMember: async (...args) => (await graph()).isMember(...args),
  };
}

async function connect({ type, clientId, clientSecret = "", tenantId }: Credentials): Promise<Directory> {
  const [{ GraphDirectory }, azure] = await Promise.all([import("../people/graph.ts"), import("@azure/identity")]);
  const credential =
    type === "UserAssignedMSI"
      ? new azure.ManagedIdentityCredential({ clientId })
      : new azure.ClientSecretCredential(tenantId, clientId, clientSecret);
  return new GraphDirectory(credential, tenantId);
}
