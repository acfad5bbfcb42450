import type { OutboundMessage, RenderOptions } from "../cards/renderer.ts";
import { plainTextOf, textOf } from "../cards/text.ts";
import { type CardNode, findAll } from "../cards/tree.ts";
import type { Kernel } from "../kernel/kernel.ts";
import type { Conversation, Person, PersonRef } from "../people/person.ts";
import { clip } from "../support/text.ts";
import { capabilitiesOf } from "./channels.ts";

export type PostOptions = {
  /** People to notify. They are named ahead of the content. */
  mention?: readonly Person[];
  /** Up to three quick replies under a text. A tap sends that text as a message. */
  suggest?: readonly string[];
  /** Sent as they are, for what the kit has no word for. */
  entities?: readonly object[];
  channelData?: Record<string, unknown>;
};

const MOST_SUGGESTIONS = 3;
const MENTION_BYTES = 2000;

/** Renders content as a card, or as text where the channel has no cards. */
export function renderFor(
  { renderer }: Kernel,
  to: Conversation,
  tree: CardNode,
  options?: RenderOptions,
): OutboundMessage {
  if (capabilitiesOf(to).cards) {
    const message = renderer.message(tree, { locale: to.locale, ...options });
    // Without one, its notification says only that a card was sent.
    if (message.attachments) message.summary ??= summaryOf(tree);
    return message;
  }
  const links = findAll(tree, (node) => node.type === "button" && Boolean(node.props.url));
  const [first, ...rest] = tree.children;
  if (rest.length === 0 && typeof first === "object" && first.type === "markdown" && !options?.footer)
    return renderer.message(tree, { locale: to.locale });
  const parts = [plainTextOf(tree), ...links.map((link) => `${textOf(link)}: ${link.props.url}`)];
  const { text = "" } = renderer.message(parts.filter(Boolean).join("\n\n") || "…", { locale: to.locale });
  // Added after shortening, because the footer says how to answer.
  const footer = options?.footer ? plainTextOf(options.footer).slice(0, 4000) : "";
  return { type: "message", text: footer ? `${text}\n\n${footer}` : text, textFormat: "plain" };
}

const LONGEST_SUMMARY = 120;

function summaryOf(tree: CardNode): string | undefined {
  const lines = plainTextOf(tree).split("\n", 3).filter(Boolean);
  return clip(lines.slice(0, 2).join(" – "), LONGEST_SUMMARY) || undefined;
}

export function compose(
  kernel: Kernel,
  to: Conversation,
  tree: CardNode,
  options: PostOptions,
  actor?: PersonRef,
): OutboundMessage {
  const { mention = [], suggest = [], entities, channelData } = options;
  const message = renderFor(kernel, to, tree, mention.length > 0 ? { reserve: MENTION_BYTES } : undefined);
  if (entities) message.entities = [...entities];
  if (channelData) message.channelData = channelData;
  if (mention.length > 0) kernel.renderer.mention(message, mention, { notifies: capabilitiesOf(to).mentions });
  if (suggest.length > MOST_SUGGESTIONS) throw new RangeError(`Teams shows at most ${MOST_SUGGESTIONS} suggestions.`);
  if (suggest.length > 0 && message.attachments)
    throw new Error("Teams shows suggestions only under text. Use buttons on a card.");
  if (suggest.length > 0) {
    const actions = suggest.map((text) => ({ type: "imBack", title: text, value: text }));
    message.suggestedActions = { ...(to.channel === "msteams" && actor?.id && { to: [actor.id] }), actions };
  }
  return message;
}
