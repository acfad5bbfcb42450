import type { RequestSpec } from "../bot/internals.ts";
import { type Conversation, containerOf, homeOf } from "../platform.ts";

const TEAMS = "https://teams.microsoft.com/l";
/** The static tab's `entityId` in appPackage/manifest.json. */
const ENTITY = "approvals";

/** Opens one request in the tab, which gets its id as `page.subPageId`. */
export function linkToTab(appId: string, requestId: string, where: Conversation): RequestSpec["link"] {
  if (where.channel !== "msteams") return undefined;
  const query = new URLSearchParams({ tenantId: where.tenantId, context: JSON.stringify({ subEntityId: requestId }) });
  return { title: "Open in Approvals", url: `${TEAMS}/entity/${appId}/${ENTITY}?${query}` };
}

/** Teams has no link to a message by the id that a bot has for a personal chat, so that one opens the chat. */
export function linkToCard(appId: string | undefined, where: Conversation, activityId: string): string | undefined {
  const query = new URLSearchParams({ tenantId: where.tenantId });
  if (where.surface) return undefined;
  if (where.type === "personal") return appId && `${TEAMS}/entity/${appId}/conversations?${query}`;
  if (where.type === "groupChat") query.set("context", JSON.stringify({ contextType: "chat" }));
  else query.set("parentMessageId", homeOf(where, activityId).split("=").at(-1) ?? "");
  return `${TEAMS}/message/${encodeURIComponent(containerOf(where.id))}/${encodeURIComponent(activityId)}?${query}`;
}
