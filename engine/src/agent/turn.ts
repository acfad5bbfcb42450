import { identify } from "../approvals/rule.ts";
import { textMessage } from "../cards/renderer.ts";
import type { FlowContext } from "../flows/define.ts";
import { persist } from "../kernel/kernel.ts";
import { attempt, carryOut, reportOn } from "./calls/call.ts";
import { planCalls } from "./calls/plan.ts";
import { type AgentTurn, REPEATABLE } from "./context.ts";
import type { AgentOptions } from "./index.ts";
import { discardFiles } from "./intake/files.ts";
import { answerAgain, answerPauses, wantsAnotherTry } from "./interrupts/ask.tsx";
import { AGENT_LIMITS } from "./limits.ts";
import type { TurnInput } from "./names.ts";
import type { Outcome } from "./outcome.ts";
import { Reply } from "./reply/reply.ts";
import { type RoundRequest, runRound } from "./round/round.ts";

/** The flow behind one message: run the agent, do what it asks for, and run it again until it asks for nothing. */
export async function takeTurn(flow: FlowContext<TurnInput>, options: AgentOptions): Promise<void> {
  const { thread, step, runId, input } = flow;
  const { kernel } = thread.scope;
  const reply = new Reply(kernel, thread.conversation, runId);
  const turn: AgentTurn = { ...flow, requester: identify(flow.requester ?? { id: "" }), kernel, options, reply };
  try {
    await converse(turn);
  } finally {
    if (input.files.length > 0)
      await step("discard files", () => persist(kernel, (tx) => discardFiles(tx, input.files)), REPEATABLE);
  }
}

async function converse(turn: AgentTurn): Promise<void> {
  let request: RoundRequest | undefined = { results: [], speakers: [turn.requester], sources: [] };
  for (let round = 0, unattended = 1; request; round++, unattended++) {
    const asked: RoundRequest = request;
    const run = ({ idempotencyKey }: { idempotencyKey: string }) => runRound(turn, asked, idempotencyKey, round === 0);
    const outcome = (await turn.step(`run ${round}`, run, REPEATABLE)) as Outcome;

    if (outcome.outdated && asked.resume) {
      const { resume, speakers } = await answerAgain(turn, round, asked.resume, outcome.outdated);
      request = { ...asked, resume, speakers };
      if (speakers.length > 0) unattended = 0;
    } else if (outcome.end === "failed" && asked.resume) {
      // Someone's decision may not have arrived. It is neither dropped nor sent twice without their word.
      if (!(await wantsAnotherTry(turn, round))) return;
      unattended = 0;
    } else if (outcome.calls.length + outcome.pauses.length === 0) {
      return;
    } else if (unattended >= AGENT_LIMITS.rounds) {
      const notice = `I stopped the agent after ${unattended} steps with no end in sight. Say how it should go on.`;
      await turn.step("give up", () => turn.reply.finish([textMessage(notice)]), REPEATABLE);
      return;
    } else {
      request = await act(turn, round, outcome, asked);
      if (request && request.speakers.length > 0) unattended = 0;
    }
  }
}

/** Returns what the next run is to be told, or undefined if the user has pressed Stop. */
async function act(turn: AgentTurn, round: number, outcome: Outcome, earlier: RoundRequest) {
  const plans = await planCalls(turn, round, outcome.calls);
  const tried = await Promise.all(plans.filter((plan) => !plan.audience).map((plan) => attempt(turn, plan)));
  const results = tried.flatMap((one) => ("replanned" in one ? [] : one));
  const replanned = tried.flatMap((one) => ("replanned" in one ? one.replanned : []));
  const gated = [...plans.filter((plan) => plan.audience), ...replanned];

  const questions = gated.length + outcome.pauses.length;
  if (questions === 0) return reportOn(results, earlier.sources);
  const { isStopped } = await turn.step(`pause ${round}`, () => turn.reply.pause(), REPEATABLE);
  if (isStopped) return undefined;
  const [decided, answered] = await Promise.all([
    // Another question may still be open while an approved tool runs, and then nothing may look busy.
    Promise.all(gated.map((plan) => carryOut(turn, plan, { isQuiet: questions > 1 }))),
    answerPauses(turn, round, outcome.pauses),
  ]);
  const report = reportOn([...results, ...decided], earlier.sources);
  return { ...report, resume: answered?.resume, speakers: [...report.speakers, ...(answered?.speakers ?? [])] };
}
