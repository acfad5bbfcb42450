import type { Person } from "../people/person.ts";
import type { Content } from "./tree.ts";

/**
 * An element of a card's body, or one of its actions, as JSON.
 *
 * @example
 * const line: CardElement = { type: "TextBlock", text: "Done", wrap: true };
 */
export type CardElement = { type: string; [property: string]: unknown };

/**
 * A card as JSON.
 *
 * @example
 * const card: AdaptiveCard = renderer.card(<Header>Done</Header>);
 */
export type AdaptiveCard = {
  type: "AdaptiveCard";
  $schema: string;
  version: string;
  body: CardElement[];
  actions?: CardElement[];
  msteams?: { width?: "full" | "Full"; entities?: object[] };
};

/**
 * The JSON of a message activity. It has text or a card, never both: Teams cannot update a message with both.
 *
 * @example
 * const message: OutboundMessage = { type: "message", text: "Done", textFormat: "plain" };
 */
export type OutboundMessage = {
  type: "message";
  text?: string;
  textFormat?: "plain" | "markdown" | "extendedmarkdown";
  attachments?: { contentType: "application/vnd.microsoft.card.adaptive"; content: AdaptiveCard }[];
  entities?: object[];
  channelData?: Record<string, unknown>;
  suggestedActions?: object;
  summary?: string;
};

/**
 * What the engine adds to content, and how much room it has.
 *
 * @example
 * renderer.card(content, { footer: <Context>Open until Friday.</Context>, reserve: 2000 });
 */
export type RenderOptions = {
  /** The language of the words that the renderer adds. */
  locale?: string;
  /** Appended to the body. It is shortened only when nothing else is left to shorten, and its first line never. */
  footer?: Content;
  /** An Adaptive Card action, added only if something was left out. */
  whenShortened?: object;
  /** The most bytes of UTF-8 JSON that a card may take. */
  budget?: number;
  /** Bytes of that budget to leave free, for what will be added later. */
  reserve?: number;
};

/**
 * Turns content into what goes over the wire. The project supplies it, from `src/kit/renderer`.
 *
 * @example
 * renderer.message(<Text>Deployed.</Text>); // { type: "message", text: "Deployed.", textFormat: "plain" }
 */
export interface Renderer {
  /** Text where text will do, and otherwise a card. */
  message(content: Content, options?: RenderOptions): OutboundMessage;
  card(content: Content, options?: RenderOptions): AdaptiveCard;
  /** Whether this text goes into one message whole. */
  fitsMessage(text: string): boolean;
  /** The action for a button that sends none of its card's inputs. */
  sideAction(title: string, target: { id: string; opensDialog: boolean }): object;
  /** Makes a text a reply that quotes an earlier message of its chat. */
  quote(message: OutboundMessage, activityId: string): void;
  /** Names people ahead of a message's content. Unless `notifies` is set, the names are mere text. */
  mention(message: OutboundMessage, people: readonly Person[], options: { notifies: boolean }): void;
}

/** A short line of the engine's own, which needs no rendering. */
export const textMessage = (text: string): OutboundMessage => ({ type: "message", text, textFormat: "plain" });
