import { LIMITS } from "../limits.ts";
import type { Allowance } from "./draft.ts";
import { fitsIn, largestPassing } from "./size.ts";
import type { AdaptiveCard } from "./types.ts";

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
    body: { text: LIMITS.text, entries: LIMITS.entries, embedded: budget, blocks: LIMITS.bodyElements },
    footer: { text: budget, entries: budget, embedded: budget, blocks: budget },
  };
  let best = build(allowances);
  if (fitsIn(best, budget)) return best;

  const fitsWith = (allowance: Allowance, key: keyof Allowance, amount: number) => {
    allowance[key] = amount;
    const card = build(allowances);
    if (!fitsIn(card, budget)) return false;
    best = card;
    return true;
  };
  const conceded = [];
  for (const [part, key, floor] of CONCESSIONS) {
    conceded.unshift({ allowance: allowances[part], key, full: allowances[part][key] });
    if (!fitsWith(allowances[part], key, floor)) continue;

    // The last concession may have freed more room than was needed, so take back what fits, latest first.
    for (const { allowance, key, full } of conceded) {
      allowance[key] = largestPassing(allowance[key], full, (amount) => fitsWith(allowance, key, amount));
    }
    return best;
  }
  throw new Error(
    `A card's buttons and inputs, with the first line of any footer, do not fit in ${budget} bytes. ` +
      "Use fewer options, or smaller button values: keep the data in the flow and put a key in the button.",
  );
}
