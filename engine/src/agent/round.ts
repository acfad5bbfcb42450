// One run of the agent, and what the bot remembers of the conversation before and after it.

import { randomUUID } from "node:crypto";
import type { Message, ToolCall } from "@ag-ui/core";
import { type ConversationTransaction, textMessage } from "../bot/internals.ts";
import { because, explained, type Words, wordsFor } from "../languages/index.ts";
import { type PersonRef, samePerson } from "../people/person.ts";
import type { OutboundMessage } from "../platform.ts";
import { ranWith } from "./calls.tsx";
import { type Failed, type Finished, failedWith, type Run, runAgent } from "./client.ts";
import { AGENT_LIMITS, type AgentTurn, memories, referenceTo, resetTurns, wordsOf } from "./context.ts";
import { messageFrom } from "./files.ts";
import { entryOf, type Resumed } from "./frameworks.tsx";
import { outdatedAmong } from "./interrupts.tsx";
import { answerMessages, closeMarkup } from "./markdown.ts";
import { updateNotices } from "./queue.tsx";
import type { Source } from "./tool.ts";
import { type Toolbox, toolboxOf } from "./toolbox.ts";
import {
  endedAs,
  type Outcome,
  outcomeOf,
  paired,
  recentTurns,
  shrunk,
  storable,
  toolMessage,
  unstreamedText,
} from "./transcript.ts";

const NO_RESULT = "No result was recorded for this call.";
const NOT_APPROVED = "Not run: it was not approved.";
const LEFT_OUT = "The result of this call was left out, because the model would not take it.";
/** How soon a run under way learns of a reset, which any instance may have taken. */
const WATCH_MS = 500;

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

/** What has happened since the agent last ran. */
export type RoundNews = {
  results: Array<{ id: string; content: string }>;
  resume?: Resumed[];
  /** Those who have spoken or decided since. */
  speakers: PersonRef[];
  /** All that this turn's tools have offered, in the order of their numbers. */
  sources: Source[];
  /** How each of this turn's calls ended, in words for people. */
  endings: string[];
};

/**
 * One run of the agent, as a step that is safe to repeat. The history, the outcome and the answer are committed
 * together before the answer is sent, so a run that has finished is never made again and its answer never lost.
 */
export async function runRound(turn: AgentTurn, news: RoundNews, key: string, isFirst: boolean): Promise<Outcome> {
  const { engine, reply } = turn;
  const said = await messageFrom(turn);
  await updateNotices(engine);
  const begun = await beginRound(turn, news, key, isFirst ? said : undefined);
  if (!begun) return endForgotten(turn, news, "unsent");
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
    const made =
      begun.isRepeat && news.resume
        ? { run: failedWith(because("I was interrupted while the agent was answering.")), sent: messages }
        : await reply.preview.during(() => runToFit(turn, { ...memory, messages }, news));
    memory = memoryAfter(turn, memory, news, made, isFirst);
    if (!(await engine.transaction((tx) => save(tx, memory)))) {
      const isTakenOver = (await engine.transaction((tx) => memories.lock(tx)))?.round.key === key;
      return isTakenOver ? endedAs("stopped") : endForgotten(turn, news, made.run);
    }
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

/** A run, and the history that it was given in the end. */
type Made = { run: Run; sent: Message[]; toolbox?: Toolbox };

/** Runs the agent until the model can read the history, and for as long as the round is still this attempt's. */
async function runToFit(turn: AgentTurn, memory: Memory, { resume: answers }: RoundNews): Promise<Made> {
  const { engine } = turn;
  const forgotten = new AbortController();
  const check = async () => {
    const known = await engine.transaction((tx) => memories.lock(tx));
    if (known?.round.attempt !== memory.round.attempt) forgotten.abort();
    else watch.refresh();
  };
  const watch = setTimeout(() => check().catch(() => {}), WATCH_MS).unref();
  try {
    const toolbox = await toolboxOf(turn);
    for (let sent = memory.messages; ;) {
      const run = await runAgent(turn, { ...memory, messages: sent }, { toolbox, answers, signal: forgotten.signal });
      // A remote agent may have run tools of its own by then, so it is not run again unasked.
      const mayRetry = "failure" in run && !run.text && engine.agentSettings?.kind === "built-in";
      const less = mayRetry && run.cause === "context_length_exceeded" && shrunk(sent);
      if (!less) return { run, sent, toolbox };
      sent = less;
    }
  } finally {
    clearTimeout(watch);
  }
}

/** The memory was reset or erased during this turn. What is on show is closed, and no call's fate goes untold. */
export async function endForgotten(
  { engine, reply }: AgentTurn,
  news: RoundNews,
  run: Run | "unsent",
): Promise<Outcome> {
  const t = wordsFor(engine.conversation);
  const endings = [...news.endings, ...ownEndings(t, news, run)];
  const shown = run === "unsent" ? [] : answerMessages(engine.capabilities, closeMarkup(run.text), []).slice(0, 1);
  const notice = noticeWith(t, t("The agent has forgotten this conversation, so it stopped here."), endings);
  const { isOpen } = await reply.look();
  // The reset has had its own word, so this one is only for what it could not say, or to end a bare progress line.
  const isNeeded = endings.length > 0 || (isOpen && shown.length === 0);
  await reply.finish([...(isOpen ? shown : []), ...(isNeeded ? [notice] : [])]);
  return endedAs("stopped");
}

const MOST_ENDINGS = 20;

/** A notice that a turn has ended early, with what its tools had done by then. */
export function noticeWith(t: Words, notice: string, endings: string[]): OutboundMessage {
  const left = endings.length - MOST_ENDINGS;
  const lines = [
    ...(left > 0 ? [t("{count} earlier calls are not listed.", { count: left })] : []),
    ...endings.slice(-MOST_ENDINGS),
  ];
  return textMessage([...lines, notice].join("\n\n"));
}

/** The approvals in a resume that the agent did not answer with a result. */
function unconfirmed({ resume = [] }: RoundNews, results: Failed["results"]): Resumed[] {
  const approved = resume.filter(({ consent }) => consent);
  // LangGraph's interrupts name no call, so a result can only be matched to a sole one.
  const isAnswered = ({ interrupt: { toolCallId } }: Resumed) =>
    toolCallId ? results.some(({ id }) => id === toolCallId) : resume.length === 1 && results.length > 0;
  return approved.filter((answer) => !isAnswered(answer));
}

/** What is known of a remote agent's own tools, in a round that ended early. */
function ownEndings(t: Words, news: RoundNews, run: Run | "unsent"): string[] {
  const results = run === "unsent" ? [] : run.results;
  const answerTo = (id: string) => news.resume?.find(({ interrupt }) => interrupt.toolCallId === id);
  const isAllRefused = news.resume?.every(({ consent }) => !consent);
  const reported = results.map(({ id, tool, content }) => {
    const answer = answerTo(id);
    const name = tool ?? answer?.call?.name ?? t("The agent's tool");
    if (answer ? !answer.consent : isAllRefused && !tool) return t("{tool} was not approved.", { tool: name });
    return answer || (news.resume && !tool) ? ranWith(t, name, content) : t("{tool} ran.", { tool: name });
  });
  const open = unconfirmed(news, results).map(({ call }) =>
    call
      ? t(
          run === "unsent"
            ? "The approval of {tool} was not passed on, so it did not run."
            : "The approval of {tool} was sent, but no result came back.",
          { tool: call.name },
        )
      : t(
          run === "unsent"
            ? "The approval was not passed on, so it did not run."
            : "The approval was sent, but no result came back.",
        ),
  );
  return [...reported, ...open];
}

function memoryAfter(turn: AgentTurn, memory: Memory, news: RoundNews, made: Made, isFirst: boolean): Memory {
  const { run, sent, toolbox } = made;
  const sources = [...news.sources, ...run.sources];
  if ("failure" in run) return afterFailure(turn, memory, news, run, isFirst);

  const t = wordsOf(turn);
  const outcome = outcomeOf(run, sent, toolbox?.tools ?? []);
  const unsent = answerMessages(turn.engine.capabilities, run.text || unstreamedText(run, sent), sources);
  if (unsent.length + outcome.calls.length + outcome.pauses.length === 0)
    unsent.push(
      noticeWith(t, t("The agent finished without an answer."), [...news.endings, ...ownEndings(t, news, run)]),
    );
  if (sent.length < memory.messages.length)
    unsent.push(
      textMessage(t("This conversation grew too long for the model, so the agent has forgotten its earlier part.")),
    );
  return { ...afterRun(turn, memory, news, run), round: { ...memory.round, outcome, unsent } };
}

function afterFailure(turn: AgentTurn, memory: Memory, news: RoundNews, run: Failed, isFirst: boolean): Memory {
  const t = wordsOf(turn);
  const failure = explained(t, run.failure);
  const own = ownEndings(t, news, run);
  const said = run.cause === "resume_cancelled" ? failure : `${failure} ${referenceTo(turn)}`;
  const answer = answerMessages(turn.engine.capabilities, closeMarkup(run.text), [...news.sources, ...run.sources]);
  const unsent = [...answer, noticeWith(t, said, [...news.endings, ...own])];
  // A refusal that is lost lets nothing run, so only an approval is worth sending again.
  const mayResend = run.cause !== "resume_cancelled" && unconfirmed(news, run.results).length > 0;
  const round = { ...memory.round, outcome: endedAs(mayResend ? "failed" : "stopped"), unsent };
  if (mayResend) return { ...memory, isBlocked: true, round };

  // What the model will not take would fail every later turn too.
  const isRefused = run.cause === "content_filter" || run.cause === "context_length_exceeded";
  const isBlocked = run.mayGoOn || news.resume !== undefined || isRefused;
  const results = run.results.map(({ id, content }) => toolMessage(id, content));
  const told = [run.text, ...own].filter(Boolean).join("\n\n");
  const added: Message[] = [
    ...results,
    ...(told ? [{ id: randomUUID(), role: "assistant", content: told } as const] : []),
  ];
  const messages = isRefused
    ? withoutNews(turn, memory.messages, news, run, isFirst)
    : paired([...memory.messages, ...added.map(storable)]);
  return { ...memory, isBlocked, messages, round };
}

/** The history without what this round added. A remote agent was not tried with less, so it gets less from now on. */
function withoutNews({ engine }: AgentTurn, messages: Message[], news: RoundNews, run: Failed, isFirst: boolean) {
  const isLong = run.cause === "context_length_exceeded" && engine.agentSettings?.kind === "remote";
  const kept = (isLong && shrunk(messages)) || messages;
  if (isFirst) return kept.slice(0, -1);
  const isNew = (one: Message) => one.role === "tool" && news.results.some(({ id }) => id === one.toolCallId);
  return kept.map((one) => (isNew(one) ? ({ ...one, content: LEFT_OUT } as Message) : one));
}

/**
 * Adds a round's news to the memory and takes the round over from any earlier attempt. `said` starts a new turn.
 * Returns undefined if the memory has been reset or erased in the middle of the turn.
 */
function beginRound({ engine, runId }: AgentTurn, news: RoundNews, key: string, said?: Message) {
  return engine.transaction(async (tx) => {
    const known = await memories.lock(tx);
    if (said && (await resetTurns.lock(tx))?.includes(runId)) return undefined;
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
