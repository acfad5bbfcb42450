import type { Person } from "../../model.ts";
import type { Activity } from "../inbox/incoming.ts";
import type { State } from "../state.ts";
import type { Thread } from "../thread.ts";

/** What every handler is given. */
export type Turn = {
  readonly thread: Thread;
  readonly from: Person;
  readonly activity: Activity;
  /** Shared by everyone in this conversation. */
  readonly conversationState: State;
  /** The sender's, in every conversation. */
  readonly userState: State;
};

/** Runs once per activity and cannot wait for a person: start a flow for that. */
export type Handler<Detail = unknown> = (turn: Turn & Detail) => unknown;
