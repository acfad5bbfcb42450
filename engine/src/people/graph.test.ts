import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { grantGraphPermissions } from "../cli/graph-permissions.ts";
import { listenOnLoopback } from "../testing/loopback.ts";
import { TENANT_ID, user } from "../testing/people.ts";
import { GraphDirectory } from "./graph.ts";

const [ana, ben] = [user("Ana"), user("Ben")];
const GROUP = "0ca11000-0000-4000-8000-000000000000";
const lookUp = { tenantId: TENANT_ID, signal: new AbortController().signal, limit: 100 };
const credential = { getToken: async (scope: string | string[]) => ({ token: `for ${scope}`, expiresOnTimestamp: 0 }) };
const entry = (id: string, more = {}) => ({ "@odata.type": "#microsoft.graph.user", id, displayName: id, ...more });

type Reply = { status?: number; body?: object; headers?: Record<string, string> };

/** Graph on loopback, which gives these replies in turn. */
async function graphOf(replies: (url: string) => Reply[]) {
  const calls: { path: string; authorization?: string; body?: object }[] = [];
  const server = createServer(async (request, response) => {
    const sent = await text(request);
    const { status = 200, body = {}, headers } = replies(url)[calls.length] ?? { status: 500 };
    const { authorization } = request.headers;
    calls.push({
      path: decodeURIComponent(request.url ?? ""),
      authorization,
      body: sent ? JSON.parse(sent) : undefined,
    });
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
  });
  const url = await listenOnLoopback(server);
  onTestFinished(() => server.close().closeAllConnections());
  return { url, calls, graph: new GraphDirectory(credential, TENANT_ID, url) };
}

test("a group is read page by page, and only people who can sign in count", async () => {
  const { graph, calls } = await graphOf((url) => [
    {
      body: {
        value: [entry("a"), entry("g", { "@odata.type": "#microsoft.graph.group" })],
        "@odata.nextLink": `${url}/v1.0/next?$skiptoken=2`,
      },
    },
    { body: { value: [entry("b"), entry("left", { accountEnabled: false })] } },
  ]);

  expect(await graph.membersOf(GROUP, lookUp)).toEqual(["a", "b"].map((id) => ({ aadObjectId: id, name: id })));
  expect(calls[1]).toMatchObject({
    path: "/v1.0/next?$skiptoken=2",
    authorization: "Bearer for https://graph.microsoft.com/.default",
  });
});

test("the token does not follow a next page to another origin", async () => {
  const other = await graphOf(() => []);
  const { graph } = await graphOf(() => [{ body: { value: [], "@odata.nextLink": `${other.url}/next` } }]);

  await expect(graph.membersOf(GROUP, lookUp)).rejects.toThrow("another host");
  expect(other.calls).toEqual([]);
});

test("404 means no manager, no such group and no membership", async () => {
  const { graph } = await graphOf(() => Array(3).fill({ status: 404 }));

  expect(await graph.managerOf(ana, lookUp)).toBeUndefined();
  expect(await graph.membersOf(GROUP, lookUp)).toBeUndefined();
  expect(await graph.isMember(ana, GROUP, lookUp)).toBe(false);
});

test("a short 429 is waited out, and after a long one Graph is left alone", async () => {
  const { graph, calls } = await graphOf(() => [
    { status: 429, headers: { "retry-after": "0.01" } },
    { body: { value: [GROUP.toUpperCase()] } },
    { status: 429, headers: { "retry-after": "120" } },
  ]);

  expect(await graph.isMember(ben, GROUP, lookUp)).toBe(true);
  expect(calls[1]).toMatchObject({
    path: `/v1.0/users/${ben.aadObjectId}/checkMemberGroups`,
    body: { groupIds: [GROUP] },
  });
  for (const _ of [1, 2]) {
    const error = await graph.managerOf(ana, lookUp).catch((thrown) => thrown);
    expect(error.kind).toBe("passing");
    expect(error.options.retryAfterMs).toBeGreaterThan(100_000);
  }
  expect(calls).toHaveLength(3);
});

test("a missing permission is named, with the command that grants it", async () => {
  const { graph } = await graphOf(() => Array(2).fill({ status: 403 }));

  await expect(graph.managerOf(ana, lookUp)).rejects.toThrow(/User\.Read\.All.*npm run grant-graph/);
  await expect(graph.membersOf(GROUP, lookUp)).rejects.toThrow("GroupMember.Read.All");
});

test("an address is quoted, and one that two people have names nobody", async () => {
  const { graph, calls } = await graphOf(() => [
    { body: { value: [entry("a")] } },
    { body: { value: [entry("a"), entry("b")] } },
  ]);

  expect(await graph.findByEmail("o'neil+1@example.com", lookUp)).toMatchObject({ aadObjectId: "a" });
  expect(calls[0]?.path).toContain("mail eq 'o''neil+1@example.com'");
  await expect(graph.findByEmail("desk@example.com", lookUp)).rejects.toThrow("more than one person");
});

test("another tenant, and a group that is named by anything but its id, are refused without a call", async () => {
  const { graph, calls } = await graphOf(() => []);

  await expect(graph.isMember(ana, GROUP, { ...lookUp, tenantId: "other" })).rejects.toThrow("own organisation");
  await expect(graph.membersOf("Finance", lookUp)).rejects.toThrow("object id");
  expect(calls).toEqual([]);
});

test("grant-graph adds only the permissions that are missing, and says who can run it", async () => {
  const appRoles = ["User.Read.All", "GroupMember.Read.All", "Mail.Send"].map((value, id) => ({ id: `r${id}`, value }));
  const { url, calls } = await graphOf(() => [
    { body: { id: "bot", displayName: "Approvals" } },
    { body: { id: "graph", appRoles } },
    { body: { value: [{ appRoleId: "r0", resourceId: "graph" }] } },
    { status: 201 },
    { status: 403 },
  ]);

  expect(await grantGraphPermissions(GROUP, credential, url)).toEqual([
    "Approvals already had User.Read.All.",
    "Approvals now has GroupMember.Read.All.",
  ]);
  expect(calls.flatMap(({ body }) => body ?? [])).toEqual([
    { principalId: "bot", resourceId: "graph", appRoleId: "r1" },
  ]);
  await expect(grantGraphPermissions(GROUP, credential, url)).rejects.toThrow("Privileged Role Administrator");
});
