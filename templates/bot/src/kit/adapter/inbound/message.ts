// What a message holds. Teams spreads that over its text, its entities, an HTML copy and other attachments.
import type { FileLink, Mention, Person, Quote, Written } from "copilotkit-teams-engine/platform";
import * as z from "zod";
import { type Account, account, type InboundActivity } from "./activity.ts";

/** Words, or markup that may be a mention. `typed` is what to show if it is none. */
export type Piece = string | { name: string; typed?: string };
/** `emoji` has the addresses of their pictures. */
export type Body = { pieces: Piece[]; quotes: Quote[]; emoji: string[] };

const mentionEntity = z.object({
  text: z.string().nullish(),
  mentioned: account.extend({ type: z.unknown().optional() }),
});
const quoteEntity = z.object({
  quotedReply: z.object({ senderName: z.string().nullish(), preview: z.string().nullish() }),
});
const attachment = z.object({
  contentType: z.string().catch(""),
  name: z.string().nullish(),
  contentUrl: z.string().nullish(),
  content: z.unknown().optional(),
});
type Attachment = z.output<typeof attachment>;

const AT_TAG = /<at\b[^<>]{0,100}>([^<]{0,1000})<\/at>/g;
const QUOTE_MARKER = /<quoted messageId="[^"]{0,100}"\s?\/>/g;
/** Other HTML says no more than the text, and is not worth loading a parser for. */
const SAYS_MORE = /<(a|img|emoji|blockquote)\b/i;
const TEAMS_FILE = "application/vnd.microsoft.teams.file.download.info";
/** Cards and link previews. */
const NOT_A_FILE = /^application\/vnd\.microsoft\./;

export async function readMessage(
  activity: InboundActivity,
  personOf: (who: Account) => Person,
): Promise<Written & { links: FileLink[] }> {
  const attachments = (activity.attachments ?? []).flatMap((given) => attachment.safeParse(given).data ?? []);
  const text = (activity.text ?? "").replace(QUOTE_MARKER, "");
  const html = attachments.find((one) => one.contentType === "text/html" && !one.name && !one.contentUrl)?.content;
  const { pieces, quotes, emoji }: Body =
    typeof html === "string" && (!text.trim() || SAYS_MORE.test(html))
      ? (await import("./html.ts")).readHtml(html)
      : { pieces: piecesOf(text), quotes: [], emoji: [] };

  const replies = entitiesOf(activity, "quotedReply", quoteEntity).map(
    ({ quotedReply }): Quote => ({
      kind: "reply",
      author: quotedReply.senderName ?? undefined,
      text: quotedReply.preview ?? "",
    }),
  );
  return {
    ...placeMentions(pieces, activity, personOf),
    quotes: replies.length > 0 ? [...replies, ...quotes.filter(({ kind }) => kind !== "reply")] : quotes,
    links: attachments.filter(({ contentUrl }) => !emoji.includes(contentUrl ?? "")).flatMap(linkTo),
  };
}

const entitiesOf = <Entity>({ entities = [] }: InboundActivity, type: string, schema: z.ZodType<Entity>): Entity[] =>
  entities.flatMap((one) => ((one as { type?: unknown } | null)?.type === type && schema.safeParse(one).data) || []);

function piecesOf(text: string): Piece[] {
  const pieces: Piece[] = [];
  let end = 0;
  for (const { 0: typed, 1: name = "", index } of text.matchAll(AT_TAG)) {
    pieces.push(text.slice(end, index), { name, typed });
    end = index + typed.length;
  }
  return [...pieces, text.slice(end)].map((one) => (typeof one === "string" ? one.replaceAll("&nbsp;", " ") : one));
}

/** Only entities say who was mentioned, so tags that someone merely typed stay text. Namesakes are matched in order. */
function placeMentions(pieces: Piece[], activity: InboundActivity, personOf: (who: Account) => Person) {
  const entities = entitiesOf(activity, "mention", mentionEntity).map(({ text, mentioned }) => ({
    mentioned,
    labels: [text?.replace(AT_TAG, "$1"), mentioned.name].map((label) => label?.trim()),
    isPlaced: false,
  }));
  const mentionOf = (who: (typeof entities)[number]["mentioned"], name: string): Mention => {
    if (who.type === "tag" || who.id.startsWith("tag:")) return { kind: "tag", name };
    if (who.id.startsWith("19:")) return { kind: "channel", name };
    if (who.id.startsWith("28:")) return { kind: "bot", name };
    return { kind: "person", name, person: personOf({ ...who, name }) };
  };

  const parts: Array<string | Mention> = [];
  let words = "";
  let last: { id: string; name: string } | undefined;
  for (const piece of pieces) {
    const named = typeof piece === "string" ? [] : entities.filter(({ labels }) => labels.includes(piece.name.trim()));
    const entity = named.find(({ isPlaced }) => !isPlaced) ?? named.at(-1);
    if (typeof piece === "string" || !entity) {
      words += typeof piece === "string" ? piece : (piece.typed ?? piece.name);
      continue;
    }
    entity.isPlaced = true;
    const { mentioned } = entity;
    if (mentioned.id === activity.recipient?.id) {
      words += "\0";
      continue;
    }
    const name = mentioned.name?.includes(piece.name) === false ? mentioned.name : piece.name;
    // A name of several words can come as one mention a word.
    if (last?.id === mentioned.id && !words.trim()) {
      last.name = last.name === name ? name : `${last.name} ${name}`;
      parts.pop();
    } else {
      last = { id: mentioned.id, name };
      parts.push(tidy(words));
    }
    parts.push(mentionOf(mentioned, last.name));
    words = "";
  }
  const unplaced = entities.filter(({ isPlaced, mentioned }) => !isPlaced && mentioned.id !== activity.recipient?.id);
  return {
    parts: [...parts, tidy(words)],
    unplaced: unplaced.map(({ mentioned }) => mentionOf(mentioned, mentioned.name ?? "")),
  };
}

/** Closes the gap where the bot's own mention stood. */
const tidy = (words: string) => words.replaceAll("\u00a0", " ").replace(/ ?(\0 ?)+/g, " ");

/** A file that came with no address gets an empty one, so that its sender is told. */
function linkTo({ contentType, name, contentUrl, content }: Attachment): FileLink | [] {
  if (contentType === TEAMS_FILE) {
    // Its contentUrl is a SharePoint page that needs a person's sign-in.
    const url = (content as { downloadUrl?: unknown } | null)?.downloadUrl;
    return { name: name || "file", url: typeof url === "string" ? url : "" };
  }
  const isImage = contentType.startsWith("image/");
  if (NOT_A_FILE.test(contentType) || !(contentUrl || name || isImage || contentType === "reference")) return [];
  return {
    name: name || (isImage ? "image" : "file"),
    url: contentUrl ?? "",
    contentType: /^[\w.+-]+\/[\w.+-]+$/.test(contentType) ? contentType : undefined,
  };
}
