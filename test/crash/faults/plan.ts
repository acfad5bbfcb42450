export const HOLD_SECONDS = 2;
export const EVENT_WAIT_SECONDS = 4;

const ENDS = ["throws", "is cancelled", "outlasts the deploy"] as const;
const FLAKY = ["announce", "revoke"] as const;

/** What is special about a job. It follows from the number, so the bot, the people and the checker all know it. */
export function planOf(job: string) {
  const number = Number(job.slice("job".length));
  return {
    /** How the run ends once it has granted access and said so. */
    end: ENDS[number % 19] ?? ("returns" as const),
    /** The work that throws on its first try. */
    flaky: FLAKY[number % 17],
    askIn: number % 7 === 0 ? ("each" as const) : undefined,
  };
}
