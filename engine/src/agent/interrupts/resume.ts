import type { ResumeEntry } from "@ag-ui/core";
import type { Pause } from "../outcome.ts";
import type { Consent } from "../question.ts";
import { parseJson } from "../transcript.ts";
import { isLangGraph, readingOf } from "./reading.ts";
import { isRecord } from "./schema.ts";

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
