export type Amounts = {
  /** Code units of each text. */
  text: number;
  /** Rows, fields or points of each list. */
  entries: number;
  /** Bytes of each image or raw element. */
  embedded: number;
  blocks: number;
};

/** How much content an attempt at a card may keep. */
export class Allowance {
  /** The most that the content has asked for, above which a limit changes nothing. */
  readonly asked: Amounts = { text: 0, entries: 0, embedded: 0, blocks: 0 };

  constructor(readonly most: Amounts) {}

  admits(kind: keyof Amounts, amount: number): boolean {
    if (amount > this.asked[kind]) this.asked[kind] = amount;
    return amount <= this.most[kind];
  }
}
