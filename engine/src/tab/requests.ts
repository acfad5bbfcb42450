import { HTTPException } from "hono/http-exception";
import { cancelRequest, subjectOf } from "../approvals/endings.ts";
import { identify } from "../approvals/rule.ts";
import { decide } from "../approvals/votes.ts";
import { toWireValues } from "../cards/fields.ts";
import { record } from "../kernel/audit.ts";
import * as messages from "../store/messages.ts";
import * as requests from "../store/requests.ts";
import { accessTo, isInTenant, isTheirs, type Tab } from "./access.ts";
import { withTeamsId } from "./discovery.ts";
import { linkToCard } from "./links.ts";
import type { Detail, Submission, Viewer } from "./shared.ts";
import { detailOf } from "./views.ts";

// One wording for every case, so that nobody learns whether someone else's request exists.
const notFound = () => new HTTPException(404, { message: "This request is for someone else, or is no longer kept." });
const unconfirmed = () =>
  new HTTPException(503, { message: "Teams did not confirm that you are in this conversation. Try again shortly." });

async function find(tab: Tab, signedIn: Viewer, id: string, options?: { fresh: boolean }) {
  const request = await tab.kernel.db.read((tx) => requests.find(tx, { id }));
  if (!request || !isInTenant(request, signedIn)) throw notFound();
  const { viewer } = await withTeamsId(tab, signedIn);
  return { request, access: await accessTo(tab, viewer, request, options) };
}

export async function readRequest(tab: Tab, viewer: Viewer, id: string): Promise<Detail> {
  const { request, access } = await find(tab, viewer, id);
  if (access.isUnconfirmed) throw unconfirmed();
  if (!isTheirs(access)) throw notFound();
  const card = access.seesCard ? await tab.kernel.db.read((tx) => messages.find(tx, { id })) : undefined;
  const chatLink = card?.activity_id ? linkToCard(tab.appId, request.spec.where, card.activity_id) : undefined;
  return { ...detailOf(request, access, tab.kernel.now()), chatLink };
}

/** Takes the same lock and the same judgement as a click, so the two cannot both win. */
export async function answerRequest(tab: Tab, viewer: Viewer, id: string, { key, fields }: Submission): Promise<void> {
  const { kernel } = tab;
  const { request, access } = await find(tab, viewer, id, { fresh: true });
  if (access.isUnconfirmed) throw unconfirmed();
  const by = access.person;
  const values = toWireValues(request.spec.fields, Object.fromEntries(fields));
  const verdict = await kernel.db.transaction(async (tx) => {
    const locked = await requests.lock(tx, id);
    if (!locked) return undefined;
    if (access.seesCard) return decide(kernel, tx, locked, { by, key, values, via: "tab" });
    await record(kernel, tx, "refused", subjectOf(locked), identify(by), { reason: "elsewhere", via: "tab" });
    return undefined;
  });
  if (!verdict || !isTheirs(access)) throw notFound();
  if (verdict.outcome !== "refused") return;
  const status = ({ invalid: 400, "not-offered": 400, "not-an-approver": 403 } as Record<string, 400 | 403>)[
    verdict.reason
  ];
  throw new HTTPException(status ?? 409, { message: verdict.explanation });
}

export async function cancelOwnRequest(tab: Tab, viewer: Viewer, id: string): Promise<void> {
  const { kernel } = tab;
  const { request, access } = await find(tab, viewer, id);
  if (!isTheirs(access)) throw notFound();
  if (!access.isRequester) throw new HTTPException(403, { message: "Only the person who asked can cancel." });
  const by = identify({ ...access.person, name: access.person.name || request.spec.requester?.name });
  const isCancelled = await kernel.db.transaction(
    async (tx) =>
      (await cancelRequest(kernel, tx, id, { by, via: "tab" })) ||
      // Cancelling twice is no error: the first answer may have been lost on the way.
      (await requests.find(tx, { id }))?.answer?.status === "cancelled",
  );
  if (!isCancelled) throw new HTTPException(409, { message: "This request is already settled." });
}
