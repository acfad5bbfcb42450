import { randomUUID } from "node:crypto";
import {
  type Activity,
  type Conversation,
  digestOf,
  type Events,
  type Incoming,
} from "copilotkit-teams-engine/platform";
import { parseCardAction } from "../../decoder/index.ts";
import type { Account, InboundActivity } from "./activity.ts";
import { personOn } from "./conversation.ts";
import { meaningOfInvoke } from "./invokes.ts";
import { readMessage } from "./message.ts";

export type Meaning = { [Kind in keyof Events]: { kind: Kind; detail: Events[Kind] } }[keyof Events];

/** These carry the id of the message that they are about, so only their whole content tells them apart. */
const SHARES_ID = new Set(["edit", "delete", "reaction"]);

/** What an activity means to the runtime: nothing for a type that it does not know, and sometimes two things. */
export async function incomingOf(
  activity: InboundActivity,
  raw: Activity,
  conversation: Conversation,
): Promise<Incoming[]> {
  const from = personOn(conversation.channel, activity.from ?? { id: "unknown" });
  return (await meaningOf(activity, conversation)).map((meaning) => {
    const identity = SHARES_ID.has(meaning.kind) ? raw : (activity.id ?? randomUUID());
    return { key: digestOf([conversation.id, meaning.kind, identity]), conversation, from, activity: raw, ...meaning };
  });
}

async function meaningOf(activity: InboundActivity, conversation: Conversation): Promise<Meaning[]> {
  const { id: activityId, replyToId, name, value } = activity;
  const personOf = (account: Account) => personOn(conversation.channel, account);
  switch (activity.type) {
    case "message": {
      const click = parseCardAction(activity);
      if (click) return [{ kind: "click", detail: { values: {}, ...click, replyToId } }];
      return [{ kind: "message", detail: await readMessage(activity, personOf) }];
    }
    case "messageUpdate":
      return [{ kind: "edit", detail: { ...(await readMessage(activity, personOf)), activityId } }];
    case "messageDelete":
      return [{ kind: "delete", detail: { activityId } }];
    case "messageReaction": {
      const [added = [], removed = []] = [activity.reactionsAdded, activity.reactionsRemoved].map((list) =>
        list?.map(({ type }) => type),
      );
      return [{ kind: "reaction", detail: { added, removed, activityId: replyToId } }];
    }
    case "typing":
      return [{ kind: "typing", detail: {} }];
    case "installationUpdate":
      // "add-upgrade" and "remove-upgrade" mean that a new version of the app gained or lost its bot.
      if (!/^(add|remove)/i.test(activity.action ?? "")) return [];
      return [{ kind: /^add/i.test(activity.action ?? "") ? "install" : "uninstall", detail: installOf(activity) }];
    case "conversationUpdate":
      return meaningOfMembers(activity, conversation);
    case "event":
      return name ? [{ kind: "event", detail: { name, value } }] : [];
    case "invoke":
      return meaningOfInvoke(activity);
    default:
      return [];
  }
}

const installOf = ({ channelData }: InboundActivity): Events["install"] => ({
  isChannelOnly:
    /^channelMember/i.test(channelData?.eventType ?? "") ||
    /^(shared|private)$/i.test(channelData?.channel?.type ?? ""),
});

function meaningOfMembers(activity: InboundActivity, { type, channel }: Conversation): Meaning[] {
  const { membersAdded = [], membersRemoved = [], recipient } = activity;
  const isBot = ({ id }: Account) => id === recipient?.id;
  const people = (accounts: Account[]) => accounts.filter((one) => !isBot(one)).map((one) => personOn(channel, one));
  const [added, removed] = [people(membersAdded), people(membersRemoved)];
  const meanings: Meaning[] = [];
  if (membersAdded.some((one) => isBot(one) || type === "personal"))
    meanings.push({ kind: "install", detail: installOf(activity) });
  if (membersRemoved.some(isBot)) meanings.push({ kind: "uninstall", detail: installOf(activity) });
  if (type !== "personal" && added.length + removed.length > 0)
    meanings.push({ kind: "members", detail: { added, removed } });
  return meanings;
}
