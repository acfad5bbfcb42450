import type { AdaptiveCard } from "copilotkit-teams-engine/platform";
import { LIMITS } from "./limits.ts";
import { Allowance, type Amounts } from "./shorten.ts";

/** The length of a value's JSON in UTF-8. */
export const bytesOf = (value: object): number => Buffer.byteLength(JSON.stringify(value));

/** After this many, halving takes over, which bounds the attempts whatever the content. */
const MOST_ESTIMATES = 6;

/**
 * The largest whole amount up to `high` whose room is not negative, given the `least`, which is known to fit. Room
 * shrinks about evenly, so each attempt is estimated from the two before it.
 */
export function largestFitting(
  least: { amount: number; room: number },
  high: number,
  roomAt: (amount: number) => number,
): number {
  let [fitting, failing] = [least.amount, high + 1];
  let last = least;
  let estimate = fitting + 1;
  for (let attempts = 0; failing - fitting > 1; attempts++) {
    const wanted = attempts < MOST_ESTIMATES ? estimate : (fitting + failing) / 2;
    const amount = Math.min(Math.max(Math.floor(wanted), fitting + 1), failing - 1);
    const room = roomAt(amount);
    if (room >= 0) fitting = amount;
    else failing = amount;
    const cost = (last.room - room) / (amount - last.amount);
    estimate = cost > 0 ? amount + room / cost : room >= 0 ? high : (fitting + failing) / 2;
    last = { amount, room };
  }
  return fitting;
}

type Allowances = Record<"body" | "footer", Allowance>;

/** What gives way, in order, and how far. The longest texts and lists go first, and the footer last. */
const CONCESSIONS = [
  ["body", "text", 500],
  ["body", "entries", 3],
  ["body", "embedded", 1000],
  ["body", "text", 80],
  ["body", "blocks", 0],
  ["footer", "text", 80],
  ["footer", "entries", 1],
  ["footer", "embedded", 0],
  ["footer", "blocks", 1],
  ["footer", "text", 1],
] as const;

/**
 * The fullest card that `build` can make within `budget` bytes.
 * The number of attempts depends on the budget and not on the content, so the time is linear in the content.
 */
export function fit(build: (allowances: Allowances) => AdaptiveCard, budget: number): AdaptiveCard {
  const allowances: Allowances = {
    body: new Allowance({ text: LIMITS.text, entries: LIMITS.entries, embedded: budget, blocks: LIMITS.bodyElements }),
    footer: new Allowance({ text: budget, entries: budget, embedded: budget, blocks: budget }),
  };
  let best = build(allowances);
  let spare = budget - bytesOf(best);
  if (spare >= 0) return best;

  const roomWith = (most: Amounts, kind: keyof Amounts, amount: number) => {
    most[kind] = amount;
    const card = build(allowances);
    const room = budget - bytesOf(card);
    if (room >= 0) [best, spare] = [card, room];
    return room;
  };
  const conceded: { most: Amounts; kind: keyof Amounts; full: number }[] = [];
  for (const [part, kind, floor] of CONCESSIONS) {
    const { most, asked } = allowances[part];
    if (asked[kind] <= floor) continue;
    conceded.unshift({ most, kind, full: Math.min(most[kind], asked[kind]) });
    if (roomWith(most, kind, floor) < 0) continue;

    // The last concession may have freed more room than was needed, so take back what fits, latest first.
    for (const { most, kind, full } of conceded) {
      most[kind] = largestFitting({ amount: most[kind], room: spare }, full, (amount) => roomWith(most, kind, amount));
    }
    return best;
  }
  throw new Error(
    `A card's buttons and inputs, with the first line of any footer, do not fit in ${budget} bytes. ` +
      "Give a long <Select> `search`, or use smaller button values: keep the data in the flow and put a key in the button.",
  );
}
