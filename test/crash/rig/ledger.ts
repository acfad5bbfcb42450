import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

export type Work = "charge" | "ship" | "lookup" | "grant" | "announce" | "file" | "revoke";
export type LedgerEntry = { job: string; work: Work; phase: "began" | "ended"; key?: string; pid: number; at: number };

/** Long enough for a kill at a random moment to land inside a step often. */
const WORK_MS = 40;

/** The outside world that the fixture bot acts on: a file, which outlives the bot and owes nothing to its database. */
export class Ledger {
  constructor(readonly path: string) {
    appendFileSync(path, "");
  }

  async perform(job: string, work: Work, key?: string): Promise<void> {
    this.#note(job, work, "began", key);
    do await sleep(WORK_MS);
    while (existsSync(this.#gate(job, work)));
    this.#note(job, work, "ended", key);
  }

  /** The same, without ever letting the event loop turn. */
  block(job: string, work: Work): void {
    this.#note(job, work, "began");
    while (existsSync(this.#gate(job, work))) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, WORK_MS);
    this.#note(job, work, "ended");
  }

  /** Throws the first time that any process calls it for this work. */
  failOnce(job: string, work: Work): void {
    const mark = `${this.#gate(job, work)}-failed`;
    if (existsSync(mark)) return;
    writeFileSync(mark, "");
    throw new Error("The first try fails on purpose.");
  }

  /** Keeps that work from ending until the returned function is called. */
  hold(job: string, work: Work): () => void {
    writeFileSync(this.#gate(job, work), "");
    return () => rmSync(this.#gate(job, work));
  }

  entries(): LedgerEntry[] {
    const lines = readFileSync(this.path, "utf8").split("\n").slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }

  #note(job: string, work: Work, phase: LedgerEntry["phase"], key?: string): void {
    appendFileSync(this.path, `${JSON.stringify({ job, work, phase, key, pid: process.pid, at: Date.now() })}\n`);
  }

  #gate(job: string, work: Work): string {
    return `${this.path}-${job}-${work}`;
  }
}
