import { randomUUID } from "node:crypto";
import type { Message } from "@ag-ui/core";
import { textMessage } from "../../cards/renderer.ts";
import { persist } from "../../kernel/kernel.ts";
import type { PersonRef } from "../../people/person.ts";
import type { Transaction } from "../../store/index.ts";
import { type Run, runAgent } from "../client/run.ts";
import type { AgentTurn } from "../context.ts";
import { messageFrom } from "../intake/files.ts";
import { outdatedAmong } from "../interrupts/ask.tsx";
import type { Resumed } from "../interrupts/resume.ts";
import { type Memory, memories } from "../memory.ts";
import { endedAs, type Outcome, outcomeOf, unstreamedText } from "../outcome.ts";
import { closeMarkup } from "../reply/markup.ts";
import { answerMessages } from "../reply/message.ts";
import type { Source } from "../tool.ts";
import { storable } from "../transcript.ts";
import { afterRun, beginRound } from "./remember.ts";

/** What has happened since the agent last ran. */
export type RoundRequest = {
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
export async function runRound(
  turn: AgentTurn,
  request: RoundRequest,
  key: string,
  isFirst: boolean,
): Promise<Outcome> {
  const { kernel, thread, reply } = turn;
  const said = await messageFrom(turn);
  const begun = await beginRound(turn, request, key, isFirst ? said : undefined);
  if (!begun) {
    await reply.finish([textMessage("The agent's memory of this conversation was erased, so it cannot go on.")]);
    return endedAs("stopped");
  }
  // Checked in the step that sends the answers, so that no wait can come between the two. A repeat sends nothing.
  const outdated = request.resume && !begun.isRepeat ? await outdatedAmong(turn, request.resume) : [];
  if (outdated.length > 0) return { calls: [], pauses: [], outdated };

  let { memory } = begun;
  const save = async (tx: Transaction, next: Memory) => {
    const isOurs = (await memories.lock(tx, thread.conversation))?.round.attempt === next.round.attempt;
    if (isOurs) await memories.write(tx, thread.conversation, next);
    return isOurs;
  };

  const wasFinished = memory.round.outcome !== undefined;
  if (!wasFinished) {
    const messages = memory.messages.map((message) => (message.id === said.id ? said : message));
    // The first attempt may have set off what the resume allowed.
    const run: Run =
      begun.isRepeat && request.resume
        ? { text: "", sources: [], failure: "I was interrupted while the agent was answering." }
        : await reply.preview.during(() => runAgent(turn, { ...memory, messages }, request.resume));
    memory = concluded(turn, memory, request, run, isFirst);
    // Erased, or taken over by another attempt.
    if (!(await persist(kernel, (tx) => save(tx, memory)))) return endedAs("stopped");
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

function concluded(turn: AgentTurn, memory: Memory, request: RoundRequest, run: Run, isFirst: boolean): Memory {
  const sources = [...request.sources, ...run.sources];
  if (!("failure" in run)) {
    const outcome = outcomeOf(run, memory.messages, turn.options.tools ?? []);
    const unsent = answerMessages(turn.thread.conversation, run.text || unstreamedText(run, memory.messages), sources);
    if (unsent.length + outcome.calls.length + outcome.pauses.length === 0)
      unsent.push(textMessage("The agent finished without an answer."));
    return { ...afterRun(turn, memory, request, run), round: { ...memory.round, outcome, unsent } };
  }

  const notice = `${run.failure}${isFirst ? "" : " What its tools had done by then stands."} Reference: ${turn.runId}`;
  const unsent = [...answerMessages(turn.thread.conversation, closeMarkup(run.text), sources), textMessage(notice)];
  const begun: Message[] =
    run.text && !request.resume ? [{ id: randomUUID(), role: "assistant", content: run.text }] : [];
  const round = { ...memory.round, outcome: endedAs("failed"), unsent };
  const isBlocked = run.mayGoOn || request.resume !== undefined;
  return { ...memory, isBlocked, messages: [...memory.messages, ...begun.map(storable)], round };
}
