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
