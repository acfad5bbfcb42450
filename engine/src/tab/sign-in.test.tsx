import { randomUUID } from "node:crypto";
import { decodeJwt, generateKeyPair, UnsecuredJWT } from "jose";
import { expect, test } from "vitest";
import { defineBot } from "#kit";
import { CLIENT_ID, inSeconds } from "../../../test/kit/authentication/bot-service.ts";
import { tabPage } from "../../../test/support/project.ts";
import { ana, ask, ben, start } from "../../../test/support/teams.tsx";
import { TENANT_ID } from "../testing/people.ts";
import { approvalsTab } from "./index.ts";
import { askedInTab, idOn, issuedBy, OTHER_TENANT, startSigned, tokenFor } from "./test-support.tsx";

const local = (person) => `Local ${encodeURIComponent(JSON.stringify({ tenantId: TENANT_ID, ...person }))}`;

test("a token that is wrong in any one way reads, answers and cancels nothing", async () => {
  const { teams, id, answers } = await askedInTab();
  const tokens = {
    expired: tokenFor(ana, { exp: inSeconds(-120) }),
    "never expiring": tokenFor(ana, { exp: undefined }),
    "not valid yet": tokenFor(ana, { nbf: inSeconds(600) }),
    "for another app": tokenFor(ana, { aud: CLIENT_ID }),
    "from another issuer": tokenFor(ana, { iss: issuedBy(OTHER_TENANT).iss }),
    "from another tenant": tokenFor(ana, issuedBy(OTHER_TENANT)),
    "with a longer scope": tokenFor(ana, { scp: "access_as_user_too" }),
    "of an app": tokenFor(ana, { scp: undefined, roles: ["access_as_user"] }),
    "naming nobody": tokenFor(ana, { oid: undefined }),
    "badly signed": tokenFor(ana, {}, { key: (await generateKeyPair("RS256")).privateKey }),
    "of an unknown key": tokenFor(ana, {}, { kid: "other" }),
    "signed with a secret": tokenFor(ana, {}, { alg: "HS256", key: new Uint8Array(32) }),
    unsigned: new UnsecuredJWT(decodeJwt(await tokenFor(ana))).encode(),
    "not a token": "not.a.token",
  };
  const headers = { none: undefined, "the switcher's": local(ana) };
  for (const [name, token] of Object.entries(tokens)) headers[name] = `Bearer ${await token}`;

  const calls = [
    ["requests?list=sent"],
    [`requests/${id}`],
    [`requests/${id}/answer`, { key: "0" }],
    [`requests/${id}/cancel`, {}],
  ];
  for (const [name, header] of Object.entries(headers))
    for (const [path, body] of calls) expect((await teams.call(header, path, body)).status, name).toBe(401);

  expect(answers).toEqual([]);
  expect((await teams.tabOf(ana, { scp: "profile access_as_user" }).answer(id)).status).toBe(200);
});

test("keys that cannot be fetched are an outage, not a bad sign-in", async () => {
  const teams = await startSigned(defineBot());
  teams.entra.isUp = false;
  expect((await teams.tabOf(ana).call("requests?list=sent")).status).toBe(503);

  teams.entra.isUp = true;
  expect((await teams.tabOf(ana).call("requests?list=sent")).status).toBe(200);
});

test("with credentials the switcher is gone, and without TAB_CLIENT_ID nobody gets in", async () => {
  const teams = await startSigned(defineBot(), { TAB_CLIENT_ID: "" });

  expect((await teams.call(undefined, "people")).status).toBe(404);
  expect(await (await fetch(`${teams.app.url}/tab`)).text()).toContain('data-sign-in="teams"');
  for (const header of [local(ana), `Bearer ${await tokenFor(ana)}`]) {
    expect(await teams.call(header, "requests?list=sent")).toEqual({
      status: 503,
      body: { error: expect.stringContaining("TAB_CLIENT_ID") },
    });
  }
});

test("a TAB_CLIENT_ID that is no GUID stops the start", async () => {
  const options = { extensions: [approvalsTab({ page: tabPage })], env: { TAB_CLIENT_ID: "tab" } };

  await expect(start(defineBot(), options)).rejects.toThrow("TAB_CLIENT_ID: use a GUID");
});

test("with no credentials, test colleagues can meet a quorum, but not through a tunnel or from another site", async () => {
  const { teams, chat, answers } = await ask({ approvers: "anyone-but-requester", needed: 2 }, undefined, {
    extensions: [approvalsTab({ page: tabPage })],
  });
  await chat.say("go");
  const api = `${teams.app.url}/tab/api`;
  const people = await (await fetch(`${api}/people`)).json();
  const approve = (person, more = {}) =>
    fetch(`${api}/requests/${idOn(chat.lastCard)}/answer`, {
      method: "POST",
      headers: { authorization: local(person), "content-type": "application/json", ...more },
      body: JSON.stringify({ key: "0" }),
    }).then(({ status }) => status);

  expect(people.map(({ name }) => name)).toEqual(["Ana", "Test colleague 1", "Test colleague 2"]);
  expect(await approve(ben, { "x-forwarded-for": "203.0.113.1" })).toBe(403);
  expect(await approve(ben, { origin: "https://site.invalid" })).toBe(403);
  expect(await approve({ ...ben, id: "29:stranger", aadObjectId: randomUUID() })).toBe(404);
  expect([await approve(people[0]), await approve(people[1]), await approve(people[2])]).toEqual([403, 200, 200]);
  await teams.settle();
  expect(answers).toMatchObject([{ status: "answered", by: { name: "Test colleague 2" } }]);
});
