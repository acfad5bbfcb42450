import { referenceOf } from "#engine/support/ids.ts";
import type { Wire } from "#engine/testing/connector.ts";
import type { Button } from "../rig/chats.ts";
import type { Rig } from "../rig/index.ts";
import type { LedgerEntry } from "../rig/ledger.ts";

/** `sentAt` is the time of its first delivery. `acknowledgedAt` is infinite if Teams gave up on it. */
export type Click = { id: string; card: string; by: string; button: Button; sentAt: number; acknowledgedAt: number };

/** What was sent to the bot about one job. */
export type Sent = {
  /** False if Teams gave up on the message that asks for it. */
  isAcknowledged: boolean;
  clicks: Click[];
  event?: { value: string; acknowledgedAt: number };
  /** When the bot acknowledged the call that cancels the run. */
  cancelledAt?: number;
};

/** All that can be seen of one request from outside the bot. */
export type Observation = Sent & {
  job: string;
  /** As the chat shows them now. */
  cards: Array<{ id: string; text: string; hasButtons: boolean }>;
  texts: string[];
  /** Every card and text that the bot tried to send, whatever became of it. */
  everSent: string[];
  ledger: LedgerEntry[];
  audit: Array<{ event: string; by: string | null; value?: unknown; at?: number }>;
  /** As the operator command lists it. It is "unfinished" until its clean-up is done too. */
  status: string | undefined;
};

export async function observe(rig: Rig, sentByJob: Map<string, Sent>): Promise<Observation[]> {
  // A run's status is read first, so that all it had done by then is in what is read next.
  const listed = await rig.list("runs", "--status", "all");
  const statuses = new Map<string, string>(
    listed.map(({ id, status, finished }) => [id, finished ? status : "unfinished"]),
  );
  const audit = await rig.list("audit");
  const asked = Map.groupBy(
    audit.filter(({ event }) => event === "asked"),
    ({ detail }) => /job\d+/.exec(JSON.stringify(detail))?.[0],
  );
  const auditByRun = Map.groupBy(audit, ({ run }) => run);
  const ledger = Map.groupBy(rig.ledger.entries(), ({ job }) => job);

  return [...sentByJob].map(([job, sent]) => {
    const runs = [...new Set<string>(asked.get(job)?.map(({ run }) => run))];
    const shown = [job, ...runs.map(referenceOf)].flatMap((subject) => rig.chats.about(subject));
    const isCard = ({ text }: { text: string }) => text.split("\n").some((line) => line.startsWith(`${job} `));
    return {
      job,
      ...sent,
      cards: shown.filter(isCard).map(({ id, text, actions }) => ({ id, text, hasButtons: actions.length > 0 })),
      texts: shown.filter((message) => !isCard(message)).map(({ text }) => text),
      everSent: rig.chats.everSent(job),
      ledger: ledger.get(job) ?? [],
      audit: runs.flatMap((run) => auditByRun.get(run) ?? []).map(entryOf),
      status: statuses.get(runs[0] ?? ""),
    };
  });
}

const entryOf = ({ event, personName, detail, at }: Wire) => ({
  event,
  by: personName,
  value: detail.value,
  at: Date.parse(at),
});
