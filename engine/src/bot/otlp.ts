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
import { BatchSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import type { Logger } from "pino";
import type { ConnectedKernel } from "../kernel/kernel.ts";
import type { Env } from "../settings/read.ts";
import type { Destination, Signal } from "../settings/telemetry.ts";

type Ids = Pick<SpanContext, "traceId" | "spanId">;

/** Gives these ids to the span that `start` starts. The API alone has no way to. */
export type WithIds = <T>(ids: Ids, start: () => T) => T;

type Part = { stop(): Promise<void>; withIds?: WithIds };

const QUIET_MS = 60_000;

export function startSdk({ env, log, worker }: ConnectedKernel, to: Partial<Record<Signal, Destination>>): Part {
  reportTo(log);
  const defaults = { "service.name": env.WEBSITE_SITE_NAME || "teams-bot", "service.instance.id": worker.id };
  const resource = defaultResource()
    .merge(resourceFromAttributes(defaults))
    .merge(detectResources({ detectors: [envDetector] }));
  const traces = to.traces && exportTraces(to.traces, resource);
  const parts = [traces, to.metrics && exportMetrics(to.metrics, resource, env)];
  return {
    withIds: traces?.withIds,
    async stop() {
      diag.disable();
      await Promise.all(parts.map((part) => part?.stop()));
    },
  };
}

function exportTraces({ url, protocol }: Destination, resource: Resource): Part {
  let given: Ids | undefined;
  const Exporter = protocol === "http/json" ? JsonTraceExporter : OTLPTraceExporter;
  const provider = new TracerProvider({
    resource,
    spanProcessors: [new BatchSpanProcessor({ exporter: new Exporter({ url }) })],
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

function exportMetrics({ url, protocol }: Destination, resource: Resource, env: Env): Part {
  const Exporter = protocol === "http/json" ? JsonMetricExporter : OTLPMetricExporter;
  // The SDK leaves these two variables to whoever sets it up.
  const milliseconds = (name: string, otherwise: number) => (Number(env[name]) > 0 ? Number(env[name]) : otherwise);
  const exportIntervalMillis = milliseconds("OTEL_METRIC_EXPORT_INTERVAL", 60_000);
  const exportTimeoutMillis = Math.min(milliseconds("OTEL_METRIC_EXPORT_TIMEOUT", 30_000), exportIntervalMillis);
  const exporter = new Exporter({ url });
  const provider = new MeterProvider({
    resource,
    readers: [new PeriodicExportingMetricReader({ exporter, exportIntervalMillis, exportTimeoutMillis })],
  });
  metrics.setGlobalMeterProvider(provider);
  return {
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
