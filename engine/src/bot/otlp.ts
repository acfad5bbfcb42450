// OpenTelemetry's SDK, for a team that has set an endpoint and registered no SDK of its own.
import { randomBytes } from "node:crypto";
import { context, DiagLogLevel, diag, metrics, propagation, type SpanContext, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { setGlobalErrorHandler, W3CTraceContextPropagator } from "@opentelemetry/core";
import { OTLPMetricExporter as JsonMetricExporter } from "@opentelemetry/exporter-metrics-otlp-http";
import { OTLPMetricExporter } from "@opentelemetry/exporter-metrics-otlp-proto";
import { OTLPTraceExporter as JsonTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import {
  defaultResource,
  detectResources,
  envDetector,
  type Resource,
  resourceFromAttributes,
} from "@opentelemetry/resources";
import { MeterProvider, PeriodicExportingMetricReader } from "@opentelemetry/sdk-metrics";
import {
  AlwaysOnSampler,
  BatchSpanProcessor,
  ParentBasedSampler,
  type Sampler,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from "@opentelemetry/sdk-trace";
import type { Logger } from "pino";
import type { ConnectedKernel } from "../kernel/kernel.ts";
import { type Destination, type Signal, type Tuning, tuningOf } from "../settings/telemetry.ts";
import type { Providers } from "./telemetry.ts";

type Ids = Pick<SpanContext, "traceId" | "spanId">;

/** Gives these ids to the span that `start` starts. The API alone has no way to. */
export type WithIds = <T>(ids: Ids, start: () => T) => T;

type Part = { providers: Providers; stop(): Promise<void>; withIds?: WithIds };

const QUIET_MS = 60_000;

export function startSdk({ env, log, worker }: ConnectedKernel, to: Partial<Record<Signal, Destination>>): Part {
  reportTo(log);
  const defaults = { "service.name": env.WEBSITE_SITE_NAME || "teams-bot", "service.instance.id": worker.id };
  const resource = defaultResource()
    .merge(resourceFromAttributes(defaults))
    .merge(detectResources({ detectors: [envDetector] }));
  const tuning = tuningOf(env, (problem) => log.warn({ problem }, "a telemetry setting was ignored"));
  const traces = to.traces && exportTraces(to.traces, resource, tuning);
  const parts = [traces, to.metrics && exportMetrics(to.metrics, resource, tuning)];
  return {
    providers: Object.assign({}, ...parts.map((part) => part?.providers)),
    withIds: traces?.withIds,
    async stop() {
      diag.disable();
      await Promise.all(parts.map((part) => part?.stop()));
    },
  };
}

function exportTraces({ url, protocol }: Destination, resource: Resource, { sampling, batch }: Tuning): Part {
  let given: Ids | undefined;
  const Exporter = protocol === "http/json" ? JsonTraceExporter : OTLPTraceExporter;
  const provider = new TracerProvider({
    resource,
    sampler: samplerFor(sampling),
    spanProcessors: [new BatchSpanProcessor({ exporter: new Exporter({ url }), ...batch })],
    idGenerator: {
      generateTraceId: () => given?.traceId ?? randomBytes(16).toString("hex"),
      generateSpanId: () => given?.spanId ?? randomBytes(8).toString("hex"),
    },
  });
  const registered = [
    trace.setGlobalTracerProvider(provider) && trace,
    context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable()) && context,
    propagation.setGlobalPropagator(new W3CTraceContextPropagator()) && propagation,
  ];
  return {
    providers: { trace: provider },
    withIds(ids, start) {
      given = ids;
      try {
        return start();
      } finally {
        given = undefined;
      }
    },
    stop() {
      for (const api of registered) if (api) api.disable();
      return provider.shutdown();
    },
  };
}

function samplerFor({ ratio, followsParent }: Tuning["sampling"]): Sampler {
  const root = ratio === 1 ? new AlwaysOnSampler() : new TraceIdRatioBasedSampler(ratio);
  return followsParent ? new ParentBasedSampler({ root }) : root;
}

function exportMetrics({ url, protocol }: Destination, resource: Resource, { readings }: Tuning): Part {
  const Exporter = protocol === "http/json" ? JsonMetricExporter : OTLPMetricExporter;
  const exporter = new Exporter({ url });
  const provider = new MeterProvider({
    resource,
    readers: [new PeriodicExportingMetricReader({ exporter, ...readings })],
  });
  metrics.setGlobalMeterProvider(provider);
  return {
    providers: { metrics: provider },
    stop() {
      metrics.disable();
      return provider.shutdown();
    },
  };
}

/** The SDK is silent by default, also about a collector that refuses everything. Such a one gets a line a minute. */
function reportTo(log: Logger): void {
  let quietUntil = 0;
  setGlobalErrorHandler((err) => {
    if (Date.now() < quietUntil) return;
    quietUntil = Date.now() + QUIET_MS;
    log.warn({ err }, "telemetry could not be sent");
  });
  const warn = (problem: string) => log.warn({ problem }, "OpenTelemetry has a complaint");
  const ignore = () => {};
  diag.setLogger({ error: warn, warn, info: ignore, debug: ignore, verbose: ignore }, DiagLogLevel.WARN);
}
