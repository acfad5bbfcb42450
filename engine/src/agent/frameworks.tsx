// What each framework's interrupts mean, as hooks of the kind that a team writes, and the resume that answers them.

import type { Interrupt, ResumeEntry } from "@ag-ui/core";
import { phrase } from "../bot/internals.ts";
import { Header, Text } from "../cards/components.ts";
import type { Content } from "../cards/tree.ts";
import { english } from "../languages/index.ts";
import type { PersonRef } from "../people/person.ts";
import type { Vote } from "../store/documents.ts";
import { type Form, formOf, type Schema } from "./form.tsx";
import { type Consent, Decision, Details, OnBehalfOf } from "./requests.tsx";
import { isRecord, type Pause, parseJson } from "./transcript.ts";

/**
 * A remote agent's AG-UI interrupt, with what the bot knows about it.
 *
 * @example
 * const isAboutSql = ({ call }: AgentInterrupt) => call?.name === "run_sql";
 */
export type AgentInterrupt = Interrupt & {
  /** The agent's own call that it is about, if it names one. */
  readonly call?: NamedCall;
  /** Only from LangGraph: what the graph passed to `interrupt()`. */
  readonly value?: unknown;
  /** The person whose message led to it. */
  readonly requester: PersonRef;
};

/**
 * How to ask about an interrupt, and what to tell the agent.
 *
 * @example
 * const prompt: InterruptPrompt = {
 *   card: [<Text>Which region?</Text>, <Button value="eu">Europe</Button>, <Button value="us">America</Button>],
 *   resume: ({ value }) => ({ region: value }),
 *   refusal: { region: null },
 * };
 */
export type InterruptPrompt = {
  /** As for `awaitChoice`. Mark a button that refuses with `rejects`. */
  card: Content;
  /** As for `awaitChoice`: the facts on the card. Without them, a card that is reworded is asked again. */
  about?: unknown;
  /** The value that the agent resumes with, given the deciding vote. Undefined sends the `refusal`. */
  resume(vote: Vote): unknown;
  /** The value for a request that expires, is cancelled or cannot be asked. The framework's own refusal by default. */
  refusal?: unknown;
  /** Why a value from `resume` will not do. The card is then asked again, with this text above it. */
  problemWith?(value: unknown): string | undefined;
};

/** Returns undefined for an interrupt that it does not know. It uses nothing else, as every replay calls it. */
export type OnInterrupt = (interrupt: AgentInterrupt) => InterruptPrompt | undefined;

type NamedCall = { name: string; args: unknown };

export function interruptOf(pause: Pause, requester: PersonRef): AgentInterrupt {
  const { interrupt, call } = pause;
  return structuredClone({
    ...interrupt,
    requester,
    call: call ? { name: call.name, args: parseJson(call.arguments) ?? call.arguments } : mastraCallOf(interrupt),
    ...(isLangGraph(pause) && { value: graphValueOf(pause) }),
  });
}

/** For an interrupt that the team's own hook leaves alone. Throws if its schema is malformed. */
export function defaultPrompt(interrupt: AgentInterrupt): InterruptPrompt {
  const prompt = langChainReview(interrupt) ?? langGraph(interrupt) ?? mastra(interrupt) ?? standard(interrupt);
  const { requester: _, ...about } = interrupt;
  return { ...prompt, about };
}

/** By the protocol alone. `extra` is shown beside the call; with no call, the metadata is all that there is to show. */
function standard(interrupt: AgentInterrupt, extra: unknown = !interrupt.call && interrupt.metadata): InterruptPrompt {
  const { message, responseSchema, reason, call, requester } = interrupt;
  const schema = responseSchema ?? (reason === "input_required" ? { type: "string" } : undefined);
  const form = schema ? formOf(schema, isRecord(call?.args) ? call.args : undefined) : confirmation();
  return promptOf(form, { tool: call?.name, message, details: [call?.args, extra].filter(isWorthShowing), requester });
}

/** `tool` is what an approval lets run. The `details` are shown exactly, as JSON. */
type Shown = { tool?: string; message?: string; details: unknown[]; requester: PersonRef };

const promptOf = (form: Form, { tool, message, details, requester }: Shown): InterruptPrompt => ({
  card: [
    <Header {...(tool ? phrase("Allow {tool}?", { tool }) : phrase("The agent has a question"))} />,
    <Text>{message}</Text>,
    details.map((one) => <Details of={one} />),
    <OnBehalfOf requester={requester} />,
    form.controls,
    form.hasDecision ? <Decision /> : <Decision yes={english("Submit")} no={english("Decline")} />,
  ],
  resume: ({ value, fields }) => form.payloadOf(value === "yes", fields),
  refusal: form.unanswered,
  problemWith: form.problemWith,
});

const isWorthShowing = (value: unknown) => (isRecord(value) ? Object.keys(value).length > 0 : Boolean(value));

const CONFIRMATION: Schema = {
  type: "object",
  properties: {
    approved: { type: "boolean" },
    comment: { type: "string", title: english("Comment"), description: english("Optional") },
  },
};

/** With no schema, an agent may test only whether the answer is truthy, and `{ approved: false }` is. */
function confirmation(): Form {
  const form = formOf(CONFIRMATION);
  return { ...form, payloadOf: (agrees, fields) => agrees && form.payloadOf(true, fields), unanswered: false };
}

const isLangGraph = ({ interrupt, isLegacy }: Pause): boolean =>
  Boolean(isLegacy) || isRecord(interrupt.metadata?.langgraph);

/** What the graph passed to `interrupt()`. A legacy interrupt that an earlier release stored has it as its metadata. */
function graphValueOf({ interrupt: { metadata }, isLegacy, value }: Pause): unknown {
  return isLegacy ? (value ?? metadata) : isRecord(metadata?.langgraph) ? metadata.langgraph.raw : undefined;
}

const langGraph: OnInterrupt = (interrupt) => {
  if (!("value" in interrupt)) return undefined;
  const { value, message, responseSchema } = interrupt;
  const isShownElsewhere = ([name, one]: [string, unknown]) =>
    name === "message" ? one === message : Boolean(responseSchema) && /^response_?schema$/i.test(name);
  const rest = isRecord(value)
    ? Object.fromEntries(Object.entries(value).filter((entry) => !isShownElsewhere(entry)))
    : value !== message && value;
  return standard(interrupt, rest);
};

/** `HumanInTheLoopMiddleware` asks about one call, or about a list of them in Python's spelling or JavaScript's. */
const langChainReview: OnInterrupt = ({ value, requester }) => {
  if (!isRecord(value)) return undefined;
  const isSingle = value.type === "tool_approval";
  const actions = isSingle ? [value] : (value.action_requests ?? value.actionRequests);
  if (!Array.isArray(actions) || actions.length === 0) return undefined;
  if (!actions.every((action) => isRecord(action) && typeof action.name === "string")) return undefined;

  const forAll = (decision: object) => (isSingle ? decision : { decisions: actions.map(() => decision) });
  const form: Form = {
    ...confirmation(),
    problemWith: () => undefined,
    payloadOf: (agrees, { comment }) => forAll(agrees ? { type: "approve" } : { type: "reject", message: comment }),
    unanswered: forAll({ type: "reject", message: "Nobody approved this call." }),
  };
  const tool = [...new Set(actions.map(({ name }) => name))].join(", ");
  const details = actions.map(({ type: _, tool_call_id: __, ...action }) => action);
  return promptOf(form, { tool, details, requester });
};

/** Mastra sends the call itself only after it is approved. */
function mastraCallOf({ metadata }: Interrupt): NamedCall | undefined {
  const about = metadata?.mastra;
  return isRecord(about) && typeof about.toolName === "string" ? { name: about.toolName, args: about.args } : undefined;
}

const mastra: OnInterrupt = (interrupt) => {
  const call = mastraCallOf(interrupt);
  return call && standard({ ...interrupt, call }, interrupt.metadata?.mastra.suspendPayload ?? false);
};

/**
 * One interrupt's answer. With no `payload`, nobody gave one, and the `refusal` goes in its place. A payload that
 * agrees comes with its `consent`.
 */
export type Resumed = Pause & { payload?: unknown; refusal?: unknown; consent?: Consent };

const GRAPH_ID = /^[0-9a-f]{32}$/;

/**
 * LangGraph's older `on_interrupt` events: any value, often as JSON text. Only the raw event may have an id. Undefined
 * for several with no ids, since LangGraph takes no answer then.
 */
export function legacyPauses(events: Array<{ value?: unknown; rawEvent?: unknown }>): Pause[] | undefined {
  const sent = events.map(({ value, rawEvent }) => ({
    value: (typeof value === "string" && parseJson(value)) || value,
    id: isRecord(rawEvent) && GRAPH_ID.test(String(rawEvent.id)) ? String(rawEvent.id) : undefined,
  }));
  if (sent.length > 1 && !sent.every(({ id }) => id)) return undefined;
  return [...new Map(sent.map(({ id, value }) => [id, value]))].map(([id, value]) => legacyPause(value, id));
}

function legacyPause(value: unknown, id = "on_interrupt"): Pause {
  const { message, responseSchema, response_schema, ...details } = isRecord(value) ? value : { message: value };
  const isText = typeof message === "string";
  return {
    isLegacy: true,
    value,
    interrupt: {
      id,
      reason: "confirmation",
      message: isText ? message : undefined,
      responseSchema: [responseSchema, response_schema].find(isRecord),
      metadata: isText ? details : { ...details, message },
    },
  };
}

/** One may expire while another is still open, and the protocol then takes it only as cancelled. */
export function entryOf(answer: Resumed, now: number): ResumeEntry {
  const { id: interruptId, expiresAt } = answer.interrupt;
  // A request ends on a whole second before its interrupt does, which is too close to count on.
  const hasExpired = Date.parse(expiresAt ?? "") <= now + (answer.payload === undefined ? 1000 : 0);
  const given = hasExpired || answer.payload === undefined ? answer.refusal : answer.payload;
  // LangGraph hands `cancelled` to the graph as an object, which reads as consent.
  if (isLangGraph(answer)) return { interruptId, status: "resolved", payload: given ?? false };
  if (hasExpired || given === undefined) return { interruptId, status: "cancelled" };
  return { interruptId, status: "resolved", payload: given };
}

/** The part of a run's input that answers all open interrupts. */
export function resumeInput(answers: Resumed[], now: number) {
  const entries = answers.map((answer) => entryOf(answer, now));
  const command = (resume: unknown) => ({ forwardedProps: { command: { resume } } });
  // LangGraph wraps several entries in one object and gives that to every interrupt. Its own map reaches each alone.
  if (answers.length > 1 && answers.every(isLangGraph))
    return command(Object.fromEntries(entries.map(({ interruptId, payload }) => [interruptId, payload])));
  return answers[0]?.isLegacy ? command(entries[0]?.payload) : { resume: entries };
}
