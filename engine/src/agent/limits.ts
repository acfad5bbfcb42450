/** What bounds the agent. Lengths are in UTF-16 code units. */
export const AGENT_LIMITS = {
  /** Messages in one conversation that wait for their turn. */
  queue: 20,
  /** Runs of the agent in a row with no person answering in between. */
  rounds: 10,
  /** Tool calls, and interrupts, in one run. */
  calls: 20,
  /** Times that one call is asked about again because its rule has changed. */
  ruleChanges: 3,
  runMinutes: 15,
  /** Text, reasoning and arguments from one run. */
  output: 400_000,
  /** Messages, calls and results from one run. */
  parts: 2000,
  arguments: 100_000,
  /** A tool's result, and any message of an earlier turn. */
  message: 20_000,
  historyMessages: 100,
  history: 200_000,
  state: 1_000_000,
} as const;
