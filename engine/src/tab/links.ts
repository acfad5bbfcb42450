import type { RequestSpec } from "../bot/internals.ts";
import { english } from "../languages/index.ts";
import { type Conversation, linkToMessage } from "../platform.ts";

const TEAMS = "https://teams.microsoft.com/l";
/** The static tab's `entityId` in appPackage/manifest.json. */
const ENTITY = "approvals";

/** Opens one request in the tab, which gets its id as `page.subPageId`. */
export function linkToTab(appId: string, requestId: string, where: Conversation): RequestSpec["link"] {
  if (where.channel !== "msteams") return undefined;
  const query = new URLSearchParams({ tenantId: where.tenantId, context: JSON.stringify({ subEntityId: requestId }) });
  return { title: english("Open in Approvals"), url: `${TEAMS}/entity/${appId}/${ENTITY}?${query}` };
}

/** In a personal chat, the most that a link can do is open the chat. */
export function linkToCard(appId: string | undefined, where: Conversation, activityId: string): string | undefined {
  if (where.type !== "personal" || where.surface) return linkToMessage(where, activityId);
  return appId && `${TEAMS}/entity/${appId}/conversations?${new URLSearchParams({ tenantId: where.tenantId })}`;
}
