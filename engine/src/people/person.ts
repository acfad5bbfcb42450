import * as z from "zod";
import type { Json } from "../support/json.ts";

/**
 * Someone the bot has met. Only the ids identify them: a display name is neither unique nor fixed.
 *
 * @example
 * const greeting = ({ name }: Person) => `Hello, ${name}.`;
 */
export type Person = { readonly id: string; readonly name: string; readonly aadObjectId?: string };

/**
 * Names someone by Teams id (`29:…`) or Entra object id. Every `Person` is one.
 *
 * @example
 * const ben: PersonRef = { aadObjectId: "6f1d2c3b-0a4e-4b5c-8d7e-9f0a1b2c3d4e" };
 */
export type PersonRef =
  | { readonly id: string; readonly aadObjectId?: string; readonly name?: string }
  | { readonly id?: string; readonly aadObjectId: string; readonly name?: string };

/**
 * Names someone by their ids, or by an e-mail address that the bot looks up.
 *
 * @example
 * const approvers: Who[] = [requester, { email: "ben@example.com" }];
 */
export type Who = PersonRef | ByEmail;
type ByEmail = { readonly email: string; readonly name?: string };

/** Someone in a conversation, with their e-mail address and their user principal name, which often differ. */
export type Member = Person & { readonly addresses: readonly string[] };

export const isByEmail = (who: Who): who is ByEmail =>
  "email" in who && !(who as Partial<Person>).id && !(who as Partial<Person>).aadObjectId;

/**
 * Compares object ids where both have one, and Teams ids otherwise. Use it in place of `===` on names or ids.
 *
 * @example
 * const others = mentions.filter((mentioned) => !samePerson(mentioned, from));
 */
export function samePerson(one: PersonRef, other: PersonRef): boolean {
  if (one.aadObjectId && other.aadObjectId) return one.aadObjectId.toLowerCase() === other.aadObjectId.toLowerCase();
  return Boolean(one.id) && one.id === other.id;
}

const OBJECT_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12,13}$/i; // The Playground's have a digit too many.
const ID = /^(?:(\d+:)[^\s@]+|([a-z][\w.-]*\/).+|(user-id-)\d+)$/;

/** Who issued an id: Teams (`29:`), another channel (`webchat/`) or the Playground. Undefined for anything else. */
const kindOf = (id: unknown) => (typeof id === "string" ? ID.exec(id)?.slice(1).find(Boolean) : undefined);

export const isObjectId = (id: unknown): id is string => typeof id === "string" && OBJECT_ID.test(id);

/** Whether two people are known to differ. One person has ids of several kinds, so unlike ids prove nothing. */
export function isSomeoneElse(one: PersonRef, other: PersonRef): boolean {
  if (samePerson(one, other) || (one.id && one.id === other.id)) return false;
  if (isObjectId(one.aadObjectId) && isObjectId(other.aadObjectId)) return true;
  const kind = kindOf(one.id);
  return kind !== undefined && kind === kindOf(other.id);
}

/** Why these ids could not be compared with those of someone who clicks, if they could not. */
export function problemWithIds({ id, aadObjectId }: { id?: unknown; aadObjectId?: unknown }): string | undefined {
  if (aadObjectId && !isObjectId(aadObjectId)) return "`aadObjectId` must be an Entra object id, which is a GUID.";
  if (!id || kindOf(id)) return undefined;
  if (isObjectId(id)) return "`id` must be a Teams id (29:…). Give an Entra object id as `aadObjectId`.";
  return "`id` must be a Teams id (29:…). Give an e-mail address as `email`; a login identifies nobody.";
}

/** Only what identifies someone, for ids that the channel gave. */
export function identify(person: PersonRef): PersonRef {
  const { id, aadObjectId, name }: Partial<Person> = person ?? {};
  if (id) return { id, aadObjectId, name };
  if (aadObjectId) return { aadObjectId, name };
  throw new TypeError("Name a person by `id`, `aadObjectId` or `email`. A display name identifies nobody.");
}

export const EMAIL = /^[^\s@<>,;\p{C}]{1,200}@[^\s@<>,;\p{C}]{1,200}$/u;

/** The same for someone whom code names. Throws unless they can be compared with whoever answers, or looked up. */
export function checkWho<Named extends Who>(who: Named): Named extends PersonRef ? PersonRef : Who;
export function checkWho(who: Who): Who {
  if (typeof who === "object" && who !== null && isByEmail(who)) {
    const email = typeof who.email === "string" ? who.email.trim().toLowerCase() : "";
    if (!EMAIL.test(email)) throw new TypeError("`email` must be one e-mail address, such as ben@example.com.");
    return { email, name: who.name };
  }
  const problem = problemWithIds((who ?? {}) as PersonRef);
  if (problem) throw new TypeError(problem);
  return identify(who as PersonRef);
}

/** Someone as a person would type them: an e-mail address, an object id or a Teams id. */
export function parseWho(typed: string): Who {
  const text = typed.trim();
  return checkWho<Who>(isObjectId(text) ? { aadObjectId: text } : kindOf(text) ? { id: text } : { email: text });
}

/**
 * A personal chat, a group chat, a channel or one thread of a channel.
 *
 * @example
 * const isPrivate = ({ type }: Conversation) => type === "personal";
 */
export type Conversation = {
  readonly id: string;
  readonly type: "personal" | "groupChat" | "channel";
  /** The product that carries it, such as `msteams` or `directline`. */
  readonly channel: string;
  readonly tenantId: string;
  /** A channel's or group's name, when Teams gives it. */
  readonly name?: string;
  /** In a personal chat, the person. */
  readonly with?: Person;
  readonly teamId?: string;
  /** Of whoever wrote or clicked, such as "de-CH". A run keeps the one that it was started with. */
  readonly locale?: string;
  /** Theirs too, such as "Europe/Zurich". */
  readonly timeZone?: string;
  /** Set where Teams identities appear in another product. */
  readonly surface?: "copilot";
  /** The client takes replies only in the answer to its own request (`expectReplies`). */
  readonly repliesInline?: true;
  /** Set when the bot may never have heard from it. */
  readonly isAssumed?: true;
  /** Set for a run that a caller started with no conversation. It has a tenant and a route, and takes no messages. */
  readonly isNowhere?: true;
  /** Set when this stands for someone's personal chat, which the adapter opens on first use. */
  readonly member?: PersonRef;
  /** What the adapter needs to reach it. Nothing else reads this. */
  readonly route: Json;
};

/**
 * For a `Person` in a flow's input or in state.
 *
 * @example
 * const input = z.object({ approvers: z.array(person) });
 */
export const person: z.ZodType<Person, Person> = z.object({
  id: z.string().min(1),
  name: z.string(),
  aadObjectId: z.string().optional(),
});

/** An id that comes from outside. Ids become keys in the database and parts of URLs. */
export const externalId = z
  .string()
  .min(1)
  .max(512)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u);

const name = z.string().max(200).optional();
const email = z.string().trim().toLowerCase().regex(EMAIL, "Give one e-mail address, such as ben@example.com.");

/**
 * For someone whom another program names: an e-mail address, `{ email }`, `{ aadObjectId }` or `{ id }`.
 *
 * @example
 * const input = z.object({ approvers: z.array(who).min(1) });
 */
export const who: z.ZodType<Who, Who | string> = z
  .union(
    [
      email,
      z.object({ id: externalId, aadObjectId: externalId.optional(), name }),
      z.object({ aadObjectId: externalId, name }),
      z.object({ email, name }),
    ],
    "Name a person by e-mail address, or as { email }, { aadObjectId } or { id }.",
  )
  .transform((given) => (typeof given === "string" ? { email: given } : given))
  .superRefine((given, context) => {
    const problem = "email" in given ? undefined : problemWithIds(given);
    if (problem) context.addIssue(problem);
  });
