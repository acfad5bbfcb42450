import {
  type CardNode,
  type Content,
  clip,
  findAll,
  inert,
  markdownOf,
  type OutboundMessage,
  type Person,
  plainTextOf,
  type RenderOptions,
  toTree,
  type Words,
  wordsFor,
} from "copilotkit-teams-engine/platform";
import { renderTrees } from "./card.ts";
import { largestFitting } from "./fit.ts";
import { LIMITS } from "./limits.ts";

/** Renders unstyled text or a lone `<Markdown>` as a text message, and anything else as a card. */
export function renderMessage(content: Content, options: RenderOptions = {}): OutboundMessage {
  const tree = toTree(content);
  const footer = toTree(options.footer);
  const message = footer.children.length === 0 ? asText(tree) : undefined;
  if (message) {
    const { text } = message;
    if (text.trim() === "") throw new Error("There is nothing to post, and Teams refuses an empty message.");
    if (fitsMessage(text)) return message;
    // Only a card can carry the action that leads to the rest.
    if (!options.whenShortened) return { ...message, text: shortened(text, wordsFor(options)) };
  }
  const card = renderTrees(tree, footer, options);
  return { type: "message", attachments: [{ contentType: "application/vnd.microsoft.card.adaptive", content: card }] };
}

function asText(tree: CardNode): (OutboundMessage & { text: string }) | undefined {
  const only = tree.children.length === 1 ? tree.children[0] : undefined;
  const markdown = typeof only === "object" && only.type === "markdown" ? only : undefined;
  if (findAll(markdown ?? tree, needsCard).length > 0) return undefined;
  return markdown
    ? { type: "message", text: markdownOf(markdown), textFormat: "markdown" }
    : { type: "message", text: plainTextOf(tree), textFormat: "plain" };
}

function needsCard({ type, props }: CardNode): boolean {
  return !["message", "section", "text"].includes(type) || Object.values(props).some(Boolean);
}

const roomAfter = (text: string) => LIMITS.messageText - JSON.stringify(text).length;

export const fitsMessage = (text: string): boolean => roomAfter(text) >= 0;

function shortened(text: string, t: Words): string {
  const notice = `\n\n${t("(Shortened to fit. The rest of this message was left out.)")}`;
  const cutAt = (length: number) => clip(text, length) + notice;
  const roomAt = (length: number) => roomAfter(cutAt(length));
  return cutAt(largestFitting({ amount: 1, room: roomAt(1) }, LIMITS.messageText, roomAt));
}

/** Names people ahead of the content. */
export function addMentions(
  message: OutboundMessage,
  people: readonly Person[],
  { notifies }: { notifies: boolean },
): void {
  const mentions = people.map(({ id, name }) => {
    const shown = inert(name.replace(/[<>]/g, "") || "someone");
    return { type: "mention", text: notifies ? `<at>${shown}</at>` : `@${shown}`, mentioned: { id, name } };
  });
  const line = mentions.map(({ text }) => text).join(" ");
  const card = message.attachments?.[0]?.content;
  if (card) {
    card.body.unshift({ type: "TextBlock", text: line, wrap: true });
    if (notifies) card.msteams = { ...card.msteams, entities: mentions };
    return;
  }
  const { text = "", textFormat } = message;
  if (!notifies) {
    message.text = `${line} ${text}`;
    return;
  }
  // Mentions are markup, so literal text has to be made safe to stand beside them.
  const markdown = textFormat === "plain" ? text.split(/\r?\n/).map(inert).join("  \n") : text;
  Object.assign(message, {
    text: `${line} ${markdown}`,
    textFormat: "markdown",
    entities: [...(message.entities ?? []), ...mentions],
  });
}

export function addQuote(message: OutboundMessage, messageId: string): void {
  message.text = `<quoted messageId="${messageId.replace(/[<>"&]/g, "")}"/> ${message.text}`;
  message.entities = [...(message.entities ?? []), { type: "quotedReply", quotedReply: { messageId } }];
}
