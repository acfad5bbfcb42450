// Spans and metrics, through OpenTelemetry's API. Only ids, counts, times and names from the code go into them.
import { hash } from "node:crypto";
import {
  type Attributes,
  type BatchObservableCallback,
  type ContextManager,
  context,
  type Meter,
  type MeterProvider,
  metrics,
  ROOT_CONTEXT,
  type Span,
  type SpanOptions,
  SpanStatusCode,
  TraceFlags,
  type TracerProvider,
  trace,
} from "@opentelemetry/api";
import type { Hooks, WorkingKernel } from "../kernel/kernel.ts";
import * as backlog from "../store/backlog.ts";
import type { Transaction } from "../store/index.ts";
import * as requests from "../store/requests.ts";
import * as runs from "../store/runs.ts";
import type { AuditRow, ClaimedRun } from "../store/tables.ts";
import { SUMMARIES } from "./alerts.ts";
import type { WithIds } from "./otlp.ts";

const SCOPE = "copilotkit-teams-engine";
const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
/** The default buckets suit milliseconds. */
const STEP_SECONDS = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR];
const WAIT_SECONDS = [
  1,
  10,
  MINUTE,
  5 * MINUTE,
  15 * MINUTE,
  HOUR,
  4 * HOUR,
  8 * HOUR,
  DAY,
  3 * DAY,
  7 * DAY,
  30 * DAY,
];

const REQUEST_ENDINGS = new Set(["answered", "expired", "cancelled", "undeliverable"]);
const SHOWN_BY_STEP_SPANS = new Set(["step-completed", "step-failed", "exit-completed"]);

/** Any instance can work these out at any time, so a trace needs nothing stored. */
function idsOf(runId: string) {
  const digest = hash("sha256", runId);
  return { traceId: digest.slice(0, 32), spanId: digest.slice(32, 48) };
}

/** Takes out the addresses, ids and numbers that make a step's name unique, since each would be a time series. */
const labelOf = (step: string): string =>
  step.replace(/\S+@\S+|(?<![a-z\d])(?:[\da-f][\da-f-]{15,}|\d+(?:\.\d+)*)(?![a-z\d])/gi, "*").slice(0, 100);

const named = (attributes: Attributes): Attributes =>
  Object.fromEntries(
    Object.entries(attributes).flatMap(([name, value]) => (value === undefined ? [] : [[`teams_bot.${name}`, value]])),
  );

/**
 * What an SDK has registered. It is used directly, because the API hides what an older copy of itself has registered,
 * and a vendor's SDK often brings one.
 */
export type Providers = { trace?: TracerProvider; metrics?: MeterProvider; context?: Pick<ContextManager, "with"> };

/** Adds to the kernel's hooks. Returns the function that ends the gauges. */
export function instrument(kernel: WorkingKernel, providers: Providers, withIds: WithIds | undefined): () => void {
  const { hooks } = kernel;
  const { recorded, runEnded } = hooks;
  const meter = (providers.metrics ?? metrics).getMeter(SCOPE);
  const telemetry = new Telemetry(kernel, providers, meter, withIds);
  hooks.timeStep = telemetry.timeStep;
  hooks.recorded = (entry) => {
    recorded?.(entry);
    telemetry.recorded(entry);
  };
  hooks.runEnded = (kernel, tx, run) => {
    tx.afterCommit(() => telemetry.runEnded(run));
    return runEnded(kernel, tx, run);
  };
  return observeBacklog(kernel, meter);
}

class Telemetry {
  readonly #tracer;
  readonly #context;
  readonly #events;
  readonly #durations;

  constructor(
    private readonly kernel: WorkingKernel,
    providers: Providers,
    meter: Meter,
    private readonly withIds: WithIds | undefined,
  ) {
    this.#tracer = (providers.trace ?? trace).getTracer(SCOPE);
    this.#context = providers.context ?? context;
    const seconds = (name: string, description: string, explicitBucketBoundaries: number[]) =>
      meter.createHistogram(`teams_bot.${name}`, { description, unit: "s", advice: { explicitBucketBoundaries } });
    this.#events = meter.createCounter("teams_bot.events", {
      description: "Entries of the audit trail",
      unit: "{event}",
    });
    this.#durations = {
      step: seconds("step.duration", "One try of a step or an exit", STEP_SECONDS),
      request: seconds("request.duration", "From asking to the decision, or to another ending", WAIT_SECONDS),
      run: seconds("run.duration", "From the start of a run until it ends or stops", WAIT_SECONDS),
    };
  }

  /** A replay does not run a step's code, and so does not come here. */
  readonly timeStep: NonNullable<Hooks["timeStep"]> = (run, name, signal, work) => {
    const about = { flow: run.flow, step: labelOf(name) };
    const span = this.#start(run.id, `step ${about.step}`, about);
    const began = performance.now();
    let hasEnded = false;
    const end = (outcome: "completed" | "failed" | "timeout") => {
      if (hasEnded) return;
      hasEnded = true;
      this.#durations.step.record((performance.now() - began) / 1000, named({ ...about, outcome }));
      finish(span.setAttributes(named({ outcome })), outcome !== "completed");
    };
    signal.addEventListener("abort", () => end("timeout"));
    const working = this.#context.with(trace.setSpan(ROOT_CONTEXT, span), work);
    working.then(
      () => end("completed"),
      () => end("failed"),
    );
    return working;
  };

  recorded({ event, at, run_id, request_id, detail }: AuditRow): void {
    const flow = typeof detail.flow === "string" ? detail.flow : undefined;
    this.#events.add(1, named({ event, flow }));
    if (!run_id || SHOWN_BY_STEP_SPANS.has(event)) return;
    if (request_id && REQUEST_ENDINGS.has(event)) {
      this.#requestEnded(run_id, request_id, event, at);
    } else {
      const step = typeof detail.step === "string" ? labelOf(detail.step) : undefined;
      const span = this.#start(run_id, event, { flow, step, "request.id": request_id ?? undefined }, { startTime: at });
      finish(span, Object.hasOwn(SUMMARIES, event), at);
    }
  }

  runEnded({ id, flow, status, parent }: ClaimedRun): void {
    const at = this.kernel.now();
    this.#lookUp(async (tx) => {
      const startTime = (await runs.find(tx, { id }))?.created_at ?? at;
      this.#durations.run.record(Math.max(0, at - startTime) / 1000, named({ flow, outcome: status }));
      // A run that has stopped may yet be taken up, and a trace's root can be sent only once.
      if (status === "failed" || status === "held") return;
      const [name, about] = [`run ${flow}`, { flow, outcome: status }];
      const options = { startTime, links: parent ? [{ context: this.#rootOf(parent) }] : [] };
      const attributes = named({ ...about, "run.id": id });
      const root = this.withIds?.(idsOf(id), () =>
        this.#tracer.startSpan(name, { ...options, attributes }, ROOT_CONTEXT),
      );
      finish(root ?? this.#start(id, name, about, options), false, at);
    });
  }

  #requestEnded(runId: string, id: string, outcome: string, at: number): void {
    this.#lookUp(async (tx) => {
      const startTime = (await requests.find(tx, { id }))?.created_at ?? at;
      const about = { flow: (await runs.find(tx, { id: runId }))?.flow, outcome };
      this.#durations.request.record(Math.max(0, at - startTime) / 1000, named(about));
      const span = this.#start(runId, "request", { ...about, "request.id": id }, { startTime });
      finish(span, outcome === "undeliverable", at);
    });
  }

  /** Reads after the commit, so that no approval waits for it or fails with it. */
  #lookUp(work: (tx: Transaction) => Promise<void>): void {
    const { db, worker, log } = this.kernel;
    worker.track(
      "telemetry",
      db.read(work).catch((err) => log.warn({ err }, "a span was lost")),
    );
  }

  #start(runId: string, name: string, about: Attributes, options: SpanOptions = {}): Span {
    const attributes = named({ ...about, "run.id": runId });
    return this.#tracer.startSpan(
      name,
      { ...options, attributes },
      trace.setSpanContext(ROOT_CONTEXT, this.#rootOf(runId)),
    );
  }

  /** A root span that is never ended is never sent, but has the sampler decide, and alike on every instance. */
  #rootOf(runId: string) {
    const ids = idsOf(runId);
    const root = this.withIds?.(ids, () => this.#tracer.startSpan("run", {}, ROOT_CONTEXT));
    return root?.spanContext() ?? { ...ids, traceFlags: TraceFlags.SAMPLED, isRemote: true };
  }
}

/** An error's message may hold anything, so the status has none. */
function finish(span: Span, isError: boolean, at?: number): void {
  if (isError) span.setStatus({ code: SpanStatusCode.ERROR });
  span.end(at);
}

/** Returns the function that ends it. */
function observeBacklog(kernel: WorkingKernel, meter: Meter): () => void {
  const gauge = (name: string, unit: string, description: string) =>
    meter.createObservableGauge(`teams_bot.${name}`, { unit, description });
  const open = gauge("requests.open", "{request}", "Requests that are waiting for an answer");
  const failed = gauge("runs.failed", "{run}", "Failed runs that nobody has resolved");
  const held = gauge("runs.held", "{run}", "Runs that are held for an operator");
  const size = gauge("outbox.size", "{message}", "Messages that are waiting to be sent");
  const age = gauge("outbox.age", "s", "How long the oldest unsent message has waited");
  const gauges = [open, failed, held, size, age];

  const observe: BatchObservableCallback = (result) =>
    kernel.db.read(async (tx) => {
      result.observe(open, (await backlog.openRequests(tx, {}))?.count ?? 0);
      const stopped = await backlog.stoppedRuns(tx, {});
      result.observe(failed, stopped.find(({ status }) => status === "failed")?.count ?? 0);
      result.observe(held, stopped.find(({ status }) => status === "held")?.count ?? 0);
      const unsent = await backlog.unsentMessages(tx, {});
      const now = kernel.now();
      result.observe(size, unsent?.count ?? 0);
      result.observe(age, Math.max(0, now - (unsent?.since ?? now)) / 1000);
    });
  meter.addBatchObservableCallback(observe, gauges);
  return () => meter.removeBatchObservableCallback(observe, gauges);
}
