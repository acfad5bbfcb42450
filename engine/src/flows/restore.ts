import { record } from "../kernel/audit.ts";
import type { Kernel } from "../kernel/kernel.ts";
import type { Words } from "../languages/index.ts";
import type { DatabaseSettings, Transaction } from "../store/index.ts";
import * as runs from "../store/runs.ts";
import * as state from "../store/state.ts";
import { readJournal } from "./journal.ts";
import { isUnderWay, report, subjectOfRun } from "./lifecycle.ts";
import { reopenRun } from "./resolution.ts";

// A restored database has forgotten what happened after its backup, so its unfinished runs may have been carried out.

const OUTCOME = {
  isRestored: true,
  error: "The database was restored, and this run may have gone further than it shows. Release or cancel it.",
} as const;

const MARK = { holder: "database", name: "origin" };

/** A dump that is loaded again gets new object ids. A recovery begins a new timeline, and so does a failover. */
const ORIGIN = {
  sql: `select (select oid from pg_database where datname = current_database()) || '/' || 'runs'::regclass::oid as objects,
    left(pg_walfile_name(pg_current_wal_lsn()), 8) || '/' || current_setting('port') as server,
    case when not inet_server_addr() <<= '127.0.0.0/8' and inet_server_addr() <> '::1' then host(inet_server_addr()) end as ip`,
};

type Origin = { objects: string; server: string; ip: string | null; address: string };

/** Through a pooler on its own machine, a server cannot tell its address. */
const isOtherServer = (one: Origin, other: Origin) =>
  one.server !== other.server || Boolean(one.ip && other.ip && one.ip !== other.ip);

/** Holds the unfinished runs if this PostgreSQL database is a copy. A failover keeps its address, and does not count. */
export async function noticeRestore(kernel: Kernel, database: DatabaseSettings): Promise<void> {
  if (database.dialect !== "postgres") return;
  const { host, searchParams } = new URL(database.url);
  const held = await kernel.db.transaction(async (tx) => {
    await tx.lock("restore");
    const now = { ...(await tx.row(ORIGIN, [])), address: (searchParams.get("host") ?? host).toLowerCase() } as Origin;
    const before = (await state.read(tx, MARK))?.stored.value as Origin | undefined;
    await state.write(tx, { ...MARK, stored: { value: now } });
    const isCopy =
      before && (before.objects !== now.objects || (before.address !== now.address && isOtherServer(before, now)));
    return isCopy ? holdUnfinished(kernel, tx) : undefined;
  });
  if (held !== undefined)
    kernel.log.error({ held }, "the database was restored: its runs are held until an operator releases them");
}

/** Returns how many runs it held. Their cards stay open, and answers are kept. */
export async function holdUnfinished(kernel: Kernel, tx: Transaction): Promise<number> {
  const told = new Set<string>();
  let count = 0;
  for (
    let page = await runs.page(tx, { after: "" });
    page.length > 0;
    page = await runs.page(tx, { after: page.at(-1)?.id ?? "" })
  ) {
    for (const { id } of page.filter(isUnderWay)) {
      const run = await runs.lock(tx, { id });
      if (!run || !isUnderWay(run) || run.status === "held") continue;
      await runs.amend(tx, { id, status: "held", outcome: OUTCOME, finished_at: null });
      count++;
      const { conversation } = run.launch;
      const detail = { flow: run.flow, restored: true };
      if (told.has(conversation.id)) await record(kernel, tx, "run-held", subjectOfRun(run), undefined, detail);
      else
        await report(kernel, tx, run, "run-held", detail, (t: Words) =>
          t(
            "My database was restored from a backup. What was under way here is on hold until an operator has checked it.",
          ),
        );
      told.add(conversation.id);
    }
  }
  await record(kernel, tx, "restored", { conversation: "" }, undefined, { held: count });
  return count;
}

/** Returns false unless a restore held this run. */
export async function releaseRun(kernel: Kernel, tx: Transaction, id: string): Promise<boolean> {
  const run = await runs.lock(tx, { id });
  if (!run?.outcome?.isRestored) return false;
  if (run.owner) await runs.release(tx, { id, owner: run.owner });
  await reopenRun(kernel, tx, run, await readJournal(tx, id), []);
  await record(kernel, tx, "run-released", subjectOfRun(run), undefined, { flow: run.flow });
  return true;
}
