import type { Person } from "../people/person.ts";
import type { TestChat } from "./chat.ts";
import type { Wire } from "./connector.ts";
import { attachmentOf } from "./files.ts";
import { BOT, TENANT_ID } from "./people.ts";

/** A person, or something else that Teams lets people mention. */
type Mentioned = Person | { tag: string } | { channel: string } | { bot: string };

export type SayOptions = {
  /** The first person in the chat by default. */
  as?: Person;
  /** Each is mentioned where the text has `@` and its name, or else after the text. */
  mention?: Mentioned[];
  /** The message that this one replies to. */
  quote?: { from: Person; text: string };
  /** Someone else's words, forwarded below the text. */
  forward?: string;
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
export function typedIn(
  chat: TestChat,
  text: string,
  { as, mention = [], quote, forward, files = [] }: SayOptions,
): Wire {
  const words = chat.type === "personal" ? [text] : [BOT, " ", text];
  for (const who of mention.map(accountOf)) {
    const typed = `@${who.name}`;
    const index = words.findIndex((word) => typeof word === "string" && word.includes(typed));
    const [before = "", ...after] = String(words[index]).split(typed);
    if (index < 0) words.push(" ", who);
    else words.splice(index, 1, before, who, after.join(typed));
  }
  const tag = ({ name }: { name: string }) => `<at>${name}</at>`;
  const plain = words.map((word) => (typeof word === "string" ? word : tag(word))).join("");
  const html = words
    .map((word) => (typeof word === "string" ? escaped(word) : item("span", "Mention", escaped(word.name))))
    .join("");
  const quotedReply = quote && {
    messageId: "1",
    senderId: quote.from.id,
    senderName: quote.from.name,
    preview: quote.text,
  };
  return {
    text: `${quote ? '<quoted messageId="1"/>\n' : ""}${plain}${forward ? `\r\n\r\n${forward}` : ""}`,
    entities: [
      ...words.flatMap((mentioned) =>
        typeof mentioned === "string" ? [] : { type: "mention", text: tag(mentioned), mentioned },
      ),
      ...(quotedReply ? [{ type: "quotedReply", quotedReply }] : []),
    ],
    attachments: [
      {
        contentType: "text/html",
        content: `<p>${html}</p>${forward ? item("blockquote", "Forward", escaped(forward)) : ""}`,
      },
      ...files.map((file) => attachmentOf(chat.teams.connector, file)),
    ],
    ...(as && { from: as }),
  };
}

function accountOf(who: Mentioned): { id: string; name: string; type?: "tag" } {
  if ("tag" in who) return { id: Buffer.from(who.tag).toString("base64"), name: who.tag, type: "tag" };
  if ("channel" in who) return { id: `19:${who.channel}@thread.tacv2`, name: who.channel };
  return "bot" in who ? { id: `28:${who.bot}`, name: who.bot } : { id: who.id, name: who.name };
}

const escaped = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

const item = (element: string, type: string, content: string) =>
  `<${element} itemscope itemtype="http://schema.skype.com/${type}">${content}</${element}>`;
