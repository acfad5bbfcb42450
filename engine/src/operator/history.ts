import { type CardDelivery, deliveriesOf } from "../approvals/delivery.ts";
import * as deliveries from "../store/deliveries.ts";
import type { JournalEvent } from "../store/documents.ts";
import { type AuditEntry, auditOfRun } from "../store/history.ts";
import type { Database } from "../store/index.ts";
import * as requests from "../store/requests.ts";
import * as runs from "../store/runs.ts";
import * as signals from "../store/signals.ts";
import type { RequestRow, RunRow, SignalRow } from "../store/tables.ts";

/** All that is stored about a run. Once retention or an erasure has removed it, that is only its audit trail. */
export type History = {
  id: string;
  run?: RunRow;
  audit: AuditEntry[];
  journal: JournalEvent[];
  signals: Omit<SignalRow, "run_id">[];
  requests: { request: RequestRow; cards: CardDelivery[] }[];
  /** Its other messages that are still to be sent. */
  unsent: deliveries.DeliveryRow[];
  /** The runs that it started, by id. */
  started: Map<string, RunRow>;
  /** The run whose turn it is, while this one is queued. */
  ahead?: string;
};

export async function historyOf(db: Database, id: string): Promise<History> {
  const audit = await auditOfRun(db, id);
  return db.read(async (tx) => {
    const run = await runs.find(tx, { id });
    const journal = (await runs.readJournal(tx, { id })).flatMap(({ events }) => events).map(inPresentForm);
    const asked: History["requests"] = [];
    for (const request of (await requests.ofRun(tx, { id })).sort((one, other) => (one.id < other.id ? -1 : 1)))
      asked.push({ request, cards: await deliveriesOf(tx, request) });
    const isCard = (message: string) => asked.some(({ request }) => request.id === requests.idOfCard(message));
    const started = new Map<string, RunRow>();
    for (const id of journal.flatMap(runsNamedBy)) {
      const other = await runs.find(tx, { id });
      if (other) started.set(id, other);
    }
    const queue = run?.status === "queued" ? run.queue : null;
    return {
      id,
      run,
      audit,
      journal,
      signals: await signals.ofRun(tx, { id }),
      requests: asked,
      unsent: (await deliveries.unsentOfRun(tx, { id })).filter((message) => !isCard(message.id)),
      started,
      ahead: queue === null ? undefined : (await runs.queueHead(tx, { queue }))?.id,
    };
  });
}

/** The ids that a run started by this event may have. One that was given a key has its id as the label. */
export function runsNamedBy(event: JournalEvent): string[] {
  if (event.type === "wait" && event.kind === "flow" && event.key) return [event.key];
  return event.type === "effect" && event.kind === "start" ? [event.id, event.label ?? event.id] : [];
}

type FirstReleaseEvent = { type: "choice"; name: string; id: string } | { type: "answered"; name: string };

/** The upgrade from 0.1.0 converts only the journals that may be replayed again. */
function inPresentForm(event: JournalEvent | FirstReleaseEvent): JournalEvent {
  if (event.type === "choice") return { type: "wait", kind: "request", name: event.name, key: event.id };
  return event.type === "answered" ? { type: "result", name: event.name, result: {} } : event;
}
