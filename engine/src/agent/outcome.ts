import type { Interrupt, Message } from "@ag-ui/core";
import type { Finished } from "./client/run.ts";
import { AGENT_LIMITS } from "./limits.ts";
import type { Audience, Tool } from "./tool.ts";
import { callsOf, shortened, textOf } from "./transcript.ts";

export type Call = { id: string; name: string; arguments: string };

/** An interrupt, and the call of the agent's own that it is about. */
export type Pause = { interrupt: Interrupt; call?: Call; isLegacy?: boolean };

/** An answer that today's rule does not accept, by its place. With no `audience` it cannot be asked for again. */
export type Outdated = { index: number; audience: Audience | null };

/** What one run leaves to be done. The journal keeps it, so it holds no history. */
export type Outcome = { end?: "failed" | "stopped"; calls: Call[]; pauses: Pause[]; outdated?: Outdated[] };

export const endedAs = (end: Outcome["end"]): Outcome => ({ end, calls: [], pauses: [] });

/** A snapshot can bring back turns that the bot has forgotten, and nothing in them may run again. */
const latestTurn = ({ messages }: Finished): Message[] =>
  messages.slice(messages.findLastIndex(({ role }) => role === "user") + 1);

/** For an agent that streams no text and only reports its messages. */
export function unstreamedText(run: Finished, sent: Message[]): string {
  const known = new Set(sent.map(({ id }) => id));
  const added = latestTurn(run).filter((one) => one.role === "assistant" && !one.subagentRunId && !known.has(one.id));
  return shortened(added.map(textOf).filter(Boolean).join("\n\n"), AGENT_LIMITS.output);
}

export function outcomeOf(run: Finished, sent: Message[], tools: readonly Tool[]): Outcome {
  const flat = (messages: Message[]): Call[] =>
    messages.flatMap(callsOf).map(({ id, function: { name, arguments: args } }) => ({ id, name, arguments: args }));
  // An id may be used again, so a call that has had its result is not the one that an interrupt is about.
  const open = new Map<string | undefined, Call>();
  for (const message of run.messages) {
    if (message.role === "tool") open.delete(message.toolCallId);
    for (const call of flat([message])) open.set(call.id, call);
  }
  for (const call of run.streamed) open.set(call.id, call);
  const pauses = run.pauses.map((pause) => ({ ...pause, call: open.get(pause.interrupt.toolCallId) }));

  const settled = new Set([
    ...flat(sent).map(({ id }) => id),
    ...run.messages.flatMap((message) => (message.role === "tool" ? message.toolCallId : [])),
    ...pauses.map(({ call }) => call?.id),
  ]);
  const turn = latestTurn(run);
  // An agent need not report the results of its own tools. A call that it did not stop at is taken for one of them.
  const stoppedAt = pauses.length > 0 ? [] : flat(turn.filter(({ role }) => role === "assistant").slice(-1));
  const isForUs = ({ id, name }: Call) =>
    tools.some((tool) => tool.name === name) || stoppedAt.some((call) => call.id === id);
  const calls = flat(turn)
    .filter((call) => !settled.has(call.id) && isForUs(call) && settled.add(call.id))
    .map((call) => ({ ...call, arguments: call.arguments.slice(0, AGENT_LIMITS.arguments + 1) }));
  return { calls, pauses };
}
