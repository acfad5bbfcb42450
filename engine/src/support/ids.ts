import { hash, randomUUID } from "node:crypto";

let latest = { time: Number.NaN, prefix: "", count: 0 };

/** Sorts by time, which keeps indexes compact, and ends in 122 random bits, which makes it unguessable. */
export function newId(now: number): string {
  if (now !== latest.time) latest = { time: now, prefix: firstIdAt(now), count: 0 };
  return latest.prefix + (latest.count++).toString(16).padStart(4, "0") + randomUUID().replaceAll("-", "");
}

/** Sorts after every id made before `time`. */
export const firstIdAt = (time: number): string => Math.max(0, time).toString(16).padStart(12, "0");

/** When `newId` made this id. */
export const timeOfId = (id: string): number => Number.parseInt(id.slice(0, 12), 16);

/** The same parts always give the same id, so that a second insert meets the first. */
export const idFrom = (...parts: string[]): string => firstIdAt(0) + hash("sha256", JSON.stringify(parts)).slice(0, 36);

export const REFERENCE_LENGTH = 10;

/** The random end of a run's id, which is short enough to read out. The operator's commands take it for the id. */
export const referenceOf = (runId: string): string => runId.slice(-REFERENCE_LENGTH);

/**
 * Sixteen characters that stand for a JSON value. Digests are stored, so a change here needs a migration.
 *
 * @example
 * const key = digestOf([conversationId, activityId]);
 */
export const digestOf = (value: unknown): string => hash("sha256", JSON.stringify(value), "base64url").slice(0, 16);
