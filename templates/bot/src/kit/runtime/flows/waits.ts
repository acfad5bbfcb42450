import type { JournalEvent, Result } from "../../store/documents.ts";
import type { Effect } from "../kernel.ts";
import type { Answered } from "./checkpoints.ts";
import type { Entry } from "./history.ts";

/** Something that the flow waits for, and where its result is to come from. */
export type Wait = {
  name: string;
  /** The journal's entry, if it holds the result. */
  recorded?: Entry;
  /** The choice whose answer is the result. */
  choice?: string;
  /** Committed before anything else happens for this wait. */
  begin?: { event: JournalEvent; effect?: Effect };
  /** Produces the result once `begin` is on disk. It never rejects. */
  work?: () => Promise<Result>;
};

export type Pending = Wait & { give(result: Result): void };
export type Ready = { pending: Pending; result: Result };

/** What a flow is waiting for, from the moment it asks until there is a result to give it. */
export class Waits {
  /** Not begun yet. */
  readonly requested: Pending[] = [];
  /** Results that the journal does not hold yet, oldest first. */
  readonly arrived: Ready[] = [];
  readonly openChoices = new Map<string, Pending>();
  readonly #recorded: Array<Ready & { order: number }> = [];
  #isSorted = true;

  add(pending: Pending): void {
    const { result, order = 0 } = pending.recorded ?? {};
    if (!result) return void this.requested.push(pending);
    this.#recorded.push({ pending, result, order });
    this.#isSorted = false;
  }

  get hasRecorded(): boolean {
    return this.#recorded.length > 0;
  }

  /** Of the journal's results that the flow is waiting for, the one that it was given first. */
  takeRecorded(): Ready | undefined {
    if (!this.#isSorted) this.#recorded.sort((one, other) => other.order - one.order);
    this.#isSorted = true;
    return this.#recorded.pop();
  }

  receive(answers: Answered[]): void {
    if (this.openChoices.size === 0) return;
    for (const { id, answer } of answers) {
      const pending = this.openChoices.get(id);
      if (pending && this.openChoices.delete(id)) this.arrived.push({ pending, result: { value: answer } });
    }
  }
}

export const eventOf = ({ pending: { name, choice }, result }: Ready): JournalEvent =>
  choice ? { type: "answered", name } : { type: "result", name, result };
