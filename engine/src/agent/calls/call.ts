import { describeAnswer } from "../../approvals/card.tsx";
import { StepFailedError, StepInterruptedError } from "../../flows/errors.ts";
import type { PersonRef } from "../../people/person.ts";
import type { Vote } from "../../store/documents.ts";
import { millisecondsOf, within } from "../../support/time.ts";
import type { AgentTurn } from "../context.ts";
import { ask } from "../question.ts";
import { citable } from "../reply/message.ts";
import type { RoundRequest } from "../round/round.ts";
import type { Source } from "../tool.ts";
import { shortened } from "../transcript.ts";
import { approvalCard } from "./card.tsx";
import { type Arguments, type Objection, objectionTo, type Plan, takesAsTheyAre, toolNamed } from "./plan.ts";

type Output = { content: string; sources?: Source[] };
type Attempted = Output | { objection: Objection; idempotencyKey: string };
export type CallResult = Output & { id: string; votes: Vote[] };

const UNKNOWN = "so it may or may not have taken effect. Do not call it again unless the user asks.";

/** Asks for approval if the plan says so, and again if the rule changes, then runs the stored arguments at most once. */
export async function carryOut(turn: AgentTurn, plan: Plan, options: { isQuiet: boolean }): Promise<CallResult> {
  const result = await attempt(turn, plan, options);
  return "replanned" in result ? carryOut(turn, result.replanned, options) : result;
}

/** Returns a new plan in place of a result if today's rule asks for an approval that the call does not have. */
export async function attempt(
  turn: AgentTurn,
  plan: Plan,
  { isQuiet = false } = {},
): Promise<CallResult | { replanned: Plan }> {
  const { id, audience, again } = plan;
  const label = again ? `${plan.label}, rule ${again.times + 1}` : plan.label;
  if ("refusal" in plan) return { id, votes: [], content: shortened(`Not run. ${plan.refusal}`) };

  const answer = audience && (await ask(turn, `approve ${label}`, approvalCard(plan, turn.requester), audience));
  const votes = answer?.status === "answered" ? answer.votes : [];
  if (answer && !(answer.status === "answered" && answer.value === "yes")) {
    const content = `Not run: it was not approved. ${describeAnswer(answer)} Do not ask again unless the user wants it.`;
    return { id, votes, content };
  }

  // The rule is checked inside the tool's step, so that no wait or restart can come between the two.
  const work = async (step: { idempotencyKey: string }): Promise<Attempted> => {
    const { idempotencyKey } = again ?? step;
    const objection = await objectionTo(turn, plan, audience && { votes, audience });
    if (objection) return { objection, idempotencyKey };
    const run = () => runTool(turn, plan, { votes, idempotencyKey });
    return isQuiet ? run() : turn.reply.preview.during(run, `Running ${plan.tool}…`);
  };
  try {
    const done = (await turn.step(label, work, { idempotent: toolNamed(turn, plan.tool)?.idempotent })) as Attempted;
    if (!("objection" in done)) return { id, votes, ...done };
    const { objection, idempotencyKey } = done;
    if ("audience" in objection)
      return { replanned: { ...plan, ...objection, again: { times: (again?.times ?? 0) + 1, idempotencyKey } } };
    if (answer) await turn.thread.post(`${plan.tool} was approved, but did not run. ${objection.refusal}`);
    return { id, votes, content: `Not run. ${objection.refusal}` };
  } catch (error) {
    if (error instanceof StepInterruptedError) return { id, votes, content: `The bot was interrupted, ${UNKNOWN}` };
    if (!(error instanceof StepFailedError)) throw error;
    // Whoever approved it must hear of this, whatever the agent goes on to say.
    if (answer) await turn.thread.post(`${plan.tool} was approved, but did not finish. Reference: ${turn.runId}`);
    return { id, votes, content: `The tool failed (reference ${turn.runId}), ${UNKNOWN}` };
  }
}

async function runTool(
  turn: AgentTurn,
  { tool: name, args }: { tool: string; args: Arguments },
  given: { votes: Vote[]; idempotencyKey: string },
): Promise<Output> {
  const { thread, requester, kernel, runId } = turn;
  const sources: Source[] = [];
  const timeUp = new AbortController();
  try {
    const tool = toolNamed(turn, name);
    if (!tool || !(await takesAsTheyAre(tool, args))) throw new Error("The tool has changed since it was called.");
    const cite = (source: Source) => void sources.push(citable(source));
    const running = tool.run(structuredClone(args), { ...given, thread, requester, cite, signal: timeUp.signal });
    const value = await within(millisecondsOf(tool.timeout ?? "10m"), Promise.resolve(running), () => {
      timeUp.abort();
      throw new Error("The tool ran past its `timeout`.");
    });
    return {
      content: shortened(typeof value === "string" ? value : (JSON.stringify(value) ?? "")) || "Done.",
      sources,
    };
  } catch (err) {
    kernel.log.error({ err, run: runId, tool: name }, "tool failed");
    throw err;
  }
}

/** Numbers the sources in the order of the calls, and adds what the approvers wrote. */
export function reportOn(results: CallResult[], earlier: Source[]): RoundRequest {
  const sources = [...earlier];
  const speakers: PersonRef[] = results.flatMap(({ votes }) => votes.map(({ by }) => by));
  const reported = results.map(({ id, content, votes, sources: offered = [] }) => {
    const lines = [
      content,
      ...votes.flatMap(({ by, fields }) => (fields.comment ? `${by.name} commented: ${fields.comment}` : [])),
      ...offered.map((source) => `Cite as [${sources.push(source)}]: ${source.title}`),
    ];
    return { id, content: lines.join("\n") };
  });
  return { results: reported, speakers, sources };
}
