import { isDeepStrictEqual } from "node:util";
import { prettifyError } from "zod";
import { asStored, type Json } from "../../support/json.ts";
import { type AgentTurn, REPEATABLE } from "../context.ts";
import { AGENT_LIMITS } from "../limits.ts";
import type { Call } from "../outcome.ts";
import { NobodyHereError, placed } from "../question.ts";
import { type Audience, checkApproval, type Tool } from "../tool.ts";
import { parseJson } from "../transcript.ts";

export type Arguments = Record<string, Json>;

/** What is to become of a call. `args` are what the card shows and what runs; with a `refusal`, nothing does. */
export type Plan = { id: string; label: string; tool: string; description?: string; audience?: Audience } & (
  | { args: Arguments }
  | { refusal: string }
);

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
      if (err instanceof NobodyHereError) return { ...about, refusal: err.message };
      turn.kernel.log.error({ err, run: turn.runId, tool: call.name }, "tool failed");
      return { ...about, refusal: `The call could not be checked. Reference: ${turn.runId}` };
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

  const { requester } = turn;
  const approval =
    typeof tool.approval === "function" ? await tool.approval(structuredClone(args), { requester }) : tool.approval;
  checkApproval(tool.name, approval);
  if (approval === "never") return { args };
  return { args, description: tool.description, audience: placed(turn, approval === "always" ? {} : approval) };
}
