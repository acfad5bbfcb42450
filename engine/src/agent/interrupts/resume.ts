import type { ResumeEntry } from "@ag-ui/core";
import type { Pause } from "../outcome.ts";
import { parseJson } from "../transcript.ts";

/** One interrupt's answer. With no payload, it is cancelled. */
export type Resumed = Pause & { payload?: unknown };

/** LangGraph's older `on_interrupt` event: any value, often as JSON text, and no id. */
export function legacyPause(sent: unknown): Pause {
  const value = (typeof sent === "string" && parseJson(sent)) || sent;
  const { message, responseSchema, ...details } = isRecord(value) ? value : { message: value };
  const isText = typeof message === "string";
  return {
    isLegacy: true,
    interrupt: {
      id: "on_interrupt",
      reason: "confirmation",
      message: isText ? message : undefined,
      responseSchema: isRecord(responseSchema) ? responseSchema : undefined,
      metadata: isText ? details : { ...details, message },
    },
  };
}

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** One may expire while another is still open, and the protocol then takes it only as cancelled. */
export function entryOf({ interrupt: { id: interruptId, expiresAt }, payload }: Resumed, now: number): ResumeEntry {
  const isCancelled = payload === undefined || Date.parse(expiresAt ?? "") <= now;
  return isCancelled ? { interruptId, status: "cancelled" } : { interruptId, status: "resolved", payload };
}

/** The part of a run's input that answers all open interrupts. */
export function resumeInput(answers: Resumed[], now: number) {
  const [first] = answers;
  if (!first?.isLegacy) return { resume: answers.map((answer) => entryOf(answer, now)) };
  return { forwardedProps: { command: { resume: first.payload ?? { approved: false, cancelled: true } } } };
}
