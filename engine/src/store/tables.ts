import type { Generated, Selectable } from "kysely";
import type { Controls } from "../cards/buttons.ts";
import type { Conversation, Person, PersonRef } from "../people/person.ts";
import type { Json } from "../support/json.ts";
import type {
  Answer,
  JournalEvent,
  Launch,
  OfferedFile,
  OpenDialog,
  RequestSpec,
  Roster,
  RunOutcome,
  Vote,
} from "./documents.ts";

// Times are milliseconds since 1970. `owner` is the instance that is working on a row right now.

export type ConversationRow = {
  id: string;
  tenant: string;
  /** Shared by the conversations that one uninstall ends, such as the channels of a team. */
  installation: string;
  address: Conversation;
};

/** A conversation that has something to send. One owner at a time sends it, which is what keeps the order. */
export type SendQueueRow = {
  id: string;
  owner: string | null;
  due_at: number;
  paused_until: number;
  /** The tenant and the urgency, while it waits for a turn under a throttle. */
  throttled_in: string | null;
  priority: number | null;
};

/** Who goes first while Teams throttles. `broadcast` is a card of a request that went to many people at once. */
export const PRIORITY = { request: 0, reply: 1, broadcast: 2, post: 3, housekeeping: 4 } as const;

/** The rate at which all instances together send to a tenant that Teams has throttled. It holds until `ends_at`. */
export type ThrottleRow = {
  tenant: string;
  per_minute: number;
  /** The time up to which the rate's turns have been handed out. */
  spent_until: number;
  slowed_at: number;
  ends_at: number;
};

/** What a message should show. The outbox works until the chat agrees. */
export type MessageRow = {
  id: string;
  conversation: string;
  run_id: string | null;
  /** The activity's JSON. Null once sent. Null with `due_at` set asks for deletion. */
  body: string | null;
  controls: (Controls & { requester?: PersonRef }) | null;
  /** The channel's id for it; empty if the channel gave none. */
  activity_id: string | null;
  position: number;
  /** 0 while in the queue, a time for one that has stepped aside, null when up to date. */
  due_at: number | null;
  priority: number;
  /** The request, if this is a reminder. */
  reminds_of: string | null;
  revision: number;
  failures: number;
  failing_since: number | null;
  /** When a post that failed and kept its place is tried again. */
  retry_at: number;
  /** How many of the failures had status 500. */
  server_errors: number;
  /** 1 if a post may have arrived without our hearing of it, so that the chat may hold copies. */
  uncertain: number;
  updated_at: number;
};

/** A handler that is running, so that the sender can be told if it is cut short. */
export type HandlerRow = {
  /** That of the activity's receipt. */
  id: string;
  conversation: string;
  received: { kind: string; from: Person; text?: string };
  owner: string;
  /** The number of the handler's latest commit. */
  commits: number;
};

type RunStatus = "queued" | "running" | "waiting" | "completed" | "failed" | "held" | "cancelled";

export type RunRow = {
  id: string;
  flow: string;
  status: RunStatus;
  launch: Launch;
  queue: string | null;
  /** The run that awaits this one. */
  parent: string | null;
  owner: string | null;
  /** Changes with every claim, so that an instance that has lost the run can write nothing more. */
  fence: number | null;
  /** When it is next to be claimed. While it has an owner, 0 says that something has come for it. */
  wake_at: number | null;
  /** The instances, separated by spaces, whose code does not fit it. */
  declined_by: string | null;
  outcome: RunOutcome | null;
  /** The result that it gave its caller before it ended. */
  published: Pick<RunOutcome, "result"> | null;
  created_at: number;
  /** Null until it has ended, none of its steps is under way, and its exits have run. */
  finished_at: number | null;
};

/** What it takes to carry a run on. */
export type ClaimedRun = Pick<RunRow, "id" | "flow" | "status" | "launch" | "queue" | "parent" | "outcome" | "fence">;

/** What a run waits for: an answer, an event or a child's end. `digest` tells apart different ones under one key. */
export type SignalRow = { run_id: string; key: string; digest: string; sent: { value?: unknown }; at: number };

export type RequestRow = {
  /** Also the id of its card in `messages`. */
  id: string;
  run_id: string;
  /** Where the card is, and where the flow began. */
  conversation: string;
  origin: string;
  /** What a typed answer names, on a channel without cards. */
  code: string | null;
  spec: RequestSpec;
  /** Null while the rule alone says who may answer. */
  roster: Roster | null;
  votes: Vote[];
  answer: Answer | null;
  /** The next reminder, look-up or escalation, or the expiry; null once settled. */
  due_at: number | null;
  created_at: number;
  expires_at: number;
  settled_at: number | null;
};

/** Finds the requests that concern someone. It grants nothing: the request's own rule says who may answer. */
export type ListingRow = {
  /** `unlisted` marks a request of an earlier release, which the tab lists when it is first opened. */
  list: "sent" | "waiting" | "history" | "open-to-all" | "unlisted";
  tenant: string;
  /** A person's object id, or else their Teams id. In `open-to-all`, a conversation's id, then any groups, a line each. */
  party: string;
  /** Lists run from the lowest up: an expiry, or a time made negative so that the newest comes first. */
  position: number;
  request_id: string;
  /** Where `words` were shown. Only people there may search them. Empty for a card in their own chat. */
  conversation: string;
  /** The rest are what a search or a filter compares. This is the flow's name. */
  kind: string;
  people: string;
  words: string;
  /** In `open-to-all`, the parties who have voted or may not. */
  excluded: string;
};

export type AuditRow = {
  at: number;
  event: string;
  run_id: string | null;
  request_id: string | null;
  conversation: string;
  /** An operator has only a name. */
  actor: Partial<Person> | null;
  detail: { readonly [key: string]: Json | undefined };
};

/** To add a table: append a migration, give its row here, and name any columns that hold objects in `JSON_COLUMNS`. */
export type Tables = {
  schema_version: { version: number };
  instances: { id: string; pid: number; beats: number };
  conversations: ConversationRow;
  send_queues: SendQueueRow;
  throttles: ThrottleRow;
  messages: MessageRow;
  /** One per activity received, so that a redelivery is recognised. */
  receipts: { id: string; at: number };
  handlers: HandlerRow;
  runs: RunRow;
  journal: { run_id: string; position: number; events: JournalEvent[] };
  signals: SignalRow;
  requests: RequestRow;
  listings: ListingRow;
  audit: AuditRow & { seq: Generated<number>; erased_at: number | null };
  /** What waits for one more activity: an open dialog, or a file on offer. */
  pending: { id: string; conversation: string; expires_at: number; held: OpenDialog | OfferedFile };
  state: { holder: string; name: string; stored: { value: unknown } };
};

/** The columns that are kept as JSON text. It compiles only if it names just those that hold an object or an array. */
export const JSON_COLUMNS: JsonColumns = {
  conversations: { address: true },
  messages: { controls: true },
  handlers: { received: true },
  runs: { launch: true, outcome: true, published: true },
  journal: { events: true },
  signals: { sent: true },
  requests: { spec: true, roster: true, votes: true, answer: true },
  audit: { actor: true, detail: true },
  pending: { held: true },
  state: { stored: true },
};

type JsonColumns = {
  [Table in keyof Tables as [JsonKey<Table>] extends [never] ? never : Table]: {
    // A value that may be a bare string could not be told from JSON text. Wrap it, as `state.stored` does.
    [Key in JsonKey<Table>]: Selectable<Tables[Table]>[Key] extends object | null ? true : never;
  };
};

type JsonKey<Table extends keyof Tables, Row = Selectable<Tables[Table]>> = keyof Selectable<Tables[Table]> &
  { [Key in keyof Row]: Row[Key] extends string | number | null ? never : Key }[keyof Row];
