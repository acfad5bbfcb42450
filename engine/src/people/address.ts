import { type Conversation, type Person, type PersonRef, samePerson } from "./person.ts";

const THREAD = ";messageid=";

/** Someone's personal chat with the bot, reached the same way as a conversation in their tenant. */
export function personalChatOf(member: PersonRef, near: Conversation): Conversation {
  const { channel, tenantId, route, locale } = near;
  return {
    id: `person:${tenantId}:${member.id ?? member.aadObjectId}`,
    type: "personal",
    channel,
    tenantId,
    route,
    locale,
    member,
  };
}

/** Another conversation in the same tenant. */
export function conversationNear(id: string, { channel, tenantId, route, locale }: Conversation): Conversation {
  const type = /@thread\.(tacv2|skype)/.test(id) ? "channel" : id.startsWith("19:") ? "groupChat" : "personal";
  return { id, type, channel, tenantId, route, locale, isAssumed: true };
}

/** Where a run with no conversation stands: in a tenant, from which it can reach people and other conversations. */
export function nowhereNear({ channel, tenantId, route }: Conversation, caller: string): Conversation {
  return { id: `nowhere:${tenantId}:${caller}`, type: "personal", channel, tenantId, route, isNowhere: true };
}

/**
 * The channel that holds a thread; any other id is returned as it is.
 *
 * @example
 * containerOf("19:abc@thread.tacv2;messageid=1"); // "19:abc@thread.tacv2"
 */
export const containerOf = (conversationId: string): string => conversationId.split(THREAD, 1)[0] ?? conversationId;

/**
 * Where a posted message lives. One posted to a bare channel starts a thread of its own.
 *
 * @example
 * homeOf({ id: "19:abc@thread.tacv2", type: "channel" }, "1"); // "19:abc@thread.tacv2;messageid=1"
 */
export const homeOf = ({ id, type }: Pick<Conversation, "id" | "type">, activityId: string): string =>
  type === "channel" && !id.includes(THREAD) ? id + THREAD + activityId : id;

/** Whether someone acting in `actual` is looking at the activity that was posted to `target`. */
export function isAt(target: Conversation, activityId: string, actual: Conversation, person: Person): boolean {
  if (target.tenantId !== actual.tenantId || target.channel !== actual.channel) return false;
  if (target.member) return actual.type === "personal" && samePerson(target.member, person);
  // Outside a channel, a thread is only a view of its chat.
  if (target.type !== "channel") return containerOf(actual.id) === containerOf(target.id);
  return actual.id === target.id || actual.id === homeOf(target, activityId);
}

/** A bot is installed for a whole team, a group chat or a person. */
export const installationOf = ({ id, teamId }: Conversation): string => teamId ?? containerOf(id);

export const rowOf = (address: Conversation) => ({
  id: address.id,
  tenant: address.tenantId,
  installation: installationOf(address),
  address,
});

/**
 * Teams has no link to a message by the id that a bot has for a personal chat.
 *
 * @example
 * const url = linkToMessage(thread.conversation, activityId);
 */
export function linkToMessage(where: Conversation, activityId: string): string | undefined {
  if (where.channel !== "msteams" || where.surface || where.type === "personal") return undefined;
  const query = new URLSearchParams({ tenantId: where.tenantId });
  if (where.type === "groupChat") query.set("context", JSON.stringify({ contextType: "chat" }));
  else query.set("parentMessageId", homeOf(where, activityId).split("=").at(-1) ?? "");
  return `https://teams.microsoft.com/l/message/${encodeURIComponent(containerOf(where.id))}/${encodeURIComponent(activityId)}?${query}`;
}
