import { Readable, type Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { stringify } from "csv-stringify";
import { whoMayAnswer } from "../approvals/roster.ts";
import { openRequestRows, requestRecordOf } from "../bot/records.ts";
import type { Database } from "../store/index.ts";
import { auditRows, conversationRows, runRows } from "../store/pages.ts";
import { quote } from "../support/text.ts";
import { asText, printable } from "./wording.ts";

const timeOf = (time: number | null) => (time === null ? null : new Date(time).toISOString());

export async function* auditEntries(db: Database, since?: number) {
  for await (const { seq, at, event, run_id, request_id, conversation, actor, detail } of auditRows(db, since)) {
    const who = {
      personId: actor?.id ?? null,
      personObjectId: actor?.aadObjectId ?? null,
      personName: actor?.name ?? null,
    };
    yield { seq, at: timeOf(at), event, run: run_id, request: request_id, conversation, ...who, detail };
  }
}

export async function* runEntries(db: Database, { status: wanted, full }: { status?: string; full?: boolean }) {
  for await (const { id, flow, status, launch, outcome, created_at, finished_at } of runRows(db)) {
    const isOver = finished_at !== null && (status === "completed" || status === "cancelled");
    if (wanted ? wanted !== "all" && wanted !== status : isOver) continue;
    const times = { started: timeOf(created_at), finished: timeOf(finished_at) };
    const failure = { step: outcome?.step ?? null, error: outcome?.error ?? null };
    yield {
      id,
      flow,
      status,
      requester: launch.requester?.name ?? null,
      conversation: launch.conversation.id,
      ...times,
      ...failure,
      ...(full && { input: launch.input ?? null, result: outcome?.result ?? null }),
    };
  }
}

export async function* requestEntries(db: Database, { undelivered }: { undelivered?: boolean }) {
  for await (const request of openRequestRows(db)) {
    const { id, runId, flow, name, text, requester, askedAt, expiresAt, cards, undeliveredSince } =
      await requestRecordOf(db, request);
    if (undelivered && !undeliveredSince) continue;
    yield {
      id,
      run: runId,
      flow,
      name,
      cards: cards.length,
      delivered: cards.filter(({ status }) => status === "delivered").length,
      undeliveredSince: undeliveredSince ?? null,
      requester: requester?.name ?? null,
      openTo: whoMayAnswer(request),
      asked: askedAt,
      expires: expiresAt,
      text: quote(text).slice(1, -1),
    };
  }
}

export async function* conversationEntries(db: Database) {
  for await (const { id, address } of conversationRows(db)) {
    if (!address.member)
      yield { id, type: address.type, name: address.name ?? address.with?.name ?? null, channel: address.channel };
  }
}

const FOR_A_TERMINAL = { string: printable, object: (value: object) => printable(JSON.stringify(value)) };

/** CSV is written for spreadsheets: a byte order mark keeps names readable, and no cell can start a formula. */
export function print(entries: AsyncIterable<object>, format: "jsonl" | "csv", out: Writable): Promise<void> {
  const rows = Readable.from(entries);
  const text =
    format === "csv"
      ? stringify({
          header: true,
          bom: true,
          escape_formulas: true,
          record_delimiter: "windows",
          quoted_match: /[\r\n;]/,
          // A file keeps the text exactly.
          ...((out as { isTTY?: boolean }).isTTY && { cast: FOR_A_TERMINAL }),
        })
      : asLines;
  return pipeline(rows, text as typeof asLines, out, { end: false });
}

async function* asLines(entries: AsyncIterable<unknown>) {
  for await (const entry of entries) yield asText([JSON.stringify(entry)]);
}

export const printLines = (lines: string[], out: Writable): Promise<void> =>
  pipeline([asText(lines)], out, { end: false });
