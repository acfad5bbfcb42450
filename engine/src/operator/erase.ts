import { removeRun } from "../bot/retention.ts";
import { record } from "../kernel/audit.ts";
import type { Kernel } from "../kernel/kernel.ts";
import * as erasure from "../store/erasure.ts";
import type { Database, Transaction } from "../store/index.ts";
import * as legalHold from "../store/legal-hold.ts";
import { auditRows, conversationRows, rowsById, runRows } from "../store/pages.ts";
import { eraseTraces } from "./erase-traces.ts";
import { Identity } from "./identity.ts";
import { describeHold } from "./legal-hold.ts";

/** What stays of an entry that the person made: what was decided, but nothing that they wrote. */
const KEPT_DETAIL = new Set([
  "flow",
  "name",
  "caller",
  "approvers",
  "needed",
  "expiresAt",
  "title",
  "value",
  "via",
  "onBehalfOf",
  "to",
]);

/** Removes one person's data. The audit trail goes last, so that an erasure that is cut short can be run again. */
export async function erase(kernel: Kernel, id: string) {
  const { db } = kernel;
  const person = new Identity(id);
  for (const rows of [conversationRows(db), auditRows(db), runRows(db)])
    for await (const row of rows) person.learnFrom(row);

  const runs = await runsInvolving(db, person);
  const erased = { runs: 0, auditEntries: 0 };
  const held = { runs: 0, auditEntries: 0 };
  let hold: legalHold.LegalHold | undefined;
  const unlessHeld = async (kind: keyof typeof held, change: (tx: Transaction) => Promise<unknown>) => {
    hold ??= await db.transaction(async (tx) => (await legalHold.lock(tx)) ?? void (await change(tx)));
    (hold ? held : erased)[kind]++;
  };
  for (const run of runs) await unlessHeld("runs", (tx) => removeRun(tx, run));
  const chats = await eraseTraces(db, person);

  for await (const row of auditRows(db)) {
    if (!person.appearsIn(row) && !runs.has(row.run_id ?? "")) continue;
    const isTheirs = person.is(row.actor);
    const kept = ([key]: [string, unknown]) =>
      !isTheirs || KEPT_DETAIL.has(key) || (key === "reason" && row.event === "refused");
    const scrubbed = {
      actor: isTheirs ? person.removeFrom(row.actor) : row.actor,
      detail: person.removeFrom(Object.fromEntries(Object.entries(row.detail).filter(kept))),
      conversation: person.removeFrom(row.conversation),
    };
    const erased_at = Math.max(kernel.now(), (row.erased_at ?? 0) + 1);
    await unlessHeld("auditEntries", (tx) => erasure.rewriteAudit(tx, { seq: row.seq, ...scrubbed, erased_at }));
  }
  const counts = { runs: erased.runs, ...chats, auditEntries: erased.auditEntries };
  if (!hold && Object.values(counts).every((count) => count === 0))
    throw new Error("Nothing is stored about that id. Give a Teams id (29:…) or an Entra object id.");
  await db.transaction((tx) =>
    record(kernel, tx, "erased", { conversation: "" }, undefined, { ...counts, held: hold && held }),
  );
  return hold ? { ...counts, held, note: `${describeHold(hold)} Erase this person again after its release.` } : counts;
}

async function runsInvolving(db: Database, person: Identity): Promise<Set<string>> {
  const involved = new Set<string>();
  for await (const request of rowsById(db, erasure.requestsPage))
    if (person.appearsIn(request)) involved.add(request.run_id);
  const unfinished: string[] = [];
  for await (const run of runRows(db)) {
    if (person.appearsIn(run.launch)) involved.add(run.id);
    if (involved.has(run.id) && (run.finished_at === null || run.status === "failed" || run.status === "held"))
      unfinished.push(run.id);
  }
  if (unfinished.length > 0)
    throw new Error(`Nothing was erased. First cancel or resolve these runs:\n${unfinished.join("\n")}`);
  return involved;
}
