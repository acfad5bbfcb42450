// Joins a run's two records. The audit trail has times, and leaves out waits and the steps before an answer. The
// journal has those in order, without times, and lacks a completed run's last page. What is in both lines them up.

import type { JournalEvent, Result } from "../store/documents.ts";
import type { AuditEntry } from "../store/history.ts";
import { timeOfId } from "../support/ids.ts";
import { type History, runsNamedBy } from "./history.ts";
import { sentenceOf } from "./sentences.ts";
import { clockOf, counted, type Excerpt } from "./wording.ts";

/** `at` is missing where no time was stored. */
export type Line = { at?: number; text: string };
type Timed = Line & { at: number; entry?: AuditEntry; signal?: string };
type EventOf<Type> = Extract<JournalEvent, { type: Type }>;

const ENDINGS = ["answered", "expired", "cancelled", "undeliverable"];
const OUTCOMES = ["step-completed", "step-failed", "step-interrupted"];

export const timelineOf = (history: History, excerpt: Excerpt): Line[] => new Timeline(history, excerpt).lines;

class Timeline {
  readonly lines: Line[] = [];
  /** What has a time and is not yet among the lines, oldest first. */
  readonly #timed: Timed[];
  readonly #begun = new Map<string, EventOf<"step" | "wait" | "exit">>();
  /** One line counts the failed tries in a row, of which there may be hundreds. */
  readonly #tries = new Map<string, { line: Line; count: number }>();

  constructor(
    private readonly history: History,
    private readonly excerpt: Excerpt,
  ) {
    const { run, audit, journal, signals } = history;
    const asked = audit.filter(({ event }) => event === "asked");
    const names = new Map(asked.map(({ request_id, detail }) => [request_id, detail.name]));
    this.#timed = audit
      .map((entry) => ({ at: entry.at, text: sentenceOf(entry, names, excerpt), entry }))
      .filter(({ text }) => text);
    for (const { key, sent, at } of signals) {
      const [, name] = /^event:(.*)/.exec(key) ?? [];
      if (name) this.#insert({ at, text: `The event “${name}” came${this.#with(sent.value)}`, signal: key });
    }

    if (run) this.lines.push({ at: run.created_at, text: "Started." });
    const latest = new Map(journal.map((event) => ["name" in event && event.name, event]));
    for (const event of journal) {
      if (event.type === "effect") this.#effect(event);
      else this.#read(event, latest.get(event.name) === event);
    }
    if (run?.status === "completed") {
      // What its last commit wrote may be timed a moment after its end.
      const isItsWork = ({ at, entry }: Timed) => at === run.finished_at || /^(step|exit)-/.test(entry?.event ?? "");
      this.#advance(this.#timed.findLastIndex(isItsWork) + 1);
      this.#add("Completed.", run.finished_at ?? undefined);
    }
    this.#advance(this.#timed.length);
  }

  /** `isLatest` if the journal says no more of that name. */
  #read(event: Exclude<JournalEvent, { type: "effect" }>, isLatest: boolean): void {
    const { name } = event;
    if (event.type === "step" || event.type === "wait" || event.type === "exit") this.#begun.set(name, event);
    if (event.type !== "failure" && event.type !== "step") this.#tries.delete(name);
    const begun = this.#begun.get(name);

    if (event.type === "wait") this.#wait(event);
    else if (event.type === "result" && begun?.type === "wait") this.#endOfWait(begun, event.result);
    else if (event.type === "result") this.#result(name, begun?.type === "exit", event.result);
    else if (event.type === "failure") this.#failure(event, begun?.type === "exit");
    else if (event.type === "exit") this.#add(`Registered the exit “${name}”.`);
    else if (event.type === "retry") this.#reach(about(name, "run-resolved"));
    else if (event.type === "step" && isLatest && !this.#timed.some(about(name, ...OUTCOMES)))
      this.#add(`Step “${name}” ${this.history.run?.status === "completed" ? "ran" : "began"}.`);
  }

  /** Posts and edits get no line, but their ids tell how late it was. */
  #effect(event: EventOf<"effect">): void {
    if (event.kind === "refusal") return;
    const at = timeOfId(event.id);
    this.#advanceTo(at);
    if (event.kind !== "start") return;
    const [run] = runsNamedBy(event).flatMap((id) => this.history.started.get(id) ?? []);
    this.#add(run ? `Started the flow “${run.flow}” as run ${run.id}.` : "Started another run.", at);
  }

  #wait({ kind, name, key = "", until }: EventOf<"wait">): void {
    const limit = until === undefined ? "" : ` until ${clockOf(until)}`;
    if (kind === "request") this.#reach(({ entry }) => entry?.event === "asked" && entry.request_id === key);
    else if (kind === "flow") this.#add(`Started “${name}” as run ${key}, to wait for it.`, timeOfId(key));
    else if (kind === "sleep") this.#add(`Began the sleep “${name}”${limit}.`);
    else this.#add(`Began to wait for the event “${name}”${limit}.`);
  }

  #result(name: string, isExit: boolean, result: Result): void {
    const audited = "error" in result ? "step-failed" : "interrupted" in result ? "step-interrupted" : "step-completed";
    const isItsEntry = about(name, isExit ? "exit-completed" : audited);
    const isByHand = (timed: Timed) =>
      audited === "step-completed" && about(name, "run-resolved")(timed) && timed.entry?.detail.how === "done";
    const line = this.#reach((timed) => isItsEntry(timed) || isByHand(timed));
    if (line && (isExit || line.entry?.event === "run-resolved" || line.entry?.detail.late)) return;
    const text = `${isExit ? "Exit" : "Step"} “${name}” ${this.#outcome(result)}`;
    if (line) line.text = text;
    else this.#add(text);
  }

  #outcome(result: Result): string {
    if ("error" in result) return `failed: ${this.excerpt(result.error)}`;
    if ("unstorable" in result) return "finished, but its result could not be stored.";
    if ("interrupted" in result || "timeout" in result) return "was cut short, and may or may not have taken effect.";
    return `finished${this.#with(result.value)}`;
  }

  #endOfWait({ kind, name, key = "", until }: EventOf<"wait">, result: Result): void {
    const value = "value" in result ? result.value : undefined;
    if (kind === "request") this.#reach(({ entry }) => entry?.request_id === key && ENDINGS.includes(entry.event));
    else if (kind === "sleep") this.#add(`The sleep “${name}” ended.`, until);
    else if (kind === "flow") {
      const child = value as { status?: string; result?: unknown } | undefined;
      const at = this.history.started.get(key)?.finished_at ?? undefined;
      this.#add(`The run of “${name}” ended as ${child?.status}${this.#with(child?.result)}`, at);
    } else if ("timeout" in result) this.#add(`The event “${name}” did not come in time.`, until);
    else if (this.history.signals.some((signal) => signal.key === key)) this.#reach(({ signal }) => signal === key);
    else this.#add(`The event “${name}” came${this.#with(value)}`);
  }

  #failure({ name, error }: EventOf<"failure">, isExit: boolean): void {
    let tries = this.#tries.get(name);
    if (!tries) {
      if (isExit) this.#reach(about(name, "exit-failed", "exit-missing"));
      tries = { line: this.#add(""), count: 0 };
      this.#tries.set(name, tries);
    }
    const count = counted(++tries.count, "time");
    tries.line.text = `${isExit ? "Exit" : "Step"} “${name}” failed ${count} with a retry to follow, last with ${this.excerpt(error)}`;
  }

  #with(value: unknown): string {
    return value === undefined ? "." : `, with ${this.excerpt(value)}`;
  }

  #add(text: string, at?: number): Line {
    if (at !== undefined) this.#advanceTo(at);
    // A sleep until a past date ends when it begins.
    const line = { at: at && Math.max(at, this.lines.findLast(({ at }) => at)?.at ?? 0), text };
    this.lines.push(line);
    return line;
  }

  #insert(timed: Timed): void {
    this.#timed.splice(this.#timed.findLastIndex(({ at }) => at <= timed.at) + 1, 0, timed);
  }

  /** Moves on to the next timed line that matches, if there is one. */
  #reach(matches: (timed: Timed) => boolean): Timed | undefined {
    return this.#advance(this.#timed.findIndex(matches) + 1);
  }

  #advanceTo(time: number): void {
    this.#advance(this.#timed.findLastIndex(({ at }) => at < time) + 1);
  }

  #advance(count: number): Timed | undefined {
    const passed = this.#timed.splice(0, count);
    this.lines.push(...passed);
    return passed.at(-1);
  }
}

const about =
  (step: string, ...events: string[]) =>
  ({ entry }: Timed): boolean =>
    entry?.detail.step === step && events.includes(entry.event);
