import type { Conversation } from "../people/person.ts";

type Capabilities = {
  /** Without Adaptive Cards, content goes as text and a request is answered by typing. */
  cards: boolean;
  /** Without them, an edit is posted as a new message and a deletion is dropped. */
  updates: boolean;
  typing: boolean;
  streaming: "never" | "personal" | "always";
  /** A stream must show life at least this often. */
  keepAliveMs?: number;
  dialogs: boolean;
  fileConsent: boolean;
  mentions: boolean;
  feedback: boolean;
  /** Markdown with tables, headings and code blocks. */
  extendedMarkdown?: boolean;
};

const PLAIN: Capabilities = {
  cards: false,
  updates: false,
  typing: true,
  streaming: "never",
  dialogs: false,
  fileConsent: false,
  mentions: false,
  feedback: false,
};
const WEB_CHAT: Capabilities = { ...PLAIN, cards: true, streaming: "always" };

/** The one table that decides how the kit behaves on each channel. A channel that is not here counts as plain. */
const CHANNELS = new Map<string, Capabilities>([
  [
    "msteams",
    {
      cards: true,
      updates: true,
      typing: true,
      streaming: "personal",
      dialogs: true,
      fileConsent: true,
      mentions: true,
      feedback: true,
      extendedMarkdown: true,
    },
  ],
  ["copilot", { ...PLAIN, cards: true, typing: false, streaming: "always", keepAliveMs: 30_000 }],
  ["webchat", WEB_CHAT],
  ["directline", WEB_CHAT],
  ["emulator", { ...PLAIN, cards: true, updates: true }],
]);

export function capabilitiesOf({ channel, surface, repliesInline }: Conversation): Capabilities {
  const capabilities = CHANNELS.get(surface ?? channel) ?? PLAIN;
  // Replies that travel in the HTTP response get no ids, and nothing may follow them.
  return repliesInline
    ? { ...capabilities, updates: false, typing: false, streaming: "never", dialogs: false, fileConsent: false }
    : capabilities;
}
