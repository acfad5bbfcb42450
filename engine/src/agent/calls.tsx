// A call to one of the bot's tools: it is checked, approved if its rule says so, run, and reported.

import { isDeepStrictEqual } from "node:util";
import { prettifyError } from "zod";
import { asStored, describeAnswer, millisecondsOf, phrase, referenceOf } from "../bot/internals.ts";
import { Header, Input, Text } from "../cards/components.ts";
import { StepFailedError, StepInterruptedError } from "../flows/errors.ts";
import { because, english, explained, type Words } from "../languages/index.ts";
import type { PersonRef } from "../people/person.ts";
import { clip, type Json, within } from "../platform.ts";
import type { Vote } from "../store/documents.ts";
import { AGENT_LIMITS, type AgentTurn, REPEATABLE, referenceTo, wordsOf } from "./context.ts";
import { citable } from "./markdown.ts";
import { updateNotices } from "./queue.tsx";
import {
  ask,
  type Consent,
  Decision,
  Details,
  meetsRule,
  NobodyHereError,
  OnBehalfOf,
  RULE_CHANGED,
  resolveAudience,
} from "./requests.tsx";
import type { RoundNews } from "./round.ts";
import { type Audience, checkApproval, type Source, type Tool } from "./tool.ts";
import { findTool, ToolUnavailableError } from "./toolbox.ts";
import { type Call, parseJson, shortened } from "./transcript.ts";

type Arguments = Record<string, Json>;

/** What is to become of a call. `args` are what the card shows and what runs; with a `refusal`, nothing does. */
type Plan = {
  id: string;
  label: string;
  tool: string;
  description?: string;
  audience?: Audience;
  /** Set once a changed rule has sent the call back. It is still one call, so it keeps its first key. */
  again?: { times: number; idempotencyKey: string };
} & ({ args: Arguments } | { refusal: string });

/** Why a call that was about to run may not: it needs this approval first, or cannot have one. */
type Objection = { audience: Audience; description: string } | { refusal: string };

/** Whether the tool would take these very arguments, changing nothing. */
async function acceptsUnchanged({ parameters }: Tool, args: Arguments): Promise<boolean> {
  const { data } = await parameters.safeParseAsync(args);
  return data !== undefined && isDeepStrictEqual(asStored(data), args);
}

export async function planCalls(turn: AgentTurn, round: number, calls: Call[]): Promise<Plan[]> {
  if (calls.length === 0) return [];
  const plan = async (call: Call, index: number): Promise<Plan> => {
    const about = { id: call.id, tool: call.name, label: `${call.name} ${round + 1}.${index + 1}` };
    if (index >= AGENT_LIMITS.calls) return { ...about, refusal: `At most ${AGENT_LIMITS.calls} calls run at once.` };
    try {
      return { ...about, ...(await checkCall(turn, call)) };
    } catch (err) {
      return { ...about, ...refusalFor(turn, call.name, err) };
    }
  };
  return (await turn.step(`plan ${round}`, () => Promise.all(calls.map(plan)), REPEATABLE)) as Plan[];
}

async function checkCall(turn: AgentTurn, call: Call) {
  const tool = await findTool(turn, call.name);
  if (!tool) return { refusal: "There is no tool of that name." };
  if (call.arguments.length > AGENT_LIMITS.arguments)
    return { refusal: `The arguments are longer than ${AGENT_LIMITS.arguments} characters.` };
  const given = parseJson(call.arguments.trim() || "{}");
  if (given === undefined) return { refusal: "The arguments are not valid JSON." };
  const { data, error } = await tool.parameters.safeParseAsync(given);
  if (error) return { refusal: `The arguments are not valid:\n${prettifyError(error)}` };
  const args = asStored(data) as Arguments;
  if (!(await acceptsUnchanged(tool, args))) throw new TypeError("Its `parameters` must accept their own output.");

  const audience = await ruleOf(turn, tool, args);
  return audience ? { args, description: tool.description, audience: resolveAudience(turn, audience) } : { args };
}

/** A deployment, or whatever an `approval` function reads, may have changed the rule since the call was planned. */
async function objectionTo(
  turn: AgentTurn,
  { tool: name, args, again }: Plan & { args: Arguments },
  tool: Tool | undefined,
  consent: Consent | undefined,
): Promise<Objection | undefined> {
  try {
    // A tool that has gone or changed fails when it is run.
    if (!tool || !(await acceptsUnchanged(tool, args))) return undefined;
    const current = await ruleOf(turn, tool, args);
    if (!current || (consent && meetsRule(turn, consent, current))) return undefined;
    if ((again?.times ?? 0) >= AGENT_LIMITS.ruleChanges)
      return { refusal: because("Its approval rule keeps changing.") };
    return { audience: resolveAudience(turn, current), description: tool.description };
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

function refusalFor(turn: AgentTurn, tool: string, err: unknown) {
  if (err instanceof NobodyHereError) return { refusal: err.message };
  turn.engine.log.error({ err, run: turn.runId, tool }, "tool failed");
  const reference = referenceOf(turn.runId);
  const isDown = err instanceof ToolUnavailableError;
  return {
    refusal: because(
      isDown
        ? "Its server is out of order. Reference: {reference}"
        : "The call could not be checked. Reference: {reference}",
      { reference },
    ),
  };
}

type Output = { content: string; sources?: Source[] };
type Attempted = Output | { objection: Objection; idempotencyKey: string };
/** `ending` is for people, in case the agent does not live to tell them. */
type CallResult = Output & { id: string; votes: Vote[]; ending: string };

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
  const t = wordsOf(turn);
  const label = again ? `${plan.label}, rule ${again.times + 1}` : plan.label;
  if ("refusal" in plan)
    return {
      id,
      votes: [],
      content: shortened(`Not run. ${plan.refusal}`),
      ending: t("{tool} did not run.", { tool: plan.tool }),
    };
  const call = `${plan.tool} ${clip(JSON.stringify(plan.args), 120)}`;

  const about = { tool: plan.tool, args: plan.args };
  const answer =
    audience &&
    (await ask(turn, { name: `approve ${label}`, card: approvalCard(plan, turn.requester), about }, audience));
  const votes = answer?.status === "answered" ? answer.votes : [];
  if (answer && !(answer.status === "answered" && answer.value === "yes")) {
    const content = `Not run: it was not approved. ${describeAnswer(answer)} Do not ask again unless the user wants it.`;
    return { id, votes, content, ending: t("{tool} was not approved, and did not run.", { tool: call }) };
  }

  // The rule is checked inside the tool's step, so that no wait or restart can come between the two.
  const work = async (step: { idempotencyKey: string }): Promise<Attempted> => {
    const { idempotencyKey } = again ?? step;
    if (answer) await updateNotices(turn.engine);
    let tool: Tool | undefined;
    try {
      tool = await findTool(turn, plan.tool, { isFresh: true });
    } catch (err) {
      return { objection: refusalFor(turn, plan.tool, err), idempotencyKey };
    }
    const objection = await objectionTo(turn, plan, tool, audience && { votes, audience });
    if (objection) return { objection, idempotencyKey };
    const run = () => runTool(turn, plan, tool, { votes, idempotencyKey });
    return isQuiet ? run() : turn.reply.preview.during(run, t("Running {tool}…", { tool: plan.tool }));
  };
  try {
    const idempotent = turn.options.tools?.find(({ name }) => name === plan.tool)?.idempotent;
    const done = (await turn.step(label, work, { idempotent })) as Attempted;
    if (!("objection" in done))
      return { id, votes, ...done, ending: answer ? ranWith(t, call, done.content) : t("{tool} ran.", { tool: call }) };
    const { objection, idempotencyKey } = done;
    if ("audience" in objection)
      return { replanned: { ...plan, ...objection, again: { times: (again?.times ?? 0) + 1, idempotencyKey } } };
    if (answer)
      await turn.thread.post(
        t("{tool} was approved, but did not run. {reason}", {
          tool: plan.tool,
          reason: explained(t, objection.refusal),
        }),
      );
    return { id, votes, content: `Not run. ${objection.refusal}`, ending: t("{tool} did not run.", { tool: call }) };
  } catch (error) {
    const ending = t("{tool} began but did not finish, so it may or may not have taken effect.", { tool: call });
    if (error instanceof StepInterruptedError)
      return { id, votes, content: `The bot was interrupted, ${UNKNOWN}`, ending };
    if (!(error instanceof StepFailedError)) throw error;
    // Whoever approved it must hear of this, whatever the agent goes on to say.
    if (answer)
      await turn.thread.post(
        t("{tool} was approved, but did not finish. {reference}", { tool: plan.tool, reference: referenceTo(turn) }),
      );
    return { id, votes, content: `The tool failed (${referenceTo(turn, english)}), ${UNKNOWN}`, ending };
  }
}

export const ranWith = (t: Words, call: string, result: string): string =>
  t("{tool} ran, and returned: “{result}”", { tool: call, result: clip(result.replace(/\s+/g, " "), 200) });

async function runTool(
  turn: AgentTurn,
  { tool: name, args }: { tool: string; args: Arguments },
  tool: Tool | undefined,
  given: { votes: Vote[]; idempotencyKey: string },
): Promise<Output> {
  const { thread, requester, engine, runId } = turn;
  const sources: Source[] = [];
  const timeUp = new AbortController();
  try {
    if (!tool || !(await acceptsUnchanged(tool, args))) throw new Error("The tool has changed since it was called.");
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
    engine.log.error({ err, run: runId, tool: name }, "tool failed");
    throw err;
  }
}

/** Numbers the sources in the order of the calls, and adds what the approvers wrote. */
export function reportOn(results: CallResult[], earlier: RoundNews): RoundNews {
  const sources = [...earlier.sources];
  const speakers: PersonRef[] = results.flatMap(({ votes }) => votes.map(({ by }) => by));
  const reported = results.map(({ id, content, votes, sources: offered = [] }) => {
    const lines = [
      content,
      ...votes.flatMap(({ by, fields }) => (fields.comment ? `${by.name} commented: ${fields.comment}` : [])),
      ...offered.map((source) => `Cite as [${sources.push(source)}]: ${source.title}`),
    ];
    return { id, content: lines.join("\n") };
  });
  const endings = [...earlier.endings, ...results.map(({ ending }) => ending)];
  return { results: reported, speakers, sources, endings };
}

type Shown = { tool: string; description?: string; args: unknown; again?: unknown };

const approvalCard = (call: Shown, requester: PersonRef) => [
  <Header {...phrase("Allow {tool}?", { tool: call.tool })} />,
  Boolean(call.again) && <Text color="attention" {...RULE_CHANGED} />,
  <Text>{call.description}</Text>,
  <Details of={call.args} />,
  <OnBehalfOf requester={requester} />,
  <Input name="comment" label={english("Comment")} placeholder={english("Optional")} multiline />,
  <Decision />,
];
