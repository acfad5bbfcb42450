import type { TokenCredential } from "@azure/identity";
import { GRAPH_PERMISSIONS, GRAPH_URL } from "../people/graph.ts";
import { isObjectId } from "../people/person.ts";

/** Microsoft Graph's application id, which is the same in every tenant. */
const GRAPH_APP_ID = "00000003-0000-0000-c000-000000000000";

type Principal = { id: string; displayName: string; appRoles: { id: string; value: string }[] };

/** Gives the bot's identity the permissions that it lacks, as the administrator who is signed in. Safe to repeat. */
export async function grantGraphPermissions(clientId: string, administrator: TokenCredential, url = GRAPH_URL) {
  if (!isObjectId(clientId)) throw new Error(`"${clientId}" is not a client id, which is a GUID.`);
  const access = await administrator.getToken(`${GRAPH_URL}/.default`).catch((cause) => {
    throw new Error("Install the Azure CLI, and run `az login` as a Privileged Role Administrator.", { cause });
  });

  async function call<Body>(path: string, body?: object): Promise<Body> {
    const response = await fetch(`${url}/v1.0/servicePrincipals${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${access?.token}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
    if (response.ok) return (await response.json()) as Body;
    const explanations: Record<number, string> = {
      403: "Only a Privileged Role Administrator can grant Graph permissions. Ask one to run this command.",
      404: `This tenant has no identity with the client id ${clientId}. Run \`az login --tenant <the bot's tenant>\`.`,
    };
    throw new Error(
      explanations[response.status] ?? `Microsoft Graph answered ${response.status}: ${await response.text()}`,
    );
  }

  const bot = await call<Principal>(`(appId='${clientId}')?$select=id,displayName`);
  const graph = await call<Principal>(`(appId='${GRAPH_APP_ID}')?$select=id,appRoles`);
  const held = await call<{ value: { appRoleId: string; resourceId: string }[] }>(`/${bot.id}/appRoleAssignments`);
  const report: string[] = [];
  for (const permission of GRAPH_PERMISSIONS) {
    const appRoleId = graph.appRoles.find(({ value }) => value === permission)?.id;
    if (!appRoleId) throw new Error(`Microsoft Graph offers no permission named ${permission}.`);
    const hasIt = held.value.some((one) => one.appRoleId === appRoleId && one.resourceId === graph.id);
    if (!hasIt) await call(`/${bot.id}/appRoleAssignments`, { principalId: bot.id, resourceId: graph.id, appRoleId });
    report.push(`${bot.displayName} ${hasIt ? "already had" : "now has"} ${permission}.`);
  }
  return report;
}
