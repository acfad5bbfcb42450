// A token names only an object id. These find what else a request may have been filed under.
import { containerOf, personalChatOf } from "../people/address.ts";
import type { Tab } from "./access.ts";
import { isMember } from "./members.ts";
import * as queries from "./queries.ts";
import type { Viewer } from "./shared.ts";

/** Adds the Teams id that mentions carry. Whoever has the tab has a personal chat with the bot, so that is asked first. */
export async function withTeamsId({ kernel: { db }, members }: Tab, signedIn: Viewer) {
  const viewer = members.named(signedIn);
  const tenant = viewer.tenantId;
  if (viewer.id || !viewer.aadObjectId) return { viewer, incomplete: false };
  const [near] = await db.read((tx) => queries.anyConversation(tx, { tenant }));
  if (!near) return { viewer, incomplete: false };

  const own = await members.confirm(viewer, personalChatOf({ aadObjectId: viewer.aadObjectId }, near.address), 0);
  if (!isMember(own)) {
    const latest = await db.read((tx) => queries.latestRequests(tx, {}));
    const places = latest.map(({ spec }) => spec.where).filter((where) => where.tenantId === tenant);
    const distinct = [...new Map(places.map((where) => [containerOf(where.id), where])).values()];
    const unasked = distinct.filter((where) => !members.recall(viewer, containerOf(where.id)));
    await Promise.all(members.ration(unasked).map((where) => members.confirm(viewer, where, 0)));
  }
  const named = members.named(viewer);
  return { viewer: named, incomplete: !named.id && own === "unconfirmed" };
}

/** Up to `wanted` conversations of the viewer's that have a request open to all, those with the newest first. */
export async function conversationsOf(
  { kernel: { db }, members }: Tab,
  viewer: Viewer,
  before: string,
  wanted: number,
) {
  const open = (await db.read((tx) => queries.openConversations(tx, { tenant: viewer.tenantId, before })))
    .flatMap(({ id, newest }) => (newest ? { id, newest } : []))
    .sort((one, other) => (one.newest < other.newest ? 1 : -1));

  const survey = () => {
    const found = { ids: [] as string[], unasked: [] as string[], incomplete: false };
    for (const { id, newest } of open) {
      if (found.ids.length === wanted) break;
      const membership = members.recall(viewer, id);
      if (isMember(membership)) found.ids.push(id);
      else if (membership !== "outside") found.incomplete = true;
      if (!membership) found.unasked.push(newest);
    }
    return found;
  };

  const known = survey();
  const granted = members.ration(known.unasked);
  if (granted.length === 0) return known;
  const samples = await db.read((tx) => queries.findRequests(tx, granted));
  await Promise.all(samples.map(({ spec }) => members.confirm(viewer, spec.where, 0)));
  return survey();
}
