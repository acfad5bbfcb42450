// Each framework's interrupts: one reader for each shape, and the resume that answers them.
import type { ResumeEntry } from "@ag-ui/core";
import { type Form, formOf, type Schema } from "./form.tsx";
import type { Consent } from "./requests.tsx";
import { isRecord, type Pause, parseJson } from "./transcript.ts";

/** What an interrupt means: what its card shows, and a form that gives the payload for each ending. */
type Reading = {
  /** The tool, or tools, that an approval lets run. */
  tool?: string;
  message?: string;
  /** Shown exactly, as JSON. */
  details: unknown[];
  form: Form;
};

/** Returns undefined for an interrupt of another shape. It uses nothing but the interrupt, as every replay calls it. */
type Reader = (pause: Pause) => Reading | undefined;

/** Throws if the interrupt's schema is malformed. */
export function readingOf(pause: Pause): Reading {
  const readers: Reader[] = [langChainReview, langGraph, mastra];
  for (const reader of readers) {
    const reading = reader(pause);
    if (reading) return reading;
  }
  return standard(pause);
}

type NamedCall = { name: string; args: unknown };

/** By the protocol alone. `extra` is shown beside the call; with no call, the metadata is all that there is to show. */
function standard(pause: Pause, call = callOf(pause), extra: unknown = !call && pause.interrupt.metadata): Reading {
  const { message, responseSchema, reason } = pause.interrupt;
  const schema = responseSchema ?? (reason === "input_required" ? { type: "string" } : undefined);
  const form = schema ? formOf(schema, isRecord(call?.args) ? call.args : undefined) : confirmation();
  return { tool: call?.name, message, details: [call?.args, extra].filter(isWorthShowing), form };
}

const callOf = ({ call }: Pause): NamedCall | undefined =>
  call && { name: call.name, args: parseJson(call.arguments) ?? call.arguments };

const isWorthShowing = (value: unknown) => (isRecord(value) ? Object.keys(value).length > 0 : Boolean(value));

const CONFIRMATION: Schema = {
  type: "object",
  properties: { approved: { type: "boolean" }, comment: { type: "string", title: "Comment", description: "Optional" } },
};

/** With no schema, an agent may test only whether the answer is truthy, and `{ approved: false }` is. */
function confirmation(): Form {
  const form = formOf(CONFIRMATION);
  return { ...form, payloadOf: (agrees, fields) => agrees && form.payloadOf(true, fields), unanswered: false };
}

const isLangGraph = ({ interrupt, isLegacy }: Pause): boolean =>
  Boolean(isLegacy) || isRecord(interrupt.metadata?.langgraph);

/** What the graph passed to `interrupt()`. */
function graphValueOf({ interrupt: { metadata }, isLegacy }: Pause): unknown {
  return isLegacy ? metadata : isRecord(metadata?.langgraph) ? metadata.langgraph.raw : undefined;
}

function langGraph(pause: Pause): Reading | undefined {
  if (!isLangGraph(pause)) return undefined;
  const value = graphValueOf(pause);
  const { message, responseSchema } = pause.interrupt;
  const isShownElsewhere = ([name, one]: [string, unknown]) =>
    name === "message" ? one === message : Boolean(responseSchema) && /^response_?schema$/i.test(name);
  const rest = isRecord(value)
    ? Object.fromEntries(Object.entries(value).filter((entry) => !isShownElsewhere(entry)))
    : value !== message && value;
  return standard(pause, callOf(pause), rest);
}

/** `HumanInTheLoopMiddleware` asks about one call, or about a list of them in Python's spelling or JavaScript's. */
function langChainReview(pause: Pause): Reading | undefined {
  const value = graphValueOf(pause);
  if (!isRecord(value)) return undefined;
  const isSingle = value.type === "tool_approval";
  const actions = isSingle ? [value] : (value.action_requests ?? value.actionRequests);
  if (!Array.isArray(actions) || actions.length === 0) return undefined;
  if (!actions.every((action) => isRecord(action) && typeof action.name === "string")) return undefined;

  const forAll = (decision: object) => (isSingle ? decision : { decisions: actions.map(() => decision) });
  return {
    tool: [...new Set(actions.map(({ name }) => name))].join(", "),
    details: actions.map(({ type: _, tool_call_id: __, ...action }) => action),
    form: {
      ...confirmation(),
      problemWith: () => undefined,
      payloadOf: (agrees, { comment }) => forAll(agrees ? { type: "approve" } : { type: "reject", message: comment }),
      unanswered: forAll({ type: "reject", message: "Nobody approved this call." }),
    },
  };
}

/** Mastra sends the call itself only after it is approved. */
function mastra(pause: Pause): Reading | undefined {
  const about = pause.interrupt.metadata?.mastra;
  if (!isRecord(about) || typeof about.toolName !== "string") return undefined;
  return standard(pause, { name: about.toolName, args: about.args }, about.suspendPayload);
}

/** One interrupt's answer. With no payload, nobody gave one. A payload that agrees comes with its `consent`. */
export type Resumed = Pause & { payload?: unknown; consent?: Consent };

const GRAPH_ID = /^[0-9a-f]{32}$/;

/** LangGraph's older `on_interrupt` events: any value, often as JSON text. Only the raw event may have an id. */
export function legacyPauses(events: Array<{ value?: unknown; rawEvent?: unknown }>): Pause[] {
  const sent = events.map(({ value, rawEvent }) => ({
    value: (typeof value === "string" && parseJson(value)) || value,
    id: isRecord(rawEvent) && GRAPH_ID.test(String(rawEvent.id)) ? String(rawEvent.id) : undefined,
  }));
  if (sent.length < 2 || sent.every(({ id }) => id)) {
    return [...new Map(sent.map(({ id, value }) => [id, value]))].map(([id, value]) => legacyPause(value, id));
  }
  // With no ids, one answer goes to them all, so one card must show them all.
  return [legacyPause({ questions: sent.map(({ value }) => value) })];
}

function legacyPause(value: unknown, id = "on_interrupt"): Pause {
  const { message, responseSchema, response_schema, ...details } = isRecord(value) ? value : { message: value };
  const isText = typeof message === "string";
  return {
    isLegacy: true,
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
  const hasExpired = Date.parse(expiresAt ?? "") <= now;
  const given = hasExpired || answer.payload === undefined ? refusalOf(answer) : answer.payload;
  // LangGraph hands `cancelled` to the graph as an object, which reads as consent.
  if (isLangGraph(answer)) return { interruptId, status: "resolved", payload: given ?? false };
  if (hasExpired || given === undefined) return { interruptId, status: "cancelled" };
  return { interruptId, status: "resolved", payload: given };
}

function refusalOf(pause: Pause): unknown {
  try {
    return readingOf(pause).form.unanswered;
  } catch {
    // This was logged when the interrupt could not be asked.
    return undefined;
  }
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
