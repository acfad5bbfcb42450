import { HTTPException } from "hono/http-exception";
import { StandInError } from "../approvals/stand-ins.ts";
import { copyFor, personalChatOf, type Verdict } from "../bot/internals.ts";
import { absenceIn, accessTo, isInTenant, isTheirs, type Tab, withTeamsId } from "./access.ts";
import { linkToCard } from "./links.ts";
import type { BatchItem, BatchResult, Cover, Detail, Submission, Viewer, WantedStandIn } from "./shared.ts";
import { detailOf, isBatchable, runOf } from "./views.ts";

// One wording for every case, so that nobody learns whether someone else's request exists.
const notFound = (tab: Tab) =>
  new HTTPException(404, { message: tab.t("This request is for someone else, or is no longer kept.") });
const unconfirmed = (tab: Tab) =>
  new HTTPException(503, { message: tab.t("Teams did not confirm that this request is yours. Try again shortly.") });

async function find(tab: Tab, signedIn: Viewer, id: string, options?: { fresh: boolean }) {
  const request = await tab.store.find({ id });
  if (!request || !isInTenant(request, signedIn)) throw notFound(tab);
  const { viewer } = await withTeamsId(tab, signedIn);
  return { request, viewer, access: await accessTo(tab, viewer, request, options) };
}

export async function readRequest(tab: Tab, signedIn: Viewer, id: string): Promise<Detail> {
  const { request, viewer, access } = await find(tab, signedIn, id);
  if (access.isUnconfirmed) throw unconfirmed(tab);
  if (!isTheirs(access)) throw notFound(tab);
  const detail = detailOf({ request, access }, tab.now());
  const copy = copyFor(request, access.person);
  const where = copy ? personalChatOf(copy.to, request.spec.where) : request.spec.where;
  const card = access.seesCard ? await tab.store.cardOf({ id: copy?.id ?? id }) : undefined;
  if (card?.activity_id) detail.chatLink = linkToCard(tab.appId, where, card.activity_id);
  if (detail.canCancel) detail.absence = await absenceIn(tab, request);

  const run = access.isRequester ? await runOf(tab, viewer, request.run_id) : undefined;
  if (run?.summary.id !== id) return detail;
  const { title, preview, status, decision, decidedBy } = run.summary;
  return { ...detail, title, preview, status, decision, decidedBy, history: run.history };
}

export async function readFile(tab: Tab, viewer: Viewer, id: string, index: number) {
  const { request, access } = await find(tab, viewer, id, { fresh: true });
  if (access.isUnconfirmed) throw unconfirmed(tab);
  const file = access.seesCard && isTheirs(access) && request.spec.files?.[index];
  if (!file) throw notFound(tab);
  const kept = await tab.store.file(file.id);
  if (!kept) throw new HTTPException(410, { message: tab.t("This file is no longer kept.") });
  return Buffer.from(kept.base64, "base64");
}

export async function answerRequest(
  tab: Tab,
  viewer: Viewer,
  id: string,
  { key, fields }: Submission,
  { inBatch = false } = {},
): Promise<void> {
  const { request, access } = await find(tab, viewer, id, { fresh: true });
  if (access.isUnconfirmed) throw unconfirmed(tab);
  const by = access.person;
  if (!access.seesCard) {
    await tab.store.refuse(request, by);
    throw notFound(tab);
  }
  if (inBatch && !isBatchable(request)) {
    throw isTheirs(access)
      ? new HTTPException(400, { message: tab.t("This request must be answered on its own.") })
      : notFound(tab);
  }
  const verdict = await tab.store.answer(id, by, key, Object.fromEntries(fields), tab.t);
  if (!verdict || !isTheirs(access)) throw notFound(tab);
  throwIfRefused(verdict);
}

const STATUSES: Record<string, 400 | 403 | 503> = {
  invalid: 400,
  "not-offered": 400,
  "not-an-approver": 403,
  unconfirmed: 503,
};

function throwIfRefused(verdict: Verdict): void {
  if (verdict.outcome === "refused")
    throw new HTTPException(STATUSES[verdict.reason] ?? 409, { message: verdict.explanation });
}

export async function handRequestOn(tab: Tab, viewer: Viewer, id: string, email: string): Promise<void> {
  const { access } = await find(tab, viewer, id, { fresh: true });
  if (access.isUnconfirmed) throw unconfirmed(tab);
  if (!access.seesCard || !isTheirs(access)) throw notFound(tab);
  throwIfRefused(await tab.store.handOn(id, access.person, email, tab.t));
}

export async function coverOf(tab: Tab, signedIn: Viewer): Promise<Cover> {
  const standIn = await tab.store.standInOf((await withTeamsId(tab, signedIn)).viewer);
  return { standIn: standIn ? { name: standIn.person.name, from: standIn.from, until: standIn.until } : null };
}

/** Null ends the arrangement. */
export async function nameStandIn(tab: Tab, signedIn: Viewer, wanted: WantedStandIn | null): Promise<Cover> {
  const { viewer } = await withTeamsId(tab, signedIn);
  const [near] = await tab.store.someConversations({ tenant: viewer.tenantId });
  if (!near)
    throw new HTTPException(409, { message: tab.t("Send the bot a message first, so that it can look people up.") });
  const standIn = wanted ? { person: { email: wanted.email }, from: wanted.from, until: wanted.until } : undefined;
  await tab.store.setStandIn({ ...near.address, locale: tab.t.locale }, viewer, standIn).catch((error) => {
    throw error instanceof StandInError ? new HTTPException(400, { message: error.message }) : error;
  });
  return coverOf(tab, viewer);
}

/** Teams is asked about each, and limits such calls. */
const BATCH_AT_ONCE = 5;

/** Each is judged and committed on its own, so one refusal leaves the others as they are. */
export async function answerBatch(tab: Tab, viewer: Viewer, items: BatchItem[]): Promise<BatchResult[]> {
  const answer = ({ id, key }: BatchItem) =>
    answerRequest(tab, viewer, id, { key, fields: [] }, { inBatch: true }).then(
      () => ({ id }),
      (error) => (error instanceof HTTPException ? { id, error: error.message } : Promise.reject(error)),
    );
  const results: BatchResult[] = [];
  while (results.length < items.length)
    results.push(...(await Promise.all(items.slice(results.length, results.length + BATCH_AT_ONCE).map(answer))));
  return results;
}

export async function cancelOwnRequest(tab: Tab, viewer: Viewer, id: string): Promise<void> {
  const { request, access } = await find(tab, viewer, id);
  if (!isTheirs(access)) throw notFound(tab);
  if (!access.isRequester) throw new HTTPException(403, { message: tab.t("Only the person who asked can cancel.") });
  const by = { ...access.person, name: access.person.name || request.spec.requester?.name };
  if (!(await tab.store.cancel(id, by)))
    throw new HTTPException(409, { message: tab.t("This request is already settled.") });
}
