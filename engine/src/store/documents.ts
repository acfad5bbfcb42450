// The shapes kept in JSON columns. Stored data outlives the code: change one only together with a migration.

import type { FieldSpec, FieldValue } from "../cards/fields.ts";
import type { CardNode } from "../cards/tree.ts";
import type { Conversation, Person, PersonRef } from "../people/person.ts";
import type { Json } from "../support/json.ts";

export type Fields = Readonly<Record<string, FieldValue>>;

export type Launch = {
  input?: Json;
  conversation: Conversation;
  requester?: PersonRef;
  /** The program that started it over HTTP or MCP, with its key for the run and where it wants the outcome. */
  caller?: { name: string; label: string; key: string; callback?: string };
};

/** `isRestored` marks a run that is held because its database was restored. */
export type RunOutcome = { result?: Json; error?: string; step?: string; isRestored?: true };

export type OfferedButton = {
  key: string;
  title: string;
  value?: Json;
  rejects: boolean;
  requires?: string[];
  action?: string;
};

/** What a card offered: the only things that a click on it can mean. */
export type Controls = { buttons: OfferedButton[]; fields: FieldSpec[] };

/** Who may answer, and how many of them must agree. */
export type Rule = { approvers: "anyone" | "anyone-but-requester" | readonly PersonRef[]; needed: number };

/** What an answer depends on, and so what may not change while a run waits. */
export type Terms = Controls & { rule: Rule; conversation: string };

export type RequestSpec = Controls & {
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
  /** A page about the request, which its card links to. */
  link?: { title: string; url: string };
};

export type Vote<Value = Json | undefined> = {
  readonly by: Person;
  /** The title of the button. */
  readonly title: string;
  readonly value: Value;
  readonly fields: Fields;
  /** An ISO 8601 time. */
  readonly at: string;
  readonly via: "card" | "dialog" | "tab" | "text";
};

/** How a request ended. Only `answered` has a `value`, so nothing else can be mistaken for consent. */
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
