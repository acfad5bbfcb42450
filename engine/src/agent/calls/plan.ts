import { isDeepStrictEqual } from "node:util";
import { prettifyError } from "zod";
import { asStored, type Json } from "../../support/json.ts";
import { type AgentTurn, REPEATABLE } from "../context.ts";
import { AGENT_LIMITS } from "../limits.ts";
import type { Call } from "../outcome.ts";
import { type Consent, meets, NobodyHereError, placed } from "../question.ts";
import { type Audience, checkApproval, type Tool } from "../tool.ts";
import { parseJson } from "../transcript.ts";

export type Arguments = Record<string, Json>;

/** What is to become of a call. `args` are what the card shows and what runs; with a `refusal`, nothing does. */
export type Plan = {
  id: string;
  label: string;
  tool: string;
  description?: string;
  audience?: Audience;
  /** Set once a changed rule has sent the call back. It is still one call, so it keeps its first key. */
  again?: { times: number; idempotencyKey: string };
} & ({ args: Arguments } | { refusal: string });

/** Why a call that was about to run may not: it needs this approval first, or cannot have one. */
export type Objection = { audience: Audience; description: string } | { refusal: string };

export const toolNamed = ({ options }: AgentTurn, name: string): Tool | undefined =>
  options.tools?.find((tool) => tool.name === name);

/** Whether the tool would take these very arguments, changing nothing. */
export async function takesAsTheyAre({ parameters }: Tool, args: Arguments): Promise<boolean> {
  const { data } = await parameters.safeParseAsync(args);
  return data !== undefined && isDeepStrictEqual(asStored(data), args);
}

export async function planCalls(turn: AgentTurn, round: number, calls: Call[]): Promise<Plan[]> {
  if (calls.length === 0) return [];
  const plan = async (call: Call, index: number): Promise<Plan> => {
    const about = { id: call.id, tool: call.name, label: `${call.name} ${round + 1}.${index + 1}` };
    if (index >= AGENT_LIMITS.calls) return { ...about, refusal: `At most ${AGENT_LIMITS.calls} calls run at once.` };
    try {
      return { ...about, ...(await judge(turn, call)) };
    } catch (err) {
      return { ...about, ...refusalFor(turn, call.name, err) };
    }
  };
  return (await turn.step(`plan ${round}`, () => Promise.all(calls.map(plan)), REPEATABLE)) as Plan[];
}

async function judge(turn: AgentTurn, call: Call) {
  const tool = toolNamed(turn, call.name);
  if (!tool) return { refusal: "There is no tool of that name." };
  if (call.arguments.length > AGENT_LIMITS.arguments)
    return { refusal: `The arguments are longer than ${AGENT_LIMITS.arguments} characters.` };
  const given = parseJson(call.arguments.trim() || "{}");
  if (given === undefined) return { refusal: "The arguments are not valid JSON." };
  const { data, error } = await tool.parameters.safeParseAsync(given);
  if (error) return { refusal: `The arguments are not valid:\n${prettifyError(error)}` };
  const args = asStored(data) as Arguments;
  if (!(await takesAsTheyAre(tool, args))) throw new TypeError("Its `parameters` must accept their own output.");

  const audience = await ruleOf(turn, tool, args);
  return audience ? { args, description: tool.description, audience: placed(turn, audience) } : { args };
}

/** A deployment, or whatever an `approval` function reads, may have changed the rule since the call was planned. */
export async function objectionTo(
  turn: AgentTurn,
  { tool: name, args, again }: Plan & { args: Arguments },
  consent: Consent | undefined,
): Promise<Objection | undefined> {
  try {
    const tool = toolNamed(turn, name);
    // A tool that has gone or changed fails when it is run.
    if (!tool || !(await takesAsTheyAre(tool, args))) return undefined;
    const current = await ruleOf(turn, tool, args);
    if (!current || (consent && meets(turn, consent, current))) return undefined;
    if ((again?.times ?? 0) >= AGENT_LIMITS.ruleChanges) return { refusal: "Its approval rule keeps changing." };
    return { audience: placed(turn, current), description: tool.description };
  } catch (err) {
    return refusalFor(turn, name, err);
  }
}

/** Undefined if the call needs no approval. */
async function ruleOf({ requester }: AgentTurn, tool: Tool, args: Arguments): Promise<Audience | undefined> {
  const approval =
    typeof tool.approval === "function" ? await tool.approval(structuredClone(args), { requester }) : tool.approval;
  checkApproval(tool.name, approval);
  if (approval === "never") return undefined;
  return approval === "always" ? {} : approval;
}

function refusalFor({ kernel, runId }: AgentTurn, tool: string, err: unknown) {
  if (err instanceof NobodyHereError) return { refusal: err.message };
  kernel.log.error({ err, run: runId, tool }, "tool failed");
  return { refusal: `The call could not be checked. Reference: ${runId}` };
}
