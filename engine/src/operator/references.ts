// Finds the run that an operator means by what they typed or pasted.

import { auditedRunsLike } from "../store/history.ts";
import type { Database } from "../store/index.ts";
import * as requests from "../store/requests.ts";
import * as runs from "../store/runs.ts";
import { REFERENCE_LENGTH } from "../support/ids.ts";

const REFERENCE = new RegExp(`^[0-9a-f]{${REFERENCE_LENGTH}}$`);
const OF_A_HANDLER = /^[0-9a-f]{8}$/;

/** An id or a reference, without the label, quotes or full stop that were copied with it. */
const bare = (typed: string): string =>
  /^(?:.*[:：])?[\s"'“”(]*([0-9a-f]+)[\s"'“”).,]*$/is.exec(typed)?.[1]?.toLowerCase() ?? typed;

function onlyOf(ids: string[]): string | undefined {
  if (ids.length > 1) throw new Error(`That reference fits several runs. Name one: ${ids.join(", ")}`);
  return ids[0];
}

/** Anything but a known reference is returned as it is, for the command to judge. */
export async function runNamed(db: Database, typed: string): Promise<string> {
  const name = bare(typed);
  if (!REFERENCE.test(name)) return name;
  const found = await db.read((tx) => runs.withIdLike(tx, { pattern: `%${name}` }));
  return onlyOf(found.map(({ id }) => id)) ?? name;
}

/** Also takes the id of a request, and the reference of a run that only the audit trail remembers. */
export async function runToShow(db: Database, typed: string): Promise<string> {
  const id = await runNamed(db, typed);
  if (REFERENCE.test(id)) return onlyOf(await auditedRunsLike(db, `%${id}`)) ?? id;
  return (await db.read((tx) => requests.find(tx, { id: requests.idOfCard(id) })))?.run_id ?? id;
}

export function unknownRun(typed: string): Error {
  const name = bare(typed);
  return new Error(
    OF_A_HANDLER.test(name)
      ? `There is no run ${name}. A reference of eight characters is that of a handler that failed: search the bot's log for it.`
      : `There is no run ${name}. Give a whole id, or a reference of ${REFERENCE_LENGTH} characters. To list the runs: runs --status all`,
  );
}
