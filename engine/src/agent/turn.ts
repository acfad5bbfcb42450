// The agent's flows. A turn is made of rounds (round.ts), between which calls run and interrupts are answered.

import type { FlowContext } from "../bot/flow.ts";
import { internalsOf } from "../bot/internals.ts";
import { attempt, carryOut, planCalls, reportOn } from "./calls.tsx";
import { AGENT_LIMITS, type AgentTurn, memories, REPEATABLE, resetTurns, type TurnInput, wordsOf } from "./context.ts";
import { discardFiles } from "./files.ts";
import type { AgentOptions } from "./index.ts";
import { answerAgain, answerInterrupts, wantsAnotherTry } from "./interrupts.tsx";
import { forgotten, updateNotices } from "./queue.tsx";
import { Reply } from "./reply.ts";
import { endForgotten, noticeWith, type RoundNews, runRound } from "./round.ts";
import type { Outcome } from "./transcript.ts";

/** The flow behind one message: run the agent, do what it asks for, and run it again until it asks for nothing. */
export async function takeTurn(flow: FlowContext<TurnInput>, options: AgentOptions): Promise<void> {
  const { thread, step, runId, input, requester } = flow;
  if (!requester) throw new TypeError("The agent answers only a person's message.");
  const engine = internalsOf(thread);
  const reply = new Reply(engine, runId);
  const turn: AgentTurn = { ...flow, requester, engine, options, reply };
  try {
    await converse(turn);
  } finally {
    if (input.files.length > 0)
      await step("discard files", () => engine.transaction((tx) => discardFiles(tx, input.files)), REPEATABLE);
  }
}

async function converse(turn: AgentTurn): Promise<void> {
  let news: RoundNews | undefined = { results: [], speakers: [turn.requester], sources: [], endings: [] };
  for (let round = 0, unattended = 1; news; round++, unattended++) {
    const sent: RoundNews = news;
    const run = ({ idempotencyKey }: { idempotencyKey: string }) => runRound(turn, sent, idempotencyKey, round === 0);
    const outcome = (await turn.step(`run ${round}`, run, REPEATABLE)) as Outcome;

    if (outcome.outdated && sent.resume) {
      const { resume, speakers } = await answerAgain(turn, round, sent.resume, outcome.outdated);
      news = { ...sent, resume, speakers };
      if (speakers.length > 0) unattended = 0;
    } else if (outcome.end === "failed" && sent.resume) {
      // Someone's decision may not have arrived. It is neither dropped nor sent twice without their word.
      if (!(await wantsAnotherTry(turn, round))) return;
      unattended = 0;
    } else if (outcome.calls.length + outcome.pauses.length === 0) {
      return;
    } else if (unattended >= AGENT_LIMITS.rounds) {
      const notice = wordsOf(turn)(
        "I stopped the agent after {count} steps with no end in sight. Say how it should go on.",
        { count: unattended },
      );
      await turn.step(
        "give up",
        () => turn.reply.finish([noticeWith(wordsOf(turn), notice, sent.endings)]),
        REPEATABLE,
      );
      return;
    } else {
      news = await act(turn, round, outcome, sent);
      if (news && news.speakers.length > 0) unattended = 0;
    }
  }
}

/** Returns what the next run is to be told, or undefined if the user has pressed Stop or reset the agent. */
async function act(turn: AgentTurn, round: number, outcome: Outcome, earlier: RoundNews) {
  const plans = await planCalls(turn, round, outcome.calls);
  const tried = await Promise.all(plans.filter((plan) => !plan.audience).map((plan) => attempt(turn, plan)));
  const results = tried.flatMap((one) => ("replanned" in one ? [] : one));
  const replanned = tried.flatMap((one) => ("replanned" in one ? one.replanned : []));
  const gated = [...plans.filter((plan) => plan.audience), ...replanned];

  const requests = gated.length + outcome.pauses.length;
  if (requests === 0) return reportOn(results, earlier);
  const pause = async () => {
    if (!(await turn.engine.transaction((tx) => resetTurns.lock(tx)))?.includes(turn.runId)) return turn.reply.pause();
    await endForgotten(turn, reportOn(results, earlier), "unsent");
    return { isStopped: true };
  };
  const { isStopped } = await turn.step(`pause ${round}`, pause, REPEATABLE);
  if (isStopped) return undefined;
  const [decided, answered] = await Promise.all([
    // Another request may still be open while an approved tool runs, and then nothing may look busy.
    Promise.all(gated.map((plan) => carryOut(turn, plan, { isQuiet: requests > 1 }))),
    answerInterrupts(turn, round, outcome.pauses),
  ]);
  const report = reportOn([...results, ...decided], earlier);
  return { ...report, resume: answered?.resume, speakers: [...report.speakers, ...(answered?.speakers ?? [])] };
}

/** A reset that had to wait for someone else's request. */
export async function forgetConversation({ thread, step, requester }: FlowContext<undefined>): Promise<void> {
  const engine = internalsOf(thread);
  const forget = async () => {
    await updateNotices(engine);
    await engine.transaction((tx) => memories.write(tx, undefined));
  };
  await step("forget", forget, REPEATABLE);
  await thread.post(forgotten(thread.conversation, requester));
}
