import { existsSync } from "node:fs";
import { cardsOf, everyoneAsked } from "../../approvals/roster.ts";
import { listNames } from "../../approvals/rule.ts";
import { plainTextOf } from "../../cards/text.ts";
import { Routine } from "../../kernel/tasks.ts";
import { queueNotice } from "../../messaging/outbox.ts";
import { type PersonRef, samePerson } from "../../people/person.ts";
import type { RunningBot } from "../../server/serve.ts";
import { query } from "../../store/query.ts";
import type { RequestRow } from "../../store/tables.ts";
import { quote } from "../../support/text.ts";

const latestOpen = query((db) =>
  db.selectFrom("requests").selectAll().where("due_at", "is not", null).orderBy("id", "desc").limit(20),
);

/** The Playground has one sender and no memory. This says where the requests are that it therefore cannot answer. */
export function explainHiddenRequests({ url, runtime: { kernel } }: RunningBot, playgroundStart: number): void {
  const botStart = performance.timeOrigin;
  const seen = new Set<string>();

  async function look() {
    for (const request of (await kernel.db.read((tx) => latestOpen(tx, {}))).reverse()) {
      const hint = !request.roster?.pending.length && hintFor(request, url, playgroundStart);
      if (!hint || seen.has(hint) || !process.connected) continue;
      seen.add(hint);
      process.send?.(hint);
      const { where, origin = where } = request.spec;
      if (request.created_at > botStart) await kernel.db.transaction((tx) => queueNotice(kernel, tx, origin, hint));
    }
  }
  const routine = new Routine(kernel.log, 500, look);
  routine.schedule(0);
  for (const signal of ["SIGTERM", "SIGINT"] as const) process.prependListener(signal, () => void routine.stop());
}

function hintFor(request: RequestRow, url: string, playgroundStart: number): string | undefined {
  const { id, spec, created_at } = request;
  const { requester, rule } = spec;
  const isYou = (person: PersonRef) => Boolean(requester && samePerson(person, requester));
  const named = everyoneAsked(request);
  const owners = cardsOf(request).flatMap(({ where: { member } }) => (member && !isYou(member) ? member : []));
  const other = owners.at(-1) ?? named.find((person) => !isYou(person));
  const needsOthers = rule.needed > 1 || (rule.approvers !== "anyone" && !named.some(isYou));

  const subject = `The request ${quote(plainTextOf(spec.card))}`;
  const link = new URLSearchParams({ request: id, ...(other && { as: other.id ?? other.aadObjectId }) });
  const remedy = existsSync("src/tab")
    ? `Answer it${other?.name ? ` as ${other.name}` : ""} in the tab: ${url}/tab#${link}`
    : "This project has no tab to answer it in, so play that side in a test, as test/expense.test.ts does.";

  if (created_at < playgroundStart)
    return `${subject} is still open, but the Playground forgot its chats when it stopped, so the old card does nothing. ${remedy}`;
  if (owners.length > 0)
    return `${subject} went to a personal chat with ${listNames(owners, "and") || "someone else"}, which the Playground does not show. ${remedy}`;
  return needsOthers
    ? `${subject} needs someone else, and in the Playground you are always one person. ${remedy}`
    : undefined;
}
