import type { FileLink } from "../kernel/transport.ts";
import type { Conversation, Person } from "../people/person.ts";

/** An activity as it arrived. The kit has checked only the parts that it hands on in their own properties. */
export type Activity = {
  readonly type: string;
  readonly channelData?: Readonly<Record<string, unknown>>;
  readonly [property: string]: unknown;
};

export type Said = {
  /** Without the bot's own mention. Other mentions appear as names. */
  readonly text: string;
  readonly textWithoutMentions: string;
  /** The people mentioned, other than the bot. */
  readonly mentions: readonly Person[];
};

/** What the client claims was clicked. `replyToId` is the channel's id of the card. */
export type Click = { id: string; value: unknown; values: Record<string, unknown>; replyToId?: string };

/** The channel's id of the message that an activity is about. */
type About = { readonly activityId: string | undefined };

/** What each kind of activity brings. */
export type Events = {
  message: Said & { readonly links: readonly FileLink[] };
  edit: Said & About;
  delete: About;
  reaction: About & { readonly added: readonly string[]; readonly removed: readonly string[] };
  typing: object;
  install: object;
  uninstall: object;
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
export class RefusedError extends Error {
  constructor(
    readonly reason: "overloaded" | "wrong-tenant" | "invalid" | "unhandled",
    message: string,
  ) {
    super(message);
  }
}

export const overloaded = () => new RefusedError("overloaded", "The bot is busy.");
