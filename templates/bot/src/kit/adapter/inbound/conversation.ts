import type { Conversation, Person } from "copilotkit-teams-engine/platform";
import { conversationKeyOf } from "../../decoder/index.ts";
import type { Route } from "../route.ts";
import type { Account, InboundActivity } from "./activity.ts";

/** Copilot is Teams with an entity that says so, or with a suffix on the channel id. */
export function conversationOf(activity: InboundActivity, verified: boolean): Conversation {
  const { name, tenantId } = activity.conversation;
  const { serviceUrl, recipient, channelData, from } = activity;
  const [channel = "", product] = activity.channelId.split(":");
  const isCopilot = [product, ...(activity.entities ?? []).map(productOf)].some(
    (one) => one?.toUpperCase() === "COPILOT",
  );
  const type = typeOf(activity, channel);
  const client = activity.entities?.find(isClientInfo);
  const route: Route = { serviceUrl, bot: { id: recipient?.id ?? "", name: recipient?.name }, verified };
  return {
    id: conversationKeyOf(activity),
    type,
    channel,
    // Only Teams vouches for a tenant. Elsewhere the client could claim any.
    tenantId: channel === "msteams" ? (tenantId ?? channelData?.tenant?.id ?? "").toLowerCase() : "",
    route,
    name,
    with: type === "personal" && from ? personOn(channel, from) : undefined,
    teamId: channel === "msteams" ? channelData?.team?.id : undefined,
    surface: isCopilot && channel === "msteams" ? "copilot" : undefined,
    locale: shortName(activity.locale) ?? shortName(client?.locale),
    timeZone: shortName(activity.localTimezone) ?? shortName(client?.timezone),
    repliesInline: activity.deliveryMode === "expectReplies" || undefined,
  };
}

/** Teams sometimes leaves the type out, and then its ids tell. A personal chat's never begins with `19:`. */
function typeOf({ conversation, channelData }: InboundActivity, channel: string): Conversation["type"] {
  const { id, conversationType, isGroup } = conversation;
  if (conversationType === "channel" || conversationType === "groupChat") return conversationType;
  if (conversationType === "personal" || channel !== "msteams") return isGroup ? "groupChat" : "personal";
  if (channelData?.team?.id || /@thread\.(tacv2|skype;messageid=)/.test(id)) return "channel";
  return isGroup || id.startsWith("19:") ? "groupChat" : "personal";
}

function productOf(entity: unknown): string | undefined {
  const { type, id } = (entity ?? {}) as Record<string, unknown>;
  return type === "ProductInfo" ? String(id) : undefined;
}

/** Elsewhere a client may choose its own id, so no identity from there can ever equal one from Teams. */
export const personOn = (channel: string, { id, name = "", aadObjectId }: Account): Person =>
  channel === "msteams" ? { id, name, ...(aadObjectId && { aadObjectId }) } : { id: `${channel}/${id}`, name };

const isClientInfo = (entity: unknown): entity is Record<string, unknown> =>
  (entity as { type?: unknown } | null)?.type === "clientInfo";

/** An odd locale or zone is ignored: it is no reason to refuse someone's answer. */
const shortName = (value: unknown) => (typeof value === "string" && /^[\w+/-]{2,40}$/.test(value) ? value : undefined);
