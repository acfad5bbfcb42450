// What the page may import from the kit: the shapes of the tab's API, and pure functions that read a card.

import type { CardNode } from "../cards/tree.ts";
import type { Person } from "../people/person.ts";
import type { Answer, Vote } from "../store/documents.ts";

export type { ChartProps, ImageProps } from "../cards/components.ts";
export { isField, specOf } from "../cards/fields.ts";
export { isSafeLink, markdownOf } from "../cards/literal.ts";
export { blocksOf, cellsOf, columnsOf, rowsOf, spansOf, textOf } from "../cards/text.ts";
export { type CardNode, findAll } from "../cards/tree.ts";

/** Who is signed in. `id` is empty until the members API has given their Teams id. */
export type Viewer = Person & { tenantId: string };

export type ListName = "waiting" | "sent" | "history";

export const PAGE_SIZE = 20;

/** `declined` is an answer given with a `rejects` button. */
export type Status = "open" | "declined" | Answer["status"];

/** Times are milliseconds since 1970. */
export type Summary = {
  id: string;
  title: string;
  preview: string;
  requester?: string;
  /** Who may answer, in words. */
  approvers: string;
  place: string;
  status: Status;
  /** The title of the button that decided it. */
  decision?: string;
  agreed: number;
  needed: number;
  askedAt: number;
  expiresAt: number;
};

export type Page = {
  requests: Summary[];
  /** Pass it as `before` for older requests. A page can be short, or even empty, and still have one. */
  next?: string;
  /** Teams has yet to confirm that the viewer is in some conversation, so requests may be missing. */
  incomplete: boolean;
};

export type HistoryEntry = {
  event: "asked" | Exclude<Status, "open">;
  at: number;
  by?: string;
  /** The button that was chosen. */
  title?: string;
  via?: Vote["via"];
  entered?: { label: string; text: string }[];
};

export type Detail = Summary & {
  /** Absent for a requester who is not in the conversation where the card is. */
  card?: CardNode;
  /** What the viewer may answer now. */
  buttons: { key: string; title: string; style?: string; rejects: boolean }[];
  canCancel: boolean;
  chatLink?: string;
  history: HistoryEntry[];
};

/** Fields go as pairs of name and value, because a name can be anything, even `__proto__`. */
export type Submission = { key: string; fields: [string, string | string[]][] };
