import { type RenderOptions, renderTrees } from "./card/render.ts";
import { largestFitting } from "./card/size.ts";
import type { AdaptiveCard } from "./card/types.ts";
import { LIMITS } from "./limits.ts";
import { clip } from "./text/clip.ts";
import { markdownOf } from "./text/literal.ts";
import { plainTextOf } from "./text/plain.ts";
import { type CardNode, type Content, findAll, toTree } from "./tree.ts";

/** The JSON of a message activity. It has text or a card, never both: Teams cannot update a message with both. */
export type OutboundMessage = {
  type: "message";
  text?: string;
  textFormat?: "plain" | "markdown";
  attachments?: { contentType: "application/vnd.microsoft.card.adaptive"; content: AdaptiveCard }[];
  entities?: object[];
  channelData?: Record<string, unknown>;
  suggestedActions?: object;
  summary?: string;
};

const SHORTENED = "\n\n(Shortened to fit. The rest of this message was left out.)";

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
    if (!options.whenShortened) return { ...message, text: shortened(text) };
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

function shortened(text: string): string {
  const cutAt = (length: number) => clip(text, length) + SHORTENED;
  const roomAt = (length: number) => roomAfter(cutAt(length));
  return cutAt(largestFitting({ amount: 1, room: roomAt(1) }, LIMITS.messageText, roomAt));
}
