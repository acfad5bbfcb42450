/** What the renderer keeps to. Lengths of text are in UTF-16 code units. */
export const LIMITS = {
  /** A whole card, as UTF-8 JSON. */
  cardBytes: 28_000,
  /** A text message, as JSON. Teams advises 80 KB of UTF-16 for the whole activity. */
  messageText: 38_000,
  /** Blocks of content on a card, and elements at the top of its body. */
  bodyElements: 100,
  /** Buttons in view. The rest go to the overflow menu. */
  primaryActions: 6,
  /** One paragraph, field or cell. */
  text: 12_000,
  /** The title of a button, option or chart, and any other label. */
  label: 256,
  /** Rows of a table, fields of a list, or points of a chart. */
  entries: 100,
  /** Options that a select which searches shows before anything is typed. */
  firstOptions: 15,
  tableColumns: 12,
} as const;
