import type { Person, Said } from "copilotkit-teams-engine/platform";
import * as z from "zod";
import { type Account, account, type InboundActivity } from "./activity.ts";

const mention = z.object({
  type: z.literal("mention"),
  text: z.string().nullish(),
  mentioned: account.extend({ type: z.unknown().optional() }),
});
const TAG = /<at\b[^<>]{0,100}>([^<]{0,1000})<\/at>/g;
/** Teams also lets people mention these, and none of them can answer anything. */
const NOT_A_PERSON = /^(19:|28:|tag:)/;

/** Only the `mention` entities say who was mentioned. Tags that someone merely typed stay text. */
export function saidIn(activity: InboundActivity, personOf: (who: Account) => Person): Said {
  const tags = new Map<string, { isBot: boolean }>();
  const mentions = new Map<string, Person>();
  for (const entity of activity.entities ?? []) {
    if ((entity as { type?: unknown } | null)?.type !== "mention") continue;
    const { text, mentioned } = mention.safeParse(entity).data ?? {};
    if (!mentioned) continue;
    const isBot = mentioned.id === activity.recipient?.id;
    const tag = text ?? `<at>${mentioned.name}</at>`;
    tags.set(tag, { isBot: isBot && tags.get(tag)?.isBot !== false });
    if (isBot || NOT_A_PERSON.test(mentioned.id) || mentioned.type === "tag") continue;
    // A name of several words can come as one mention per word.
    const earlier = mentions.get(mentioned.id)?.name;
    const name =
      earlier && !earlier.includes(mentioned.name ?? "") ? `${earlier} ${mentioned.name}` : (earlier ?? mentioned.name);
    mentions.set(mentioned.id, personOf({ ...mentioned, name }));
  }

  const typed = (activity.text ?? "").replace(/&nbsp;|\u00a0/g, " ");
  const render = (keepsNames: boolean) =>
    typed
      .replace(TAG, (tag, name) => (tags.has(tag) ? (keepsNames && !tags.get(tag)?.isBot ? name : "\0") : tag))
      .replace(/ ?\0+ ?/g, " ")
      .trim();
  return { text: render(true), textWithoutMentions: render(false), mentions: [...mentions.values()] };
}
