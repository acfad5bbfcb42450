import { HTTPException } from "hono/http-exception";
import { absenceIn, accessTo, isInTenant, isTheirs, type Tab, withTeamsId } from "./access.ts";
import { linkToCard } from "./links.ts";
import type { BatchItem, BatchResult, Detail, Submission, Viewer } from "./shared.ts";
import { detailOf, isBatchable, runOf } from "./views.ts";

// One wording for every case, so that nobody learns whether someone else's request exists.
const notFound = () => new HTTPException(404, { message: "This request is for someone else, or is no longer kept." });
const unconfirmed = () =>
  new HTTPException(503, { message: "Teams did not confirm that you are in this conversation. Try again shortly." });

async function find(tab: Tab, signedIn: Viewer, id: string, options?: { fresh: boolean }) {
  const request = await tab.store.find({ id });
  if (!request || !isInTenant(request, signedIn)) throw notFound();
  const { viewer } = await withTeamsId(tab, signedIn);
  return { request, viewer, access: await accessTo(tab, viewer, request, options) };
}

export async function readRequest(tab: Tab, signedIn: Viewer, id: string): Promise<Detail> {
  const { request, viewer, access } = await find(tab, signedIn, id);
  if (access.isUnconfirmed) throw unconfirmed();
  if (!isTheirs(access)) throw notFound();
  const detail = detailOf({ request, access }, tab.now());
  const card = access.seesCard ? await tab.store.cardOf({ id }) : undefined;
  if (card?.activity_id) detail.chatLink = linkToCard(tab.appId, request.spec.where, card.activity_id);
  if (detail.canCancel) detail.absence = await absenceIn(tab, request);

  const run = access.isRequester ? await runOf(tab, viewer, request.run_id) : undefined;
  if (run?.summary.id !== id) return detail;
  const { title, preview, status, decision, decidedBy } = run.summary;
  return { ...detail, title, preview, status, decision, decidedBy, history: run.history };
}

export async function answerRequest(
  tab: Tab,
  viewer: Viewer,
  id: string,
  { key, fields }: Submission,
  { inBatch = false } = {},
): Promise<void> {
  const { request, access } = await find(tab, viewer, id, { fresh: true });
  if (access.isUnconfirmed) throw unconfirmed();
  const by = access.person;
  if (!access.seesCard) {
    await tab.store.refuse(request, by);
    throw notFound();
  }
  if (inBatch && !isBatchable(request)) {
    throw isTheirs(access)
      ? new HTTPException(400, { message: "This request must be answered on its own." })
      : notFound();
  }
  const verdict = await tab.store.answer(id, by, key, Object.fromEntries(fields));
  if (!verdict || !isTheirs(access)) throw notFound();
  if (verdict.outcome !== "refused") return;
  const statuses: Record<string, 400 | 403> = { invalid: 400, "not-offered": 400, "not-an-approver": 403 };
  throw new HTTPException(statuses[verdict.reason] ?? 409, { message: verdict.explanation });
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
  if (!isTheirs(access)) throw notFound();
  if (!access.isRequester) throw new HTTPException(403, { message: "Only the person who asked can cancel." });
  const by = { ...access.person, name: access.person.name || request.spec.requester?.name };
  if (!(await tab.store.cancel(id, by))) throw new HTTPException(409, { message: "This request is already settled." });
}
