import { randomUUID } from "node:crypto";
import type { Message, ToolCall } from "@ag-ui/core";
import { persist } from "../../kernel/kernel.ts";
import { samePerson } from "../../people/person.ts";
import type { Finished } from "../client/run.ts";
import type { AgentTurn } from "../context.ts";
import { entryOf } from "../interrupts/resume.ts";
import { AGENT_LIMITS } from "../limits.ts";
import { type Memory, memories } from "../memory.ts";
import { paired, recentTurns, storable, toolMessage } from "../transcript.ts";
import type { RoundRequest } from "./round.ts";

const NO_RESULT = "No result was recorded for this call.";
const NOT_APPROVED = "Not run: it was not approved.";

/**
 * Adds a round's news to the memory and takes the round over from any earlier attempt. `said` starts a new turn.
 * Returns undefined if the memory has been erased in the middle of the turn.
 */
export function beginRound({ kernel, thread }: AgentTurn, request: RoundRequest, key: string, said?: Message) {
  return persist(kernel, async (tx) => {
    const known = await memories.lock(tx, thread.conversation);
    const isRepeat = known?.round.key === key;
    const round = { ...(isRepeat && known.round), key, attempt: randomUUID() };
    const before = said && !isRepeat ? withNewTurn(known, said) : known;
    if (!before) return undefined;

    const results = request.results.map(({ id, content }) => toolMessage(id, content));
    const speakers = [...before.speakers];
    for (const one of request.speakers) if (!speakers.some((other) => samePerson(one, other))) speakers.push(one);
    // A call that an interrupt is about stays open, because the agent tells by that what to resume.
    const messages = paired([...before.messages, ...results], () => (request.resume ? undefined : NO_RESULT));
    // Every run carries the whole history and state, so a new thread can take the place of a blocked one.
    const threadId = before.isBlocked && !request.resume ? randomUUID() : before.threadId;
    const memory: Memory = round.outcome
      ? { ...before, round }
      : { ...before, threadId, isBlocked: true, messages, speakers, round };
    await memories.write(tx, thread.conversation, memory);
    return { memory, isRepeat };
  });
}

function withNewTurn(known: Memory | undefined, said: Message): Omit<Memory, "round"> {
  return {
    threadId: known?.threadId ?? randomUUID(),
    isBlocked: known?.isBlocked,
    messages: [...recentTurns(known?.messages ?? []), storable(said)],
    state: known?.state,
    speakers: known?.speakers ?? [],
  };
}

/** The memory after a run that finished. */
export function afterRun({ kernel, runId }: AgentTurn, memory: Memory, request: RoundRequest, run: Finished): Memory {
  const answerTo = ({ id }: ToolCall) => {
    const resumed = request.resume?.find(({ call }) => call?.id === id);
    const entry = resumed && entryOf(resumed, kernel.now());
    const isAskedAgain = run.pauses.some(({ interrupt }) => interrupt.toolCallId === id);
    if (!entry || isAskedAgain) return undefined;
    return entry.payload === false ? NOT_APPROVED : JSON.stringify(entry.payload ?? { status: entry.status });
  };
  const all = paired(run.messages.filter(({ role }) => role !== "activity").map(storable), answerTo);
  const start = Math.max(
    0,
    all.findLastIndex(({ role }) => role === "user"),
  );
  const fits = (JSON.stringify(run.state) ?? "").length <= AGENT_LIMITS.state;
  if (!fits) kernel.log.error({ run: runId, limit: AGENT_LIMITS.state }, "the agent's state is too large to keep");
  return {
    ...memory,
    messages: [...recentTurns(all.slice(0, start)), ...all.slice(start)],
    state: fits ? run.state : memory.state,
    isBlocked: run.pauses.length > 0,
  };
}
