import { type DeliveryStatus, deliveriesOf, undeliveredSince } from "../approvals/delivery.ts";
import { plainTextOf } from "../cards/text.ts";
import type { PersonRef } from "../people/person.ts";
import type { Rule } from "../store/documents.ts";
import type { Database } from "../store/index.ts";
import { rowsById, runRows } from "../store/pages.ts";
import * as requests from "../store/requests.ts";
import * as runs from "../store/runs.ts";
import type { RequestRow, RunRow } from "../store/tables.ts";
import type { Json } from "../support/json.ts";

/**
 * A run, as code may read it. Times are in ISO 8601.
 *
 * @example
 * const failed: RunRecord[] = await app.records.runs({ status: "failed" });
 */
export type RunRecord = {
  id: string;
  flow: string;
  status: RunRow["status"];
  input?: Json;
  result?: Json;
  requester?: PersonRef;
  conversation: string;
  startedAt: string;
  finishedAt?: string;
};

/**
 * A request that is waiting for its answer. `input` is that of its run.
 *
 * @example
 * const open: RequestRecord[] = await app.records.openRequests({ flow: "expense" });
 */
export type RequestRecord = Pick<RunRecord, "id" | "flow" | "input" | "requester" | "conversation"> & {
  runId: string;
  name: string;
  text: string;
  about?: Json;
  approvers: Rule["approvers"];
  askedAt: string;
  expiresAt: string;
  /** `to` is set for a card in someone's own chat. `failing` is still being tried, and `undeliverable` is not. */
  cards: { to?: PersonRef; status: DeliveryStatus }[];
  /** Set while nobody has a card, a card is queued or failing, or an approver is still being looked up. */
  undeliveredSince?: string;
};

/**
 * Lists what the bot has stored, oldest first. Finished runs are kept for `RETENTION_DAYS`.
 *
 * @example
 * const waiting = await step("count", async () => (await records.openRequests({ flow: "expense" })).length);
 */
export interface Records {
  /** `since` and `until` bound the time at which a run started. */
  runs(filter?: { flow?: string; status?: RunRow["status"]; since?: Date; until?: Date }): Promise<RunRecord[]>;
  openRequests(filter?: { flow?: string }): Promise<RequestRecord[]>;
}

const iso = (time: number) => new Date(time).toISOString();

export const recordsOf = (database: () => Database): Records => ({
  async runs({ flow, status, since, until } = {}) {
    const found: RunRecord[] = [];
    for await (const run of runRows(database())) {
      if ((flow && run.flow !== flow) || (status && run.status !== status)) continue;
      if ((since && run.created_at < since.getTime()) || (until && run.created_at >= until.getTime())) continue;
      const { input, requester, conversation } = run.launch;
      found.push({
        id: run.id,
        flow: run.flow,
        status: run.status,
        input,
        result: run.outcome?.result,
        requester,
        conversation: conversation.id,
        startedAt: iso(run.created_at),
        finishedAt: run.finished_at === null ? undefined : iso(run.finished_at),
      });
    }
    // The id of a run that has a key does not sort by time.
    return found.sort((one, other) => Date.parse(one.startedAt) - Date.parse(other.startedAt));
  },

  async openRequests({ flow } = {}) {
    const db = database();
    const found: RequestRecord[] = [];
    for await (const request of openRequestRows(db))
      if (!flow || request.spec.flow === flow) found.push(await requestRecordOf(db, request));
    return found;
  },
});

export const openRequestRows = (db: Database) => rowsById(db, requests.openPage);

export async function requestRecordOf(db: Database, request: RequestRow): Promise<RequestRecord> {
  const { id, run_id, spec, conversation, created_at, expires_at } = request;
  const [run, cards] = await db.read(
    async (tx) => [await runs.find(tx, { id: run_id }), await deliveriesOf(tx, request)] as const,
  );
  const since = undeliveredSince(request, cards);
  return {
    id,
    runId: run_id,
    flow: spec.flow,
    name: spec.name,
    text: plainTextOf(spec.card),
    about: spec.about,
    input: run?.launch.input,
    requester: spec.requester,
    approvers: spec.rule.approvers,
    conversation,
    askedAt: iso(created_at),
    expiresAt: iso(expires_at),
    cards: cards.map(({ to, status }) => ({ to, status })),
    undeliveredSince: since === undefined ? undefined : iso(since),
  };
}
