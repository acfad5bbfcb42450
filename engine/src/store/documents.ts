// The shapes kept in JSON columns. Stored data outlives the code: change one only together with a migration.

import type { Controls } from "../cards/buttons.ts";
import type { FieldValue } from "../cards/fields.ts";
import type { Phrase } from "../cards/phrases.ts";
import type { CardNode } from "../cards/tree.ts";
import type { Conversation, Person, PersonRef, Who } from "../people/person.ts";
import type { Json } from "../support/json.ts";

export type Fields = Readonly<Record<string, FieldValue>>;

export type Launch = {
  input?: Json;
  conversation: Conversation;
  requester?: PersonRef;
  /** Set where that is not the requester. */
  startedBy?: PersonRef;
  /** The program behind it. The run that the program itself started also keeps what its request said. */
  caller?: { name: string; label: string; key?: string; callback?: string; requesterEmail?: string };
};

/** `isRestored` marks a run that is held because its database was restored. */
export type RunOutcome = { result?: Json; error?: string; step?: string; isRestored?: true };

/** Who may answer, and how many of them must agree. */
export type Rule = {
  approvers: "anyone" | "anyone-but-requester" | readonly Approver[];
  needed: number;
  excludeRequester?: true;
  askIn?: "each";
  /** In the order in which they fall due. */
  escalate?: readonly { afterMs: number; add: readonly Approver[] }[];
  handOn?: true;
};

/**
 * A person, any member of a group, or someone's manager.
 *
 * @example
 * const approvers: Approver[] = [{ managerOf: requester }, { email: "ben@example.com" }, { group: id, name: "On call" }];
 */
export type Approver = Who | Group | { readonly managerOf: Who };

/** `name` is what cards call it. */
type Group = { readonly group: string; readonly name?: string };

/** Someone who answers in another's place. With `groups`, the other had the right only as a member of one of them. */
export type Deputy = {
  person: PersonRef;
  for: PersonRef;
  groups?: readonly string[];
  how: "handed-on" | "reassigned" | "stand-in";
};

/** A card in someone's own chat. `id` is its message's. */
export type Copy = {
  /** The locale that its reader last wrote in. */
  locale?: string;
  id: string;
  to: PersonRef;
  failure?: string;
};

/** Whom a rule has led to. Unlike the rule, it changes while the request is open. */
export type Roster = {
  named: PersonRef[];
  /** `members` is who was in it when it was asked, unless they were too many. It gives nobody the right to answer. */
  groups: (Group & { members?: PersonRef[] })[];
  deputies: Deputy[];
  copies: Copy[];
  /** Whether the card is in the request's own conversation. */
  isPosted: boolean;
  /** What is still to be looked up. `isLate` if an escalation added it. */
  pending: { approver: Approver; isLate?: true }[];
  /** Who could not be found or reached, and why. */
  problems: string[];
  /** Rounds of look-ups that have failed in a row. */
  failures: number;
  isDelayExplained?: boolean;
  /** How many have fallen due. */
  escalations: number;
  due: { lookUp?: number; reminder?: number; escalation?: number; standIn?: number };
};

/** What an answer depends on, and so what may not change while a run waits. */
export type Terms = Controls & { rule: Rule; conversation: string };

export type RequestSpec = Controls & {
  /** Only on a card that the engine has worded. */
  phrases?: Phrase[];
  rule: Rule;
  flow: string;
  name: string;
  /** The facts that an answer is bound to. */
  about?: Json;
  card: CardNode;
  requester?: PersonRef;
  caller?: { name: string; label: string };
  /** Where the card is, and where the flow began if that is elsewhere. */
  where: Conversation;
  origin?: Conversation;
  remindEveryMs?: number;
  /** It may be answered together with others, from its opening lines alone. */
  batch?: true;
  files?: readonly KeptFile[];
  /** The person whose message or click named someone else as the requester. */
  startedBy?: PersonRef;
  /** A page about the request, which its card links to. */
  link?: { title: string; url: string };
};

/**
 * One person's accepted answer to a request.
 *
 * @example
 * const names = answer.votes.map((vote: Vote) => vote.by.name);
 */
export type Vote<Value = Json | undefined> = {
  readonly by: Person;
  /** The approver in whose place they answered, if it was handed to them or they stood in. */
  readonly onBehalfOf?: PersonRef;
  /** The title of the button. */
  readonly title: string;
  readonly value: Value;
  readonly fields: Fields;
  /** An ISO 8601 time. */
  readonly at: string;
  readonly via: "card" | "dialog" | "tab" | "text";
};

/**
 * How a request ended. Only `answered` has a `value`, so nothing else can be mistaken for consent.
 *
 * @example
 * const isApproved = (answer: Answer) => answer.status === "answered" && answer.value === "approve";
 */
export type Answer<Value = Json | undefined> =
  | (Vote<Value> & {
      readonly status: "answered";
      /** Every vote, the deciding one last. */
      readonly votes: Vote<Value>[];
    })
  | { readonly status: "expired" }
  | { readonly status: "cancelled"; readonly by?: PersonRef; readonly reason?: string; readonly via?: Vote["via"] }
  | { readonly status: "undeliverable"; readonly reason: string };

export type Result =
  | { value?: unknown }
  | { error: string }
  | { timeout: true }
  | { interrupted: true }
  /** The step is done, and this is why its result could not be kept. */
  | { unstorable: string };

/** `isLate` marks what the flow came to after awaiting something outside a step. */
export type JournalEvent =
  | { type: "effect"; kind: string; digest: string; id: string; label?: string }
  | { type: "step"; name: string; idempotent: boolean; isLate?: true }
  | {
      type: "wait";
      name: string;
      kind: string;
      key?: string;
      until?: number;
      memo?: Json;
      isChanged?: true;
      isLate?: true;
    }
  | { type: "exit"; name: string }
  | { type: "result"; name: string; result: Result }
  /** One try failed, and another is to follow. */
  | { type: "failure"; name: string; error: string; retryAt: number }
  /** An operator has it begin again, or lets the flow do without it. */
  | { type: "retry" | "skip"; name: string };

export type OpenDialog = Controls & {
  kind: "dialog";
  dialog: string;
  card: CardNode;
  value?: Json;
  message: string;
  by: Person;
};

export type OfferedFile = { kind: "file"; name: string; base64: string };

/**
 * Stands for a file that `thread.keepFile` has stored. It is plain data, so it can be a flow's input.
 *
 * @example
 * await thread.start(purchase, { quotes: await Promise.all(files.map((file) => thread.keepFile(file))) });
 */
export type KeptFile = { readonly id: string; readonly name: string; readonly size: number };
