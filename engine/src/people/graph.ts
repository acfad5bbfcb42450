import { setTimeout as sleep } from "node:timers/promises";
import type { TokenCredential } from "@azure/identity";
import { because } from "../languages/index.ts";
import { type Directory, DirectoryError, type LookUp } from "./directory.ts";
import { isObjectId, type PersonRef } from "./person.ts";

export const GRAPH_URL = "https://graph.microsoft.com";

/** The application permissions that the directory needs. */
export const GRAPH_PERMISSIONS = ["User.Read.All", "GroupMember.Read.All"] as const;
const [USERS, GROUPS] = GRAPH_PERMISSIONS;

/** A wait that someone who has just clicked would not notice. Longer ones are the caller's to schedule. */
const SHORT_WAIT_MS = 1000;
const SELECT = "$select=id,displayName,accountEnabled";

type Entry = { "@odata.type"?: string; id: string; displayName?: string | null; accountEnabled?: boolean | null };
type Page<Item> = { value: Item[]; "@odata.nextLink"?: string };

/** Microsoft Graph, as the bot's own identity. */
export class GraphDirectory implements Directory {
  #throttledUntil = 0;

  constructor(
    private readonly credential: TokenCredential,
    private readonly tenantId: string,
    private readonly url = GRAPH_URL,
  ) {}

  async findByEmail(email: string, lookUp: LookUp): Promise<PersonRef | undefined> {
    const quoted = `'${email.replaceAll("'", "''")}'`;
    const filter = encodeURIComponent(`mail eq ${quoted} or userPrincipalName eq ${quoted}`);
    const page = await this.#call<Page<Entry>>(`/v1.0/users?$filter=${filter}&${SELECT}`, [USERS], lookUp);
    const [person, other] = page?.value.flatMap(personOf) ?? [];
    if (other) throw new DirectoryError(because("more than one person has that address"), "ambiguous");
    return person;
  }

  async managerOf(person: PersonRef, lookUp: LookUp): Promise<PersonRef | undefined> {
    const manager = await this.#call<Entry>(`${pathOf(person)}/manager?${SELECT}`, [USERS], lookUp);
    return manager && personOf(manager)[0];
  }

  async membersOf(group: string, lookUp: LookUp & { limit: number }): Promise<PersonRef[] | undefined> {
    const members: PersonRef[] = [];
    // Not cast to users in the query, since Graph would then answer from an index that lags.
    let next: string | undefined = `/v1.0/groups/${groupId(group)}/transitiveMembers?${SELECT}`;
    while (next && members.length <= lookUp.limit) {
      const page: Page<Entry> | undefined = await this.#call(next, [GROUPS], lookUp);
      if (!page) return undefined;
      members.push(...page.value.flatMap(personOf));
      next = page["@odata.nextLink"];
    }
    return members;
  }

  async isMember(person: PersonRef, group: string, lookUp: LookUp): Promise<boolean> {
    if (!isObjectId(person.aadObjectId)) return false;
    const body = { groupIds: [groupId(group)] };
    const found = await this.#call<Page<string>>(`${pathOf(person)}/checkMemberGroups`, [USERS, GROUPS], lookUp, body);
    return found?.value.some((id) => id.toLowerCase() === group.toLowerCase()) ?? false;
  }

  /** Undefined for 404. */
  async #call<Body>(path: string, needs: string[], lookUp: LookUp, body?: object): Promise<Body | undefined> {
    const { tenantId, signal } = lookUp;
    if (tenantId.toLowerCase() !== this.tenantId)
      throw new DirectoryError(because("the bot can read the directory of its own organisation only"), "final");
    const url = new URL(path, this.url);
    if (url.origin !== new URL(this.url).origin)
      throw new DirectoryError(because("Microsoft Graph named a next page on another host"), "passing");

    for (let tries = 0; ; tries++) {
      const retryAfterMs = this.#throttledUntil - Date.now();
      if (retryAfterMs > SHORT_WAIT_MS || tries > 1)
        throw new DirectoryError(because("Microsoft Graph is busy"), "passing", { retryAfterMs });
      if (retryAfterMs > 0) await sleep(retryAfterMs, undefined, { signal });

      const response = await this.#send(url, signal, body);
      if (response.ok) return (await response.json()) as Body;
      await response.body?.cancel();
      const { status, headers } = response;
      if (status === 404) return undefined;
      if (status === 403) {
        throw new DirectoryError(
          because(
            'the bot lacks the Microsoft Graph permission {permission}, which an administrator grants with "npm run grant-graph"',
            { permission: needs.join(" or ") },
          ),
          "setup",
        );
      }
      if (status !== 429)
        throw new DirectoryError(
          because("Microsoft Graph answered {status}", { status }),
          status === 400 ? "final" : "passing",
        );
      this.#throttledUntil = Date.now() + (Number(headers.get("retry-after")) * 1000 || SHORT_WAIT_MS);
    }
  }

  async #send(url: URL, signal: AbortSignal, body?: object): Promise<Response> {
    const access = await this.credential.getToken(`${GRAPH_URL}/.default`, { abortSignal: signal }).catch((cause) => {
      throw new DirectoryError(because("the bot could not sign in to Microsoft Graph"), "passing", { cause });
    });
    return fetch(url, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${access?.token}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
      redirect: "error",
      signal,
    }).catch((cause) => {
      throw new DirectoryError(because("Microsoft Graph could not be reached"), "passing", { cause });
    });
  }
}

/** Groups hold devices and other groups too, and a manager may be a mere contact. */
function personOf({ "@odata.type": type = "#microsoft.graph.user", id, displayName, accountEnabled }: Entry) {
  const canAnswer = type === "#microsoft.graph.user" && accountEnabled !== false;
  return canAnswer ? [{ aadObjectId: id, name: displayName ?? undefined }] : [];
}

function pathOf({ aadObjectId }: PersonRef): string {
  if (!isObjectId(aadObjectId))
    throw new DirectoryError(because("Teams gave no Entra object id for that person"), "final");
  return `/v1.0/users/${aadObjectId}`;
}

function groupId(group: string): string {
  if (!isObjectId(group))
    throw new DirectoryError(because("a group is named by its Entra object id, which is a GUID"), "final");
  return group;
}
