import ms from "ms";

/**
 * A length of time with its unit, such as `"90s"`, `"15m"`, `"4h"` or `"2d"`.
 *
 * @example
 * const expiresIn: Duration = "2d";
 */
export type Duration = `${number}${"s" | "m" | "h" | "d" | "w"}`;

export function millisecondsOf(duration: Duration): number {
  const milliseconds = /^[\d.]+[smhdw]$/.test(duration) ? Math.round(ms(duration)) : Number.NaN;
  if (milliseconds > 0 && milliseconds <= ms("10y")) return milliseconds;
  throw new RangeError(
    `${JSON.stringify(duration)} is not a duration of up to ten years, such as "15m", "4h" or "2d".`,
  );
}

/**
 * The work's result, or `late()` if that takes longer. The work itself goes on.
 *
 * @example
 * const member = await within(3000, lookUp(id), () => undefined);
 */
export function within<T>(milliseconds: number, work: Promise<T>, late: () => T): Promise<T> {
  let timer: NodeJS.Timeout;
  const timeUp = new Promise((resolve) => {
    timer = setTimeout(resolve, milliseconds);
  });
  return Promise.race([work, timeUp.then(late)]).finally(() => clearTimeout(timer));
}

/** Lets every promise that can settle do so, which brings a flow or handler to its next real wait. */
export const settleMicrotasks = () => new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
