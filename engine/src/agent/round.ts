// One run of the agent, and what the bot remembers of the conversation before and after it.
import { randomUUID } from "node:crypto";
import type { Message, ToolCall } from "@ag-ui/core";
import { type ConversationTransaction, textMessage } from "../bot/internals.ts";
import { type PersonRef, samePerson } from "../people/person.ts";
import type { OutboundMessage } from "../platform.ts";
import { type Finished, type Run, runAgent } from "./client.ts";
import { AGENT_LIMITS, type AgentTurn, storedValue } from "./context.ts";
import { messageFrom } from "./files.ts";
import { entryOf, type Resumed } from "./frameworks.ts";
import { outdatedAmong } from "./interrupts.tsx";
import { answerMessages, closeMarkup } from "./markdown.ts";
import type { Source } from "./tool.ts";
import {
  endedAs,
  type Outcome,
  outcomeOf,
  paired,
  recentTurns,
  storable,
  toolMessage,
  unstreamedText,
} from "./transcript.ts";

const NO_RESULT = "No result was recorded for this call.";
const NOT_APPROVED = "Not run: it was not approved.";

export type Memory = {
  threadId: string;
  messages: Message[];
  state?: unknown;
  /** Everyone whose words have been in it, which is how an erasure finds it. */
  speakers: PersonRef[];
  /** The agent may refuse a new run on this thread: it waits for a resume, or is still busy with an earlier run. */
  isBlocked?: boolean;
  /** The latest run of the agent. Its outcome is here before the flow's journal has it. */
  round: { key: string; attempt: string; outcome?: Outcome; unsent?: OutboundMessage[] };
};

export const memories = storedValue<Memory>("kit:agent");

/** What has happened since the agent last ran. */
export type RoundNews = {
  results: Array<{ id: string; content: string }>;
  resume?: Resumed[];
  /** Those who have spoken or decided since. */
  speakers: PersonRef[];
  /** All that this turn's tools have offered, in the order of their numbers. */
  sources: Source[];
};

/**
 * One run of the agent, as a step that is safe to repeat. The history, the outcome and the answer are committed
 * together before the answer is sent, so a run that has finished is never made again and its answer never lost.
 */
export async function runRound(turn: AgentTurn, news: RoundNews, key: string, isFirst: boolean): Promise<Outcome> {
  const { engine, reply } = turn;
  const said = await messageFrom(turn);
  const begun = await beginRound(turn, news, key, isFirst ? said : undefined);
  if (!begun) {
    await reply.finish([textMessage("The agent's memory of this conversation was erased, so it cannot go on.")]);
    return endedAs("stopped");
  }
  // Checked in the step that sends the answers, so that no wait can come between the two. A repeat sends nothing.
  const outdated = news.resume && !begun.isRepeat ? await outdatedAmong(turn, news.resume) : [];
  if (outdated.length > 0) return { calls: [], pauses: [], outdated };

  let { memory } = begun;
  const save = async (tx: ConversationTransaction, next: Memory) => {
    const isOurs = (await memories.lock(tx))?.round.attempt === next.round.attempt;
    if (isOurs) await memories.write(tx, next);
    return isOurs;
  };

  const wasFinished = memory.round.outcome !== undefined;
  if (!wasFinished) {
    const messages = memory.messages.map((message) => (message.id === said.id ? said : message));
    // The first attempt may have set off what the resume allowed.
    const run: Run =
      begun.isRepeat && news.resume
        ? { text: "", sources: [], failure: "I was interrupted while the agent was answering." }
        : await reply.preview.during(() => runAgent(turn, { ...memory, messages }, news.resume));
    memory = memoryAfter(turn, memory, news, run, isFirst);
    // Erased, or taken over by another attempt.
    if (!(await engine.transaction((tx) => save(tx, memory)))) return endedAs("stopped");
  }

  const { unsent = [], outcome = endedAs("stopped"), ...round } = memory.round;
  if (unsent.length === 0 && !reply.preview.stopped.aborted) return outcome;
  const ending = (isStopped: boolean) => (isStopped ? endedAs("stopped") : outcome);
  const { isStopped } = await reply.finish(unsent, {
    isRepeat: wasFinished,
    commit: (tx, isStopped) => save(tx, { ...memory, round: { ...round, outcome: ending(isStopped) } }),
  });
  return ending(isStopped);
}

function memoryAfter(turn: AgentTurn, memory: Memory, news: RoundNews, run: Run, isFirst: boolean): Memory {
  const sources = [...news.sources, ...run.sources];
  if (!("failure" in run)) {
    const outcome = outcomeOf(run, memory.messages, turn.options.tools ?? []);
    const unsent = answerMessages(turn.engine.capabilities, run.text || unstreamedText(run, memory.messages), sources);
    if (unsent.length + outcome.calls.length + outcome.pauses.length === 0)
      unsent.push(textMessage("The agent finished without an answer."));
    return { ...afterRun(turn, memory, news, run), round: { ...memory.round, outcome, unsent } };
  }

  const notice = `${run.failure}${isFirst ? "" : " What its tools had done by then stands."} Reference: ${turn.runId}`;
  const unsent = [...answerMessages(turn.engine.capabilities, closeMarkup(run.text), sources), textMessage(notice)];
  const begun: Message[] = run.text && !news.resume ? [{ id: randomUUID(), role: "assistant", content: run.text }] : [];
  const round = { ...memory.round, outcome: endedAs("failed"), unsent };
  const isBlocked = run.mayGoOn || news.resume !== undefined;
  return { ...memory, isBlocked, messages: [...memory.messages, ...begun.map(storable)], round };
}

/**
 * Adds a round's news to the memory and takes the round over from any earlier attempt. `said` starts a new turn.
 * Returns undefined if the memory has been erased in the middle of the turn.
 */
function beginRound({ engine }: AgentTurn, news: RoundNews, key: string, said?: Message) {
  return engine.transaction(async (tx) => {
    const known = await memories.lock(tx);
    const isRepeat = known?.round.key === key;
    const round = { ...(isRepeat && known.round), key, attempt: randomUUID() };
    const before = said && !isRepeat ? withNewTurn(known, said) : known;
    if (!before) return undefined;

    const results = news.results.map(({ id, content }) => toolMessage(id, content));
    const speakers = [...before.speakers];
    for (const one of news.speakers) if (!speakers.some((other) => samePerson(one, other))) speakers.push(one);
    // A call that an interrupt is about stays open, because the agent tells by that what to resume.
    const messages = paired([...before.messages, ...results], () => (news.resume ? undefined : NO_RESULT));
    // Every run carries the whole history and state, so a new thread can take the place of a blocked one.
    const threadId = before.isBlocked && !news.resume ? randomUUID() : before.threadId;
    const memory: Memory = round.outcome
      ? { ...before, round }
      : { ...before, threadId, isBlocked: true, messages, speakers, round };
    await memories.write(tx, memory);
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
function afterRun({ engine, runId }: AgentTurn, memory: Memory, news: RoundNews, run: Finished): Memory {
  const answerTo = ({ id }: ToolCall) => {
    const resumed = news.resume?.find(({ call }) => call?.id === id);
    const entry = resumed && entryOf(resumed, engine.now());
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
  if (!fits) engine.log.error({ run: runId, limit: AGENT_LIMITS.state }, "the agent's state is too large to keep");
  return {
    ...memory,
    messages: [...recentTurns(all.slice(0, start)), ...all.slice(start)],
    state: fits ? run.state : memory.state,
    isBlocked: run.pauses.length > 0,
  };
}
