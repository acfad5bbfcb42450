import { Readable, type Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { stringify } from "csv-stringify";
import type { Database } from "../store/index.ts";
import { auditRows, conversationRows, runRows } from "../store/pages.ts";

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

export async function* runEntries(db: Database, wanted?: string) {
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
    };
  }
}

export async function* conversationEntries(db: Database) {
  for await (const { id, address } of conversationRows(db)) {
    if (!address.member)
      yield { id, type: address.type, name: address.name ?? address.with?.name ?? null, channel: address.channel };
  }
}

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
        })
      : asLines;
  return pipeline(rows, text as typeof asLines, out, { end: false });
}

async function* asLines(entries: AsyncIterable<unknown>) {
  for await (const entry of entries) yield `${JSON.stringify(entry)}\n`;
}
