import type { Wire } from "#engine/testing/connector.ts";
import type { Button } from "../rig/chats.ts";
import type { Rig } from "../rig/index.ts";
import type { LedgerEntry } from "../rig/ledger.ts";

/** An acknowledged click. `sentAt` is the time of its first delivery. */
export type Click = { id: string; card: string; by: string; button: Button; sentAt: number; acknowledgedAt: number };

/** All that can be seen of one acknowledged request from outside the bot. */
export type Observation = {
  job: string;
  clicks: Click[];
  /** As the chat shows them now. */
  cards: Array<{ id: string; text: string; hasButtons: boolean }>;
  texts: string[];
  /** Every card and text that the bot tried to send, whatever became of it. */
  everSent: string[];
  ledger: LedgerEntry[];
  audit: Array<{ event: string; by: string | null; value?: unknown }>;
  /** Whether the operator command lists its run as waiting, running or failed. */
  isUnfinished: boolean;
};

export async function observe(rig: Rig, clicksByJob: Map<string, Click[]>): Promise<Observation[]> {
  const [audit, unfinished] = await Promise.all([rig.list("audit"), rig.list("runs")]);
  const asked = groupBy(
    audit.filter(({ event }) => event === "asked"),
    ({ detail }) => /job\d+/.exec(detail.text)?.[0],
  );
  const auditByRun = groupBy(audit, ({ run }) => run);
  const ledger = groupBy(rig.ledger.entries(), ({ job }) => job);

  return [...clicksByJob].map(([job, clicks]) => {
    const runs = [...new Set<string>(asked.get(job)?.map(({ run }) => run))];
    const shown = [job, ...runs].flatMap((subject) => rig.chats.about(subject));
    const isCard = ({ text }: { text: string }) => text.startsWith(job);
    return {
      job,
      clicks,
      cards: shown.filter(isCard).map(({ id, text, actions }) => ({ id, text, hasButtons: actions.length > 0 })),
      texts: shown.filter((message) => !isCard(message)).map(({ text }) => text),
      everSent: rig.chats.everSent(job),
      ledger: ledger.get(job) ?? [],
      audit: runs.flatMap((run) => auditByRun.get(run) ?? []).map(entryOf),
      isUnfinished: unfinished.some(({ id }) => runs.includes(id)),
    };
  });
}

const entryOf = ({ event, personName, detail }: Wire) => ({ event, by: personName, value: detail.value });

function groupBy<T>(items: T[], keyOf: (item: T) => string | undefined): Map<string | undefined, T[]> {
  const groups = new Map<string | undefined, T[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}
