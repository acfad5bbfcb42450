import type { Variables } from "./variables.ts";

/** How the bot signs in to Microsoft: as an Entra app with a secret, or as a managed identity. */
export type Credentials = {
  type: NonNullable<Variables["BOT_TYPE"]>;
  clientId: string;
  clientSecret?: string;
  tenantId: string;
};

export function credentialProblems(given: Variables, isProduction: boolean): string[] {
  const first = (["CLIENT_ID", "CLIENT_SECRET", "TENANT_ID", "BOT_TYPE"] as const).find((name) => given[name]);
  if (!first && !isProduction) return [];
  const usesIdentity = given.BOT_TYPE === "UserAssignedMSI";
  const required = ["CLIENT_ID", "TENANT_ID", ...(usesIdentity ? [] : (["CLIENT_SECRET"] as const))] as const;
  const why = first ? `${first} is set` : "production does not run without credentials";
  return [
    ...required.filter((name) => !given[name]).map((name) => `${name} is missing, and ${why}.`),
    ...(usesIdentity && given.CLIENT_SECRET
      ? ["CLIENT_SECRET is set, but a managed identity has none. Remove it."]
      : []),
  ];
}

export function credentialsOf(given: Variables): Credentials | undefined {
  const { BOT_TYPE: type = "SingleTenant", CLIENT_ID: clientId, TENANT_ID: tenantId } = given;
  return clientId && tenantId ? { type, clientId, clientSecret: given.CLIENT_SECRET, tenantId } : undefined;
}
