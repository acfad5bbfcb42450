import * as z from "zod";
import type { Json } from "../support/json.ts";

/** Someone the bot has met. Only the ids identify them: a display name is neither unique nor fixed. */
export type Person = { readonly id: string; readonly name: string; readonly aadObjectId?: string };

/** Names someone by Teams id (`29:…`) or Entra object id. Every `Person` is one. */
export type PersonRef =
  | { readonly id: string; readonly aadObjectId?: string; readonly name?: string }
  | { readonly id?: string; readonly aadObjectId: string; readonly name?: string };

export function samePerson(one: PersonRef, other: PersonRef): boolean {
  if (one.aadObjectId && other.aadObjectId) return one.aadObjectId.toLowerCase() === other.aadObjectId.toLowerCase();
  return Boolean(one.id) && one.id === other.id;
}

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
  /** Set where Teams identities appear in another product. */
  readonly surface?: "copilot";
  /** The client takes replies only in the answer to its own request (`expectReplies`). */
  readonly repliesInline?: true;
  /** Set when the bot may never have heard from it. */
  readonly isAssumed?: true;
  /** Set when this stands for someone's personal chat, which the adapter opens on first use. */
  readonly member?: PersonRef;
  /** What the adapter needs to reach it. Nothing else reads this. */
  readonly route: Json;
};

/** For a `Person` in a flow's input or in state. */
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
