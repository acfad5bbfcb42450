// What the page may import from the kit: the shapes of the tab's API, and pure functions that read a card.

import type { CardNode } from "../cards/tree.ts";
import type { Person } from "../people/person.ts";
import type { Answer, Vote } from "../store/documents.ts";

export type { ChartProps, ImageProps } from "../cards/components.ts";
export { isField, specOf } from "../cards/fields.ts";
export { isSafeLink, markdownOf } from "../cards/literal.ts";
export { blocksOf, cellsOf, columnsOf, rowsOf, spansOf, textOf } from "../cards/text.ts";
export { type CardNode, findAll } from "../cards/tree.ts";
export { createWords, english, isEnglish, type Words } from "../languages/words.ts";

/** Who is signed in. `id` is empty until the members API has given their Teams id. */
export type Viewer = Person & { tenantId: string };

/** The tab's three lists. */
export type ListName = "waiting" | "sent" | "history";

/** Every word of `text` must be found. `person` is a name and `kind` a flow's, as `Choices` has them. */
export type Search = { list: ListName; text?: string; person?: string; kind?: string };

/** What a list's filters offer. */
export type Choices = { people: string[]; kinds: string[] };

/** The most requests on one page of a list. */
export const PAGE_SIZE = 20;

/** The most requests that can be answered together. */
export const MOST_IN_BATCH = 50;

/** `declined` is an answer given with a `rejects` button. `failed` and `held` are a run's, whatever was answered. */
export type Status = "open" | "declined" | "failed" | "held" | Answer["status"];

/** `requires` names the fields that must be filled in for this button. */
export type Button = { key: string; title: string; style?: string; rejects: boolean; requires?: readonly string[] };

/** Times are milliseconds since 1970. */
export type Summary = {
  id: string;
  title: string;
  preview: string;
  /** The name of its flow. */
  kind: string;
  requester?: string;
  /** The person or program that asked in the requester's name, or in nobody's. */
  startedBy?: string;
  /** Who may answer, in words. */
  approvers: string;
  conversation: string;
  /** The viewer was asked, but is not where the card is, so can neither read nor answer it. */
  isOutside: boolean;
  status: Status;
  /** The title of the button that decided it. */
  decision?: string;
  decidedBy?: string;
  agreed: number;
  needed: number;
  askedAt: number;
  /** When it was settled, or else last voted on. */
  changedAt: number;
  expiresAt: number;
  /** Set if the viewer may answer it together with others. */
  batch?: Button[];
};

/** One page of a list. */
export type Page = {
  requests: Summary[];
  /** Pass it as `after` for the next page. A page can be short, or even empty, and still have one. */
  next?: string;
  /** How many requests match, on all pages together. */
  total: number;
  /** Teams has yet to confirm that the viewer is in some conversation, so requests may be missing. */
  incomplete: boolean;
};

/** One thing that happened to a request. */
export type HistoryEntry = {
  event: "asked" | Exclude<Status, "open" | "failed" | "held">;
  at: number;
  by?: string;
  /** The approver in whose place they answered. */
  onBehalfOf?: string;
  /** Who was asked. */
  of?: string;
  /** The button that was chosen. */
  title?: string;
  via?: Vote["via"];
  entered?: { label: string; text: string }[];
};

/** A request, as one viewer may see it. */
export type Detail = Summary & {
  /** Absent for a requester who is not in the conversation where the card is. */
  card?: CardNode;
  /** For whoever sees the card. Each is fetched by its index here. */
  files: { name: string; size: number }[];
  /** What the viewer may answer now. */
  buttons: Button[];
  /** The title of the button that the viewer last chose. */
  chosen?: string;
  /** For the requester: which approvers cannot see it, as a sentence. */
  absence?: string;
  canCancel: boolean;
  canHandOn: boolean;
  chatLink?: string;
  history: HistoryEntry[];
};

/** Fields go as pairs of name and value, because a name can be anything, even `__proto__`. */
export type Submission = { key: string; fields: [string, string | string[]][] };

/** A request, and the key of the button to answer it with. */
export type BatchItem = { id: string; key: string };
/** With no `error`, the answer was counted. */
export type BatchResult = { id: string; error?: string };

/** Who answers in the viewer's place, from one time up to another. `null` if nobody does. */
export type Cover = { standIn: { name?: string; from: number; until: number } | null };

/** Who is to answer in the viewer's place, and when, in milliseconds since 1970. */
export type WantedStandIn = { email: string; from: number; until: number };
