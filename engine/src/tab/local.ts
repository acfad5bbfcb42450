// The person switcher. It proves nothing, so it is used only while the bot has no credentials and is on loopback.
import * as z from "zod";
import type { Transport } from "../kernel/transport.ts";
import { type PersonRef, samePerson } from "../people/person.ts";
import type { Database } from "../store/index.ts";
import * as queries from "./queries.ts";
import type { Viewer } from "./shared.ts";
import { type SignIn, signedOut } from "./sign-in.ts";

/** The Playground has one sender, so these stand in for the rest of a group chat or channel. */
const COLLEAGUES = [1, 2].map((number) => ({ id: `29:test-colleague-${number}`, name: `Test colleague ${number}` }));

const text = z.string().regex(/^[^\0]{0,500}$/);
const viewer = z.object({ tenantId: text, id: text, aadObjectId: text.optional(), name: text });

export const localSignIn: SignIn = async (authorization) => {
  try {
    return viewer.parse(JSON.parse(decodeURIComponent(authorization?.replace(/^Local /, "") ?? "")));
  } catch {
    throw signedOut();
  }
};

export function withColleagues(member: Transport["member"]): Transport["member"] {
  return async (conversation, id) => {
    const colleague = COLLEAGUES.find((one) => one.id === id);
    if (!colleague) return member(conversation, id);
    return conversation.type === "personal" ? undefined : colleague;
  };
}

/** Everyone in the latest requests, the latest requester first. */
export async function localPeople(db: Database): Promise<Viewer[]> {
  const people: Viewer[] = [];
  const add = (tenantId: string, { id = "", aadObjectId, name }: PersonRef) => {
    const person = { tenantId, id, aadObjectId, name: name || id || (aadObjectId ?? "") };
    const known = people.find((other) => other.tenantId === tenantId && samePerson(other, person));
    if (known) Object.assign(known, { id: known.id || id, aadObjectId: known.aadObjectId ?? aadObjectId });
    else people.push(person);
  };
  const latest = await db.read((tx) => queries.latestRequests(tx, {}));
  const inTeams = latest.filter(({ spec }) => spec.where.channel === "msteams");
  for (const { spec, votes } of inTeams) {
    const { requester, rule, where } = spec;
    const named = typeof rule.approvers === "string" ? [] : rule.approvers;
    for (const person of [requester, ...named, where.with ?? where.member, ...votes.map((vote) => vote.by)])
      if (person) add(where.tenantId, person);
  }
  if (inTeams[0]) for (const colleague of COLLEAGUES) add(inTeams[0].spec.where.tenantId, colleague);
  return people;
}
