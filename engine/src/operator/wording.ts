// How stored things read in a terminal.

import ms from "ms";
import type { Conversation } from "../people/person.ts";
import { clip } from "../support/text.ts";

/** What could move the cursor, begin an escape sequence or a line, or turn the text around. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
const SHORT_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** One line that a terminal shows as it is. The escapes are JSON's, so a line of JSON keeps its meaning. */
export const printable = (text: string): string =>
  text.replace(UNPRINTABLE, (one) => SHORT_ESCAPES[one] ?? `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);

export const asText = (lines: string[]): string => lines.map((line) => `${printable(line).trimEnd()}\n`).join("");

/** In UTC, as the log and the audit trail are. */
export const clockOf = (time: number): string => new Date(time).toISOString().replace(/T(.{8}).*/, " $1");

export const spanOf = (milliseconds: number): string => ms(Math.max(milliseconds, 1000), { long: true });

export const counted = (count: number, one: string, many = `${one}s`): string => `${count} ${count === 1 ? one : many}`;

/** Shows a stored value, which may be long. */
export type Excerpt = (value: unknown) => string;

export const inFull: Excerpt = (value) => JSON.stringify(value) ?? "nothing";
export const inShort: Excerpt = (value) => clip(inFull(value), 160);

type Named = Partial<Record<"name" | "email" | "id" | "aadObjectId" | "group", string>> & { managerOf?: unknown };

/** A person, a group or someone's manager. The audit trail may have lost any part of one to an erasure. */
export function nameOf(who: unknown): string {
  if (typeof who === "string") return who;
  const { name, email, id, aadObjectId, group, managerOf } = (who ?? {}) as Named;
  if (managerOf) return `the manager of ${nameOf(managerOf)}`;
  if (group) return `a member of ${name || group}`;
  return name || email || id || aadObjectId || "someone";
}

/** With the id that other commands take, since a name may be anyone's. */
export function nameAndIdOf(who: Named): string {
  const [name, id] = [nameOf(who), who.group ?? who.id ?? who.aadObjectId ?? who.email];
  return id && !name.endsWith(id) ? `${name} (${id})` : name;
}

export function placeOf(where: Conversation): string {
  if (where.isNowhere) return "no conversation";
  const person = where.member ?? where.with;
  if (person) return `the chat with ${nameOf(person)}`;
  const kind = { personal: "personal chat", groupChat: "group chat", channel: "channel" }[where.type];
  return `the ${kind} ${where.name ? `“${where.name}”` : where.id}`;
}
