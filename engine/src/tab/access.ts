import { countedVotes } from "../approvals/quorum.tsx";
import { mayAnswer } from "../approvals/rule.ts";
import type { ConnectedKernel } from "../kernel/kernel.ts";
import { type Conversation, type Person, samePerson } from "../people/person.ts";
import type { RequestRow } from "../store/tables.ts";
import { isMember, type Members, type Membership } from "./members.ts";
import type { Viewer } from "./shared.ts";

/** What the tab's server code works with. */
export type Tab = { kernel: ConnectedKernel; members: Members; appId?: string };

/** What one person has to do with one request. */
export type Access = {
  person: Person;
  isRequester: boolean;
  /** The rule lets them answer, and they are where the card is. */
  isApprover: boolean;
  hasVoted: boolean;
  seesCard: boolean;
  /** Teams did not say whether they are where the card is, so they count as outside. */
  isUnconfirmed: boolean;
};

export const isTheirs = ({ isRequester, isApprover }: Access): boolean => isRequester || isApprover;

export const isInTenant = ({ spec: { where } }: RequestRow, viewer: Viewer): boolean =>
  where.channel === "msteams" && where.tenantId === viewer.tenantId;

/** The tab gives nobody more than the card does. With `fresh`, no remembered membership counts. */
export async function accessTo(tab: Tab, viewer: Viewer, request: RequestRow, { fresh = false } = {}): Promise<Access> {
  const { spec } = request;
  const since = fresh ? Number.POSITIVE_INFINITY : lastChangeOf(request);
  const membership = isInTenant(request, viewer) ? await membershipIn(tab, viewer, spec.where, since) : undefined;
  const seesCard = isMember(membership);
  const person = seesCard ? membership : personOf(viewer);
  return {
    person,
    isRequester: Boolean(membership && spec.requester && samePerson(spec.requester, person)),
    isApprover: seesCard && mayAnswer(spec, person),
    hasVoted: (request.answer ? request.votes : countedVotes(request)).some((vote) => samePerson(vote.by, person)),
    seesCard,
    isUnconfirmed: membership === "unconfirmed",
  };
}

async function membershipIn(tab: Tab, viewer: Viewer, where: Conversation, since: number): Promise<Membership> {
  const owner = where.with ?? where.member;
  if (!owner || !viewer.id) return tab.members.confirm(viewer, where, since);
  return samePerson(owner, viewer) ? personOf({ ...viewer, name: viewer.name || (owner.name ?? "") }) : "outside";
}

const personOf = ({ id, name, aadObjectId }: Viewer): Person => ({ id, name, aadObjectId });

const lastChangeOf = ({ settled_at, votes, created_at }: RequestRow): number =>
  settled_at ?? Math.max(created_at, ...votes.map((vote) => Date.parse(vote.at)));
