import { relist } from "#engine/approvals/listings.ts";
import { bindControls } from "#engine/cards/buttons.ts";
import { toTree } from "#engine/cards/tree.ts";
import { rowOf } from "#engine/people/address.ts";
import * as conversations from "#engine/store/conversations.ts";
import type { Rule } from "#engine/store/documents.ts";
import type { Database } from "#engine/store/index.ts";
import * as requests from "#engine/store/requests.ts";
import type { RequestRow } from "#engine/store/tables.ts";
import { newId } from "#engine/support/ids.ts";
import { BOT, TENANT_ID, user } from "#engine/testing/people.ts";
import { Button, type Conversation, Header, type PersonRef, Text } from "#kit";

const STORED = 100_000;
const BATCH = 500;

const people = Array.from({ length: 997 }, (_, index) => user(`Person ${index}`));
const person = (index: number) => people[index % people.length] ?? user("");
const mentioned = ({ id, name }: { id: string; name: string }) => [{ id, name }];
export const viewer = person(0);

export type Scenario = {
  name: string;
  /** The lists to read, each with any search, and how many requests the first page of each must hold. */
  lists: Record<string, number>;
  chats: number;
  /** The viewer is in one chat out of this many. */
  memberOfEvery?: number;
  spec(index: number): { requester: PersonRef; approvers: Rule["approvers"]; isOpen: boolean };
};

const allTheirs = (isOpen: boolean) => () => ({ requester: viewer, approvers: mentioned(viewer), isOpen });
const openToAll = (index: number) => ({ requester: person(index), approvers: "anyone" as const, isOpen: true });

export const SCENARIOS: Scenario[] = [
  {
    name: "997 people, a tenth open",
    lists: { waiting: 11, "waiting&text=checkout": 11, sent: 20, history: 20 },
    chats: 499,
    spec: (index) => ({
      requester: person(index + 1),
      approvers: mentioned(person(index)),
      isOpen: index % 10 === 0,
    }),
  },
  {
    name: "one person's, all open",
    lists: {
      waiting: 20,
      "waiting&text=4.99999": 1,
      "waiting&text=checkout": 20,
      "waiting&kind=approval": 20,
      sent: 20,
    },
    chats: 500,
    spec: allTheirs(true),
  },
  { name: "one person's, all settled", lists: { waiting: 0, history: 20 }, chats: 500, spec: allTheirs(false) },
  { name: "open to 1,000 chats, in all", lists: { waiting: 20 }, chats: 1000, spec: openToAll },
  { name: "open to 1,000 chats, in 10", lists: { waiting: 20 }, chats: 1000, memberOfEvery: 100, spec: openToAll },
];

/** Stores the requests with the kit's own statements, and returns the chats that the viewer is in. */
export async function seed(db: Database, scenario: Scenario, serviceUrl: string): Promise<string[]> {
  const route = { serviceUrl, bot: BOT, verified: true };
  const chat = (index: number): Conversation => {
    const id = `19:chat${index % scenario.chats}@thread.v2`;
    return { id, type: "groupChat", channel: "msteams", tenantId: TENANT_ID, route };
  };
  const chats = Array.from({ length: scenario.chats }, (_, index) => chat(index));
  await db.transaction(async (tx) => {
    for (const one of chats) await conversations.addIfUnknown(tx, rowOf(one));
  });
  for (let first = 0; first < STORED; first += BATCH) {
    await db.transaction(async (tx) => {
      for (let index = first; index < first + BATCH; index++) {
        const request = requestOf(scenario.spec(index), chat(index), index);
        await requests.add(tx, request);
        await relist(tx, undefined, request);
      }
    });
  }
  // Autovacuum would have done this by now.
  if (db.dialect === "postgres") await db.transaction((tx) => tx.script("analyze"));
  return chats.filter((_, index) => index % (scenario.memberOfEvery ?? 1) === 0).map(({ id }) => id);
}

function requestOf(
  { requester, approvers, isOpen }: ReturnType<Scenario["spec"]>,
  where: Conversation,
  index: number,
): RequestRow {
  const now = Date.now();
  const id = newId(now);
  const buttons = ["Approve", "Reject"].map((title) => Button({ value: title, children: title }));
  const tree = toTree([
    Header({ children: "Approval request" }),
    Text({ children: `Deploy checkout 4.${index}` }),
    buttons,
  ]);
  const controls = bindControls(tree, id, { isRequest: true });
  const expires_at = now + 7 * 86_400_000;
  return {
    id,
    run_id: id,
    conversation: where.id,
    origin: where.id,
    code: null,
    roster: null,
    spec: {
      ...controls,
      flow: "approval",
      name: "decision",
      rule: { approvers, needed: 1 },
      requester,
      where,
    },
    votes: [],
    answer: isOpen ? null : { status: "expired" },
    due_at: isOpen ? expires_at : null,
    created_at: now,
    expires_at,
    settled_at: isOpen ? null : now,
  };
}
