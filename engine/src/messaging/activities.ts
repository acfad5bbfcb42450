import type { FileLink } from "../kernel/transport.ts";
import type { Conversation, Person } from "../people/person.ts";
import { EngineError } from "../support/errors.ts";

/** An activity as it arrived. The kit has checked only the parts that it hands on in their own properties. */
export type Activity = {
  readonly type: string;
  readonly channelData?: Readonly<Record<string, unknown>>;
  readonly [property: string]: unknown;
};

/**
 * Someone or something that a message mentions. Only a person can answer a request.
 *
 * @example
 * const finance: Mention = { kind: "tag", name: "Finance" };
 */
export type Mention =
  | { readonly kind: "person"; readonly name: string; readonly person: Person }
  | { readonly kind: "tag" | "channel" | "bot"; readonly name: string };

/**
 * Words in a message that are not its sender's: the start of a message that it replies to, or one that it forwards.
 *
 * @example
 * bot.onCommand("file", ({ thread, quotes: [first] }) => thread.post(first ? `Filed: ${first.text}` : "Quote it."));
 */
export type Quote = { readonly kind: "reply" | "forward"; readonly author?: string; readonly text: string };

/**
 * A message as an adapter has read it.
 *
 * @example
 * const written: Written = { parts: ["ask ", { kind: "person", name: "Ben", person: ben }], unplaced: [], quotes: [] };
 */
export type Written = {
  /** The sender's own words and mentions in order, without the mention of the bot. No two strings are neighbours. */
  readonly parts: ReadonlyArray<string | Mention>;
  /** Mentions that the message lists, but that are not among those words. */
  readonly unplaced: readonly Mention[];
  readonly quotes: readonly Quote[];
};

/** A message as a handler gets it. */
export type Said = {
  /** All of it: each quote under a label, then the sender's words. Mentions appear as names, except the bot's own. */
  readonly text: string;
  /** The sender's own words alone. */
  readonly textWithoutMentions: string;
  /** The people whom the sender mentioned. */
  readonly mentions: readonly Person[];
  readonly quotes: readonly Quote[];
};

export function saidIn({ parts, quotes }: Written): Said {
  const blocks = quotes.map(({ kind, author, text }) => {
    const label = `${kind === "forward" ? "Forwarded message" : "In reply to a message"}${author ? ` from ${author}` : ""}:`;
    return [label, ...text.split(/\r\n?|\n/)].join("\n> ");
  });
  const words = parts.filter((part) => typeof part === "string");
  return {
    text: [...blocks, wordsOf(parts)].join("\n\n").trim(),
    textWithoutMentions: words.reduce((all, next) => `${all.trimEnd()} ${next.replace(/^ /, "")}`, "").trim(),
    mentions: peopleIn(parts),
    quotes,
  };
}

export const wordsOf = (parts: Written["parts"]): string =>
  parts
    .map((part) => (typeof part === "string" ? part : part.name))
    .join("")
    .trim();

/** Each person once. */
export function peopleIn(parts: Written["parts"]): Person[] {
  const people = parts.flatMap((part) => (typeof part !== "string" && part.kind === "person" ? part.person : []));
  return people.filter(({ id }, index) => people.findIndex((other) => other.id === id) === index);
}

/** In a shared or private channel, an app is added and removed for that channel alone. */
type Install = { readonly isChannelOnly?: boolean };

/** What the client claims was clicked. `replyToId` is the channel's id of the card. */
export type Click = { id: string; value: unknown; values: Record<string, unknown>; replyToId?: string };

/** The channel's id of the message that an activity is about. */
type About = { readonly activityId: string | undefined };

/** What each kind of activity brings. */
export type Events = {
  message: Written & { readonly links: readonly FileLink[] };
  edit: Written & About;
  delete: About;
  reaction: About & { readonly added: readonly string[]; readonly removed: readonly string[] };
  typing: object;
  install: Install;
  uninstall: Install;
  members: { readonly added: readonly Person[]; readonly removed: readonly Person[] };
  event: { name: string; value: unknown };
  invoke: { name: string; value: unknown };
  feedback: About & { readonly reaction: "like" | "dislike"; readonly comment: string | undefined };
  click: Click;
  "dialog-open": Click;
  "dialog-submit": Click;
  "file-consent": { offer: string; upload?: Upload; replyToId?: string };
};

/** Where someone's OneDrive will take a file that they have accepted. */
type Upload = { uploadUrl: string; contentUrl: string; name: string; uniqueId: string; fileType?: string };

/** An activity in the runtime's terms, which every adapter produces alike. */
export type Incoming<Kind extends keyof Events = keyof Events> = {
  [K in Kind]: {
    kind: K;
    detail: Events[K];
    /** Equal for an activity and its redeliveries. */
    key: string;
    conversation: Conversation;
    from: Person;
    activity: Activity;
  };
}[Kind];

/** The activity was not taken, and nothing of it was stored. */
export class RefusedError extends EngineError {
  constructor(
    readonly reason: "overloaded" | "wrong-tenant" | "invalid" | "unhandled",
    message: string,
  ) {
    super(message);
  }
}

export const overloaded = () => new RefusedError("overloaded", "The bot is busy.");
