import { prettifyError, type z } from "zod";
import type { Kernel } from "../kernel/kernel.ts";
import type { Words } from "../languages/index.ts";
import type { Launch } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as runs from "../store/runs.ts";
import * as signals from "../store/signals.ts";
import { digestOf, newId } from "../support/ids.ts";
import { asStored, storedWhole, withSortedKeys } from "../support/json.ts";
import { type Duration, millisecondsOf } from "../support/time.ts";
import { InvalidInputError } from "./errors.ts";
import { LONGEST_JOURNAL } from "./execution.ts";
import { isUnderWay, report, signalRun, startRun } from "./lifecycle.ts";
import type { Pass } from "./replay.ts";
import type { Stored } from "./steps.ts";

/**
 * How a wait for an event ended.
 *
 * @example
 * const event = await waitFor("deployed", z.object({ url: z.url() }), { timeout: "1h" });
 * await thread.post(event.status === "received" ? event.value.url : "No word from the pipeline.");
 */
export type Received<Value> = { readonly status: "received"; readonly value: Value } | { readonly status: "timeout" };

/**
 * How a child flow ended.
 *
 * @example
 * const child = await thread.awaitFlow(review, { version }, { name: "review" });
 * if (child.status === "completed") await thread.post(child.result);
 */
export type ChildOutcome<Result> =
  { readonly status: "completed"; readonly result: Stored<Result> } | { readonly status: "cancelled" };

const LONGEST_EVENT = 256 * 1024;
const LONGEST_NAME = 200;

export async function sleep(pass: Pass, name: string, time: Duration | Date): Promise<void> {
  const until = time instanceof Date ? time.getTime() : pass.kernel.now() + millisecondsOf(time);
  if (Number.isNaN(until)) throw new RangeError(`"${name}" sleeps until an invalid date.`);
  await pass.wait({ kind: "sleep", name, open: () => ({ until }) });
}

export async function waitFor<Schema extends z.ZodType>(
  pass: Pass,
  name: string,
  schema: Schema,
  { timeout = "7d" }: { timeout?: Duration } = {},
): Promise<Received<z.output<Schema>>> {
  const { kernel, run } = pass;
  const until = kernel.now() + millisecondsOf(timeout);
  const recorded = pass.journal.entries.get(name)?.result;
  const result = await pass.wait({
    kind: "wait for an event",
    name,
    open: () => ({ key: keyOf(name), until }),
    compare: (_, value) =>
      recorded && "value" in recorded && schema.safeParse(value).error ? "its schema refuses what came" : undefined,
    refuse({ key, digest, sent }) {
      const { error } = schema.safeParse(sent.value);
      if (!error) return undefined;
      const notice = (t: Words) =>
        t("The “{flow}” flow got a “{name}” event that it cannot use, and goes on waiting.", { flow: run.flow, name });
      return async (tx) => {
        await signals.remove(tx, { run_id: run.id, key, digest });
        await report(kernel, tx, run, "event-refused", { name, problem: prettifyError(error).slice(0, 1000) }, notice);
      };
    },
  });
  if ("timeout" in result) return { status: "timeout" };
  return { status: "received", value: schema.parse(asStored((result as { value?: unknown }).value)) };
}

const keyOf = (name: string) => `event:${name}`;

/** Checks an event, and gives what delivers it. That resolves with false if the run has ended or is unknown. */
export function eventFor(
  kernel: Kernel,
  id: string,
  name: string,
  given: unknown,
): (tx: Transaction) => Promise<boolean> {
  if (!name || name.length > LONGEST_NAME || /[\p{Cc}\p{Cs}]/u.test(name)) {
    throw new InvalidInputError(`An event needs a name of up to ${LONGEST_NAME} printable characters.`);
  }
  const value = storedWhole(given, `The event "${name}"`);
  if ((JSON.stringify(value)?.length ?? 0) > LONGEST_EVENT) {
    throw new InvalidInputError(`The event "${name}" is longer than ${LONGEST_EVENT} characters of JSON.`);
  }
  return async (tx) => {
    const run = await runs.lock(tx, { id });
    // A failed or held run may be taken up again, and will then want its events.
    if (!run || (!isUnderWay(run) && run.status !== "failed" && run.status !== "held")) return false;
    if (await signals.beyond(tx, { id, limit: LONGEST_JOURNAL })) {
      throw new InvalidInputError(`This run has been sent more than ${LONGEST_JOURNAL} events.`);
    }
    await signalRun(kernel, tx, id, { key: keyOf(name), value, digest: digestOf([withSortedKeys(value)]) });
    return true;
  };
}

export async function awaitChild(
  pass: Pass,
  name: string,
  child: { flow: string; launch: Launch; queue?: string },
): Promise<ChildOutcome<unknown>> {
  const { kernel, run } = pass;
  if (child.queue !== undefined && child.queue === run.queue) {
    throw new Error(`"${name}" would wait for ever behind its own parent. Give it another \`queue\`, or none.`);
  }
  const memo = digestOf([child.flow, withSortedKeys(child.launch.input)]);
  const result = await pass.wait({
    kind: "flow",
    name,
    open() {
      const id = newId(kernel.now());
      return { key: id, memo, effect: (tx) => startRun(kernel, tx, { id, parent: run.id, ...child }) };
    },
    // Its result may be an approval, which is of that input and no other.
    compare: (earlier) => (earlier === memo ? undefined : "it was started as another flow, or with another input"),
  });
  return asStored((result as { value?: unknown }).value) as ChildOutcome<unknown>;
}
