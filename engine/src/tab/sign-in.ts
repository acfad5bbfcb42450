import { HTTPException } from "hono/http-exception";
import { createRemoteJWKSet, decodeJwt, errors, type JWTVerifyGetKey, jwtVerify } from "jose";
import * as z from "zod";
import { everyoneAsked, type RequestStore } from "../bot/internals.ts";
import { english } from "../languages/index.ts";
import { type PersonRef, samePerson } from "../people/person.ts";
import { COLLEAGUES } from "./access.ts";
import type { Viewer } from "./shared.ts";

/** Turns an Authorization header into a person, or throws the HTTP error to answer with. */
export type SignIn = (authorization: string | undefined) => Promise<Viewer>;

const ENTRA = "https://login.microsoftonline.com";

const claims = z.object({
  oid: z.guid().toLowerCase(),
  name: z.string().default(""),
  // An app's own token has roles and no scopes.
  scp: z.string().refine((scopes) => scopes.split(" ").includes("access_as_user")),
  exp: z.number(),
});

const signedOut = () => new HTTPException(401, { message: english("Your sign-in was not accepted.") });

/** Teams single sign-on, with the version 2 tokens that aad.manifest.json asks for. */
export function entraSignIn(clientId: string | undefined, tenants: string[], keysUrl?: string): SignIn {
  const keysByTenant = new Map(tenants.map((id) => [id, keysAt(keysUrl ?? `${ENTRA}/${id}/discovery/v2.0/keys`)]));

  return async (authorization) => {
    if (!clientId) throw new HTTPException(503, { message: "The tab is not set up: the bot needs TAB_CLIENT_ID." });
    const token = /^Bearer (\S+)$/i.exec(authorization ?? "")?.[1] ?? "";
    try {
      // Read first only to choose the keys and the issuer that must then vouch for it.
      const tenantId = String(decodeJwt(token).tid);
      const keys = keysByTenant.get(tenantId);
      if (!keys) throw signedOut();
      const expected = { issuer: `${ENTRA}/${tenantId}/v2.0`, audience: clientId, algorithms: ["RS256"] };
      const { payload } = await jwtVerify(token, keys, { ...expected, clockTolerance: "1 minute" });
      const { oid, name } = claims.parse(payload);
      return { tenantId, aadObjectId: oid, name, id: "" };
    } catch (error) {
      throw error instanceof errors.JOSEError || error instanceof z.ZodError ? signedOut() : error;
    }
  };
}

/** Keys that cannot be fetched are the server's trouble, and must not read as a bad sign-in. */
function keysAt(url: string): JWTVerifyGetKey {
  const keys = createRemoteJWKSet(new URL(url));
  return (header, token) =>
    keys(header, token).catch((cause) => {
      if (cause instanceof errors.JWKSNoMatchingKey || cause instanceof errors.JWKSMultipleMatchingKeys) throw cause;
      throw new Error(`Could not fetch the signing keys from ${url}. Allow requests to it.`, { cause });
    });
}

// The rest is the person switcher. It proves nothing, so it is used only while the bot has no credentials and is on loopback.

const text = z.string().regex(/^[^\0]{0,500}$/);
const viewer = z.object({ tenantId: text, id: text, aadObjectId: text.optional(), name: text });

export const localSignIn: SignIn = async (authorization) => {
  try {
    return viewer.parse(JSON.parse(decodeURIComponent(authorization?.replace(/^Local /, "") ?? "")));
  } catch {
    throw signedOut();
  }
};

/** Everyone in the latest requests, the latest requester first. */
export async function localPeople(store: RequestStore): Promise<Viewer[]> {
  const people: Viewer[] = [];
  const add = (tenantId: string, { id = "", aadObjectId, name }: PersonRef) => {
    const person = { tenantId, id, aadObjectId, name: name || id || (aadObjectId ?? "") };
    const known = people.find((other) => other.tenantId === tenantId && samePerson(other, person));
    if (known) Object.assign(known, { id: known.id || id, aadObjectId: known.aadObjectId ?? aadObjectId });
    else people.push(person);
  };
  const latest = await store.latest({});
  const inTeams = latest.filter(({ spec }) => spec.where.channel === "msteams");
  for (const request of inTeams) {
    const { spec, votes } = request;
    const { requester, where } = spec;
    const named = everyoneAsked(request);
    for (const person of [requester, ...named, where.with ?? where.member, ...votes.map((vote) => vote.by)])
      if (person) add(where.tenantId, person);
  }
  if (inTeams[0]) for (const colleague of COLLEAGUES) add(inTeams[0].spec.where.tenantId, colleague);
  return people;
}
