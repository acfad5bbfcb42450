import { plainTextOf } from "../cards/text.ts";
import { containerOf } from "../people/address.ts";
import { type PersonRef, samePerson } from "../people/person.ts";
import type { Vote } from "../store/documents.ts";
import type { Database, Transaction } from "../store/index.ts";
import * as listings from "../store/listings.ts";
import * as requests from "../store/requests.ts";
import type { ListingRow, RequestRow } from "../store/tables.ts";
import { approversOf, everyoneAsked, hasOwnCard, isAwaited } from "./roster.ts";
import { firstLineOf } from "./shown.ts";

/** How much of a card, and of each vote's fields, a search finds. */
const SEARCHED = 1000;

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
  if (!after) return;
  let words: string | undefined;
  for (const [key, listing] of current) {
    if (listing.list === "sent") await relistRun(tx, listing, before, after);
    else if (!old.has(key)) {
      words ??= wordsOnCard(after) + wordsIn(after.votes);
      await listings.add(tx, { ...listing, words });
    }
  }
}

type Listing = Omit<ListingRow, "words">;

/** A run is listed once, under its first request, and is found by all that its requester has seen of it. */
async function relistRun(tx: Transaction, listing: Listing, before: RequestRow | undefined, after: RequestRow) {
  const { run_id, spec, votes } = after;
  const isTheirs = ({ by }: Vote) => spec.requester && samePerson(by, spec.requester);
  const entered = wordsIn(votes.slice(before?.votes.length).filter(isTheirs));
  const words = (before ? "" : wordsForRequester(after)) + entered;
  const known = before ? approversOf(before) : [];
  const added = approversOf(after).filter((person) => !known.some((other) => samePerson(other, person)));
  const found = { ...listing, run_id, words, people: asSet(added.map(({ name }) => name)) };
  if (!before || words || found.people) await listings.extendFirst(tx, found);
  if (!before) await listings.addIfFirst(tx, found);
}

/** Stored rows are found again by their list, party and position, so a change to those needs a migration. */
function listingsOf(request: RequestRow | undefined): Map<string, Listing> {
  const found = new Map<string, Listing>();
  // Only Teams vouches for who someone is.
  if (request?.spec.where.channel !== "msteams") return found;
  const { id: request_id, spec, roster, votes, answer, created_at, expires_at } = request;
  const { requester, rule, where } = spec;
  const voters = votes.map(({ by }) => by);
  const changedAt = lastChangeOf(request);

  const asked = everyoneAsked(request);
  const hasNoSay = requester && (rule.approvers === "anyone-but-requester" || rule.excludeRequester) ? [requester] : [];

  function add(list: "sent" | "waiting" | "history" | "open-to-all", party: string, isInOwnChat = false) {
    const people = list === "sent" ? [] : list === "history" ? [requester, ...voters] : [requester];
    const listing = {
      list,
      tenant: where.tenantId,
      party,
      position: list === "sent" ? -created_at : list === "history" ? -changedAt : expires_at,
      request_id,
      conversation: isInOwnChat ? "" : containerOf(((list === "sent" && spec.origin) || where).id),
      kind: spec.flow,
      people: asSet(people.map((person) => person?.name)),
      // Those who were asked have listings of their own.
      excluded: list === "open-to-all" ? asSet([...hasNoSay, ...voters, ...asked].map(partyOf)) : "",
    };
    found.set([list, party, listing.position, listing.conversation, listing.people, listing.excluded].join(), listing);
  }

  if (requester) add("sent", partyOf(requester));
  // Someone may have joined a group since its members were listed.
  const groups = typeof rule.approvers === "string" ? [] : (roster?.groups.map(({ group }) => group) ?? []);
  if (!answer && (typeof rule.approvers === "string" || (roster?.isPosted && groups.length > 0)))
    add("open-to-all", [containerOf(where.id), ...groups].join("\n"));
  for (const person of asked)
    add(answer || !isAwaited(request, person) ? "history" : "waiting", partyOf(person), hasOwnCard(request, person));
  for (const voter of voters) if (!asked.some((person) => samePerson(person, voter))) add("history", partyOf(voter));
  return found;
}

export const lastChangeOf = ({ settled_at, votes, created_at }: RequestRow): number =>
  settled_at ?? Math.max(created_at, ...votes.map((vote) => Date.parse(vote.at)));

/** Lists the requests that an earlier release stored. Any number of processes may do so at once. */
export async function listOlderRequests(db: Database): Promise<void> {
  for (let isMore = true; isMore;) {
    isMore = await db.transaction(async (tx) => {
      await tx.lock("unlisted");
      const batch = await listings.unlisted(tx, {});
      for (const marker of batch) {
        await relist(tx, undefined, await requests.lock(tx, marker.request_id));
        await listings.remove(tx, marker);
      }
      return batch.length > 0;
    });
  }
}

/** The stored form of what someone searches for. `self` holds the parties that they are listed under. */
export function filterFor(wanted: { text?: string; person?: string; kind?: string }, self: string[]): listings.Filter {
  const containing = (part: string) => part && `%${part.replace(/[!%_]/g, "!$&")}%`;
  const terms = searchable(wanted.text ?? "").split(" ");
  const [word1 = "", word2 = "", word3 = "", word4 = ""] = terms.filter(Boolean).map(containing);
  return {
    kind: wanted.kind ?? "",
    person: containing(asSet([wanted.person])),
    self: containing(asSet([self[0]])),
    selfToo: containing(asSet([self[1]])),
    word1,
    word2,
    word3,
    // The fourth word and those after it must come in their order.
    word4: word4 && terms.filter(Boolean).slice(3).map(containing).join(""),
  };
}

/** Each item stands between line breaks, so that `like` finds whole items only. */
const asSet = (items: (string | undefined)[]) =>
  items.map((item) => (item ? `\n${item.replace(/\p{Cc}/gu, " ")}\n` : "")).join("");

const wordsOnCard = ({ spec }: RequestRow) => searchable(`${spec.requester?.name ?? ""} ${plainTextOf(spec.card)}`);

/** Of a card that went elsewhere, they are told only how it begins. */
function wordsForRequester(request: RequestRow): string {
  const { origin, rule, startedBy, card } = request.spec;
  if (!origin && !rule.askIn) return wordsOnCard(request);
  return startedBy ? "" : searchable(firstLineOf(card));
}

const wordsIn = (votes: Vote[]) =>
  votes
    .map(({ fields }) => Object.values(fields).join(" "))
    .map((text) => text && searchable(text))
    .join("");

/** With no case, accents or invisible characters, which the two databases would not ignore alike. */
const searchable = (text: string) =>
  ` ${text.slice(0, SEARCHED)}`
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f\p{Cf}\p{Cs}]/gu, "")
    .replace(/[\s\p{Cc}]+/gu, " ");
