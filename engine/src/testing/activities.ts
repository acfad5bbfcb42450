import type { Person } from "../people/person.ts";
import type { TestChat } from "./chat.ts";
import type { Wire } from "./connector.ts";
import { attachmentOf } from "./files.ts";
import { BOT, TENANT_ID } from "./people.ts";

export type SayOptions = {
  /** The first person in the chat by default. */
  as?: Person;
  /** Mentioned after the text. */
  mention?: Person[];
  /** One named `image` is sent as a pasted image, and any other as an attached file. */
  files?: Array<{ name: string; bytes: Uint8Array; contentType?: string }>;
};

export function conversationOf({ type }: TestChat, id: string): Wire {
  return { id, conversationType: type, tenantId: TENANT_ID, ...(type !== "personal" && { isGroup: true }) };
}

/** What Teams puts in every activity from this chat. */
export function basicsOf(chat: TestChat): Wire {
  const { connector, now } = chat.teams;
  return {
    type: "message",
    id: connector.newActivityId(),
    timestamp: new Date(now()).toISOString(),
    channelId: chat.channelId,
    serviceUrl: connector.url,
    from: chat.people[0],
    recipient: BOT,
    conversation: conversationOf(chat, chat.id),
    channelData: { tenant: { id: TENANT_ID } },
  };
}

/** What Teams adds for something typed. */
export function typedIn(chat: TestChat, text: string, { as, mention = [], files = [] }: SayOptions): Wire {
  const tag = ({ name }: { name: string }) => `<at>${name}</at>`;
  const addressed = chat.type === "personal" ? [] : [BOT];
  return {
    text: [...addressed.map(tag), text, ...mention.map(tag)].join(" "),
    entities: [...addressed, ...mention].map((who) => ({
      type: "mention",
      text: tag(who),
      mentioned: { id: who.id, name: who.name },
    })),
    attachments: [
      { contentType: "text/html", content: `<p>${text}</p>` },
      ...files.map((file) => attachmentOf(chat.teams.connector, file)),
    ],
    ...(as && { from: as }),
  };
}
