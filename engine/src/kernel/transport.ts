import type { Conversation, Member, Person } from "../people/person.ts";
import { EngineError } from "../support/errors.ts";

/** A file that someone has sent, before it is fetched. */
export type FileLink = { name: string; url: string; contentType?: string };

/** A whole file, in memory. */
export type FileContent = { readonly name: string; readonly contentType: string; readonly bytes: Uint8Array };

/** How the runtime reaches a chat. Each call is one attempt, and fails with a `DeliveryError`. */
export interface Transport {
  /** Resolves with the channel's id for the new activity, if it gives one. */
  post(conversation: Conversation, activityJson: string): Promise<string | undefined>;
  update(conversation: Conversation, activityId: string, activityJson: string): Promise<void>;
  delete(conversation: Conversation, activityId: string): Promise<void>;
  /** Looks someone up by Teams id, object id or user principal name. Resolves with undefined if they are not in the conversation. */
  member(conversation: Conversation, id: string): Promise<Person | undefined>;
  /** Everyone of the conversation's own tenant who is in it. */
  members(conversation: Conversation): Promise<Member[]>;
  /** These two fail with a `FileError`. */
  download(
    conversation: Conversation,
    link: FileLink,
    limits: { bytes: number; signal: AbortSignal },
  ): Promise<FileContent>;
  upload(conversation: Conversation, url: string, bytes: Uint8Array): Promise<void>;
}

export const TYPING = JSON.stringify({ type: "typing" });

/** A call to the connector failed. Its status decides whether the sender tries again. */
export class DeliveryError extends EngineError {
  constructor(
    /** The HTTP status, or 0 if no answer came. */
    readonly status: number,
    readonly answer: { code?: string; message?: string; retryAfterMs?: number } = {},
  ) {
    super(`The channel answered ${status || "nothing"}${answer.code ? ` (${answer.code})` : ""}.`);
  }
}

/** Its message completes "I could not read the file: …", and is fit to show. */
export class FileError extends EngineError {
  /** Whether another try in a moment may succeed. */
  readonly isPassing: boolean;

  constructor(message: string, options: ErrorOptions & { isPassing?: boolean } = {}) {
    super(message, options);
    this.isPassing = options.isPassing ?? false;
  }
}
