import { containerOf } from "../people/address.ts";
import { type PersonRef, samePerson } from "../people/person.ts";
import type { Transaction } from "../store/index.ts";
import * as listings from "../store/listings.ts";
import type { ListingRow, RequestRow } from "../store/tables.ts";

/** The object id where there is one, since that is what a sign-in gives. */
export const partyOf = ({ id = "", aadObjectId }: PersonRef): string => aadObjectId?.toLowerCase() || id;

/** Keeps people's lists in step with a request that is made, changed or removed. */
export async function relist(
  tx: Transaction,
  before: RequestRow | undefined,
  after: RequestRow | undefined,
): Promise<void> {
  const [old, current] = [listingsOf(before), listingsOf(after)];
  for (const [key, listing] of old) if (!current.has(key)) await listings.remove(tx, listing);
  for (const [key, listing] of current) if (!old.has(key)) await listings.add(tx, listing);
}

/** Stored rows are found again by this, so a change to it needs a migration. */
function listingsOf(request: RequestRow | undefined): Map<string, ListingRow> {
  const found = new Map<string, ListingRow>();
  // Only Teams vouches for who someone is.
  if (request?.spec.where.channel !== "msteams") return found;
  const { id: request_id, spec, votes, answer } = request;
  const { requester, rule, where } = spec;
  const add = (list: ListingRow["list"], party: string) =>
    found.set(`${list} ${party}`, { list, tenant: where.tenantId, party, request_id });

  if (requester) add("sent", partyOf(requester));
  if (typeof rule.approvers === "string") {
    if (!answer) add("open-to-all", containerOf(where.id));
    for (const { by } of votes) add("history", partyOf(by));
  } else {
    for (const approver of rule.approvers) {
      const isDone = answer || votes.some(({ by }) => samePerson(by, approver));
      add(isDone ? "history" : "waiting", partyOf(approver));
    }
  }
  return found;
}
