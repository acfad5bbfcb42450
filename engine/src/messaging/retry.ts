// What to do about a call that Teams has refused: wait, send less, or give up.

import { inert } from "../cards/literal.ts";
import type { OutboundMessage } from "../cards/renderer.ts";
import type { DeliveryError } from "../kernel/transport.ts";
import { because } from "../languages/index.ts";
import type { MessageRow } from "../store/tables.ts";

const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 5 * 60_000;
const LONGEST_RETRY_AFTER_MS = 60 * 60_000;
const GIVE_UP_AFTER_MS = 24 * 60 * 60_000;
/** About a quarter of an hour. A 500 is often caused by the message itself. */
const MOST_SERVER_ERRORS = 12;
/** 0 is no answer at all. A 401 passes when an operator renews the secret, and the messages should still be there. */
const PASSING = new Set([0, 401, 408, 412, 429, 500, 502, 503, 504]);

/** How long to wait after this many failures, or undefined to give up. */
export function retryDelay(
  { status, answer }: DeliveryError,
  { failures, server_errors }: Pick<MessageRow, "failures" | "server_errors">,
  failingForMs = 0,
): number | undefined {
  if (!PASSING.has(status) || failingForMs >= GIVE_UP_AFTER_MS || server_errors >= MOST_SERVER_ERRORS) return undefined;
  if (answer.retryAfterMs) return Math.min(Math.ceil(answer.retryAfterMs), LONGEST_RETRY_AFTER_MS);
  const ceiling = Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), LONGEST_DELAY_MS);
  return Math.round(ceiling * (0.5 + Math.random() / 2));
}

export const mayHaveArrived = ({ status }: DeliveryError): boolean => status === 0 || status === 408 || status >= 500;

/** Whether the message itself is the likely cause. One 500 may be chance. */
export const blamesMessage = ({ status }: DeliveryError, serverErrors: number): boolean =>
  status === 400 || status === 413 || (status === 500 && serverErrors > 1);

type Entity = { type?: string; citation?: Array<{ position?: number; appearance?: { name?: string; url?: string } }> };

/**
 * The message with one thing less that Teams might be refusing, or undefined if it is as plain as it gets. Its words
 * are only ever added to, and a card is never changed, since it must show what is approved.
 */
export function plainerForm(message: OutboundMessage): OutboundMessage | undefined {
  const { text, textFormat, channelData, suggestedActions } = message;
  const entities = (message.entities ?? []) as Entity[];
  if (textFormat === "extendedmarkdown") return { ...message, textFormat: "markdown" };

  const citations = entities.flatMap(({ citation }) => citation ?? []);
  if (text && citations.length > 0) {
    const sources = citations.map(({ position, appearance: { name = "", url = "" } = {} }) =>
      `[${position}] ${inert(name)} ${url.replace(/[\s<>[\]]/g, encodeURIComponent)}`.trim(),
    );
    return {
      ...message,
      text: [text, ...sources].join("\n\n"),
      entities: entities.map(({ citation, ...rest }) => rest),
    };
  }

  const mentions = entities.filter(({ type }) => type === "mention");
  if (channelData || suggestedActions || entities.length > mentions.length)
    return { ...message, entities: mentions, channelData: undefined, suggestedActions: undefined };
  if (!text || textFormat === "plain") return undefined;
  return { ...message, text: text.replace(/<\/?at>/g, ""), textFormat: "plain", entities: undefined };
}

const NOT_INSTALLED = because(
  "this app is not installed for the recipient, who can add it from Apps in Teams, or be added to a team that has it",
);

const REASONS: Record<string, string> = {
  ConversationBlockedByUser: because("the recipient has blocked this bot"),
  MessageWritesBlocked: because("the recipient has blocked or removed this bot"),
  BotNotInConversationRoster: because("this bot is not a member of that conversation"),
  ForbiddenOperationException: NOT_INSTALLED,
  BotDisabledByAdmin: because("an administrator has disabled this bot"),
  MessageSizeTooBig: because("the card is too large"),
  ConversationNotFound: because("that conversation no longer exists"),
};

/** Why a message will never arrive, in words for the person who asked for it. */
export const reasonFor = ({ status, answer }: DeliveryError): string =>
  REASONS[answer.code ?? ""] ??
  (status === 403 && /not installed/i.test(answer.message ?? "") ? NOT_INSTALLED : undefined) ??
  (status
    ? because("Teams refused it with status {status}", { status: String(status) })
    : because("Teams could not be reached"));
