import type { Jsonify } from "type-fest";
import { record } from "../kernel/audit.ts";
import type { Effect } from "../kernel/kernel.ts";
import type { Words } from "../languages/index.ts";
import type { Result } from "../store/documents.ts";
import { messageOf } from "../support/errors.ts";
import { digestOf } from "../support/ids.ts";
import { asStored, type Json, storedWhole, type Unstorable } from "../support/json.ts";
import { type Duration, millisecondsOf } from "../support/time.ts";
import { HoldError, StepFailedError, StepInterruptedError } from "./errors.ts";
import type { Settled, Wait } from "./execution.ts";
import { report, subjectOfRun } from "./lifecycle.ts";
import type { Pass } from "./replay.ts";
import { keepLateResult } from "./resolution.ts";

/**
 * How a step is run.
 *
 * @example
 * await step("grant", ({ signal }) => directory.grant(input, { signal }), { idempotent: true, retries: 5, timeout: "30s" });
 */
export type StepOptions = {
  /**
   * Limits each try, and aborts its `signal`. For an idempotent step that is a failed try. For any other the outcome
   * is unknown, and it throws `StepInterruptedError`. There is none by default.
   */
  timeout?: Duration;
  /**
   * Says that doing this twice under one `idempotencyKey` has the effect of doing it once. Only such a step is ever
   * repeated, as it is after a crash.
   */
  idempotent?: boolean;
  /** How many more tries an idempotent step gets after it throws. None by default. */
  retries?: number;
  /** The wait before the first retry, `"1s"` by default. It doubles each time, up to an hour. */
  backoff?: Duration;
};

/**
 * What the code of a step or an exit is given.
 *
 * @example
 * await step("pay", ({ idempotencyKey, signal }) => bank.pay(input, { idempotencyKey, signal }), { timeout: "1m" });
 */
export type StepContext = {
  /** The same on every try of this step in this run, and on no other. */
  readonly idempotencyKey: string;
  /** Aborted at the time-out. */
  readonly signal: AbortSignal;
};

/** A value as it reads after being stored. */
export type Stored<T> = T extends void ? undefined : unknown extends T ? Json | undefined : Jsonify<T>;

/**
 * Runs `work` at most once, however often the flow is replayed, and returns its result as stored in JSON. `name` is
 * unique within the run. `work` may post, but may not call `step` or wait.
 *
 * @example
 * const { ok } = await step("pay", async () => ({ ok: (await fetch(url, { method: "POST" })).ok }));
 */
export type Step = <T>(
  name: string,
  work: (context: StepContext) => T | Promise<T>,
  ...options: [Unstorable<T>] extends [never]
    ? [options?: StepOptions]
    : [error: "The result of a step must be plain data, which JSON can store. Return only the fields that you need."]
) => Promise<Stored<T>>;

type Work = (context: StepContext) => unknown;

/** A step that takes the process down each time must not do so for ever. */
const MOST_STARTS = 5;
const LONGEST_BACKOFF_MS = 3_600_000;
const SLOW_MINUTES = 15;

export const backoffAfter = (failures: number, firstMs = 1000): number =>
  Math.min(firstMs * 2 ** (failures - 1), Math.max(firstMs, LONGEST_BACKOFF_MS));

/** Stands for the result of a step that never ran, while a changed flow is searched for its exits. Any use throws. */
export const NEVER_RAN: unknown = new Proxy(
  {},
  {
    get(_, key) {
      if (key !== "then")
        throw new Error("This needs the result of a step that was added after the run had passed it.");
    },
  },
);

export async function runStep(pass: Pass, name: string, work: Work, options: StepOptions = {}): Promise<unknown> {
  const { idempotent = false, retries = 0, timeout, backoff = "1s" } = options;
  if (!Number.isInteger(retries) || retries < 0)
    throw new RangeError(`\`retries\` of "${name}" must be a whole number.`);
  if (retries > 0 && !idempotent) {
    throw new TypeError(
      `"${name}" has \`retries\`, so it must be \`idempotent\`: a step that throws may still have taken effect.`,
    );
  }
  const [timeoutMs, backoffMs] = [timeout && millisecondsOf(timeout), millisecondsOf(backoff)];
  const entry = pass.meet("step", name);
  const begin = { event: { type: "step", name, idempotent, ...pass.lateness } } as const;

  const trying = (failures: number): Wait => ({
    name,
    begin,
    async work() {
      const result = await attempt(pass, name, work, timeoutMs);
      const isTimedOut = "timeout" in result;
      if (isTimedOut && !idempotent)
        return interrupted(pass, name, (t) =>
          t("“{name}” took longer than {timeout}, and I will not repeat it.", { name, timeout: String(timeout) }),
        );
      const error = isTimedOut
        ? `The step "${name}" took longer than ${timeout}.`
        : "error" in result
          ? result.error
          : undefined;
      if (error === undefined || failures >= retries)
        return audited(pass, name, error === undefined ? result : { error });
      const retryAt = pass.kernel.now() + backoffAfter(failures + 1, backoffMs);
      return {
        name,
        begin: { event: { type: "failure", name, error, retryAt } },
        until: retryAt,
        afterwards: trying(failures + 1),
      };
    },
  });

  const isSafeToRepeat =
    idempotent && entry?.event.type === "step" && entry.event.idempotent && entry.starts < MOST_STARTS;
  let wait = trying(entry?.failures ?? 0);
  if (entry?.result) wait = { name, recorded: entry };
  else if (entry && !entry.isReopened && !isSafeToRepeat) {
    wait = {
      name,
      work: async () =>
        interrupted(pass, name, (t) => t("I was interrupted during “{name}” and will not repeat it.", { name })),
    };
  } else if (entry?.retryAt && !entry.isReopened) wait = { name, until: entry.retryAt, afterwards: wait };

  const result = await pass.execution.waitFor(wait);
  if ("error" in result) throw new StepFailedError(name, result.error);
  if ("unstorable" in result) {
    if (pass.mode === "exits") return NEVER_RAN;
    const advice = "The step is done. Give its result with `resolve --done --result`, and have it return plain data.";
    return pass.execution.halt(new HoldError(name, `${result.unstorable} ${advice}`));
  }
  if ("interrupted" in result || "timeout" in result) throw new StepInterruptedError(name);
  // The flow gets a copy, so that changing it cannot change what the journal is about to store.
  return result.value === NEVER_RAN ? NEVER_RAN : asStored(result.value);
}

/** One try of a step or an exit. It never rejects. A result that comes after the time-out is still kept. */
export function attempt(pass: Pass, name: string, work: Work, timeoutMs: number | undefined): Promise<Result> {
  const { kernel, run } = pass;
  const { alarms } = kernel.worker;
  const abort = new AbortController();
  const context = { idempotencyKey: `${run.id}-${digestOf(name)}`, signal: abort.signal };

  return new Promise((resolve) => {
    const cancel = timeoutMs
      ? alarms.set(kernel.now() + timeoutMs, () => {
          resolve({ timeout: true });
          abort.abort(new DOMException(`The step "${name}" timed out.`, "TimeoutError"));
        })
      : alarms.set(kernel.now() + SLOW_MINUTES * 60_000, () => reportSlow(pass, name));
    const perform = () => pass.inStep(name, async () => work(context));
    (kernel.hooks.timeStep?.(run, name, abort.signal, perform) ?? perform())
      .then(
        (value) => storedResult(name, value),
        (err): Result => {
          kernel.log.warn({ err, run: run.id }, "step failed");
          return { error: messageOf(err) };
        },
      )
      .then((result) => {
        cancel();
        if (!abort.signal.aborted) resolve(result);
        else if ("value" in result) kernel.worker.track(`late ${run.id}`, keepLateResult(kernel, run.id, name, result));
      });
  });
}

function storedResult(name: string, value: unknown): Result {
  try {
    return { value: storedWhole(value, `The result of "${name}"`) };
  } catch (error) {
    return { unstorable: messageOf(error) };
  }
}

function reportSlow({ kernel, run }: Pass, name: string): void {
  kernel.log.warn({ run: run.id, flow: run.flow }, "step may be hung");
  const notice = (t: Words) =>
    t("“{name}” has been running for {minutes} minutes, and may be stuck.", { name, minutes: SLOW_MINUTES });
  const reporting = kernel.db.transaction((tx) => report(kernel, tx, run, "step-slow", { step: name }, notice));
  kernel.worker.track(`slow ${run.id}`, reporting);
}

/** Once a run has been answered, the audit trail says what came of each of its steps. */
function audited({ kernel, run, execution }: Pass, name: string, result: Result): Settled {
  const event = "error" in result ? "step-failed" : "step-completed";
  const effect: Effect = (tx) =>
    record(kernel, tx, event, subjectOfRun(run), undefined, { flow: run.flow, step: name });
  return { result, effect: execution.hasSignals || run.parent ? effect : undefined };
}

function interrupted({ kernel, run }: Pass, name: string, what: (t: Words) => string): Settled {
  const notice = (t: Words) => `${what(t)} ${t("Its outcome needs checking: it may or may not have happened.")}`;
  return {
    result: { interrupted: true },
    effect: (tx) => report(kernel, tx, run, "step-interrupted", { step: name }, notice),
  };
}
