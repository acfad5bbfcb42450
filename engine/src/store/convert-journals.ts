import { digestOf } from "../support/ids.ts";
import type { Transaction } from "./database.ts";

// Part of migration 2. Its SQL is written out, so that it goes on meaning schema 2 when the tables change.

type OldEvent = { type: string; name: string; id: string; question: object };

const sql = (text: string) => ({ sql: text });
const RUNS = sql(
  "select id from runs where id > $1 and (finished_at is null or status = 'failed') order by id limit 500",
);
const PAGES = sql("select position, events from journal where run_id = $1 order by position");
const REQUEST = sql("select spec, answer from requests where id = $1");
const REWRITE = sql("update journal set events = $1 where run_id = $2 and position = $3");

/** Schema 1 journalled requests in a way of their own. They become waits, bound to the card that was shown. */
export async function convertJournals(tx: Transaction): Promise<void> {
  for (
    let batch = await tx.rows(RUNS, [""]);
    batch.length > 0;
    batch = await tx.rows(RUNS, [String(batch.at(-1)?.id)])
  ) {
    for (const { id } of batch) await convertRun(tx, String(id));
  }
}

async function convertRun(tx: Transaction, id: string): Promise<void> {
  const answers = new Map<string, unknown>();
  for (const { position, events } of await tx.rows(PAGES, [id])) {
    const converted: object[] = [];
    for (const event of JSON.parse(String(events)) as OldEvent[]) {
      const { type, name } = event;
      if (type === "choice") {
        const request = await tx.row(REQUEST, [event.id]);
        answers.set(name, JSON.parse(String(request?.answer ?? null)));
        const shown = request && digestOf(JSON.parse(String(request.spec)).card);
        converted.push({ type: "wait", kind: "request", name, key: event.id, memo: { terms: event.question, shown } });
      } else {
        converted.push(type === "answered" ? { type: "result", name, result: { value: answers.get(name) } } : event);
      }
    }
    await tx.run(REWRITE, [JSON.stringify(converted), id, Number(position)]);
  }
}
