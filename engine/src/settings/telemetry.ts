import { type Env, SettingsError } from "./read.ts";

export type Signal = "traces" | "metrics";
export type Destination = { url: string; protocol: "http/protobuf" | "http/json" };

/**
 * Where OpenTelemetry's standard variables send a signal, if anywhere. The exporters read their headers, compression,
 * time-out and certificates themselves, but take a missing or bad address for localhost.
 */
export function destinationOf(env: Env, signal: Signal): Destination | undefined {
  const read = (name: string) => env[name]?.trim() || undefined;
  const [own, shared] = [`OTEL_EXPORTER_OTLP_${signal.toUpperCase()}_`, "OTEL_EXPORTER_OTLP_"];
  const nameOf = (option: string) => (read(own + option) ? own : shared) + option;
  const [endpointName, protocolName] = [nameOf("ENDPOINT"), nameOf("PROTOCOL")];
  const exporterName = `OTEL_${signal.toUpperCase()}_EXPORTER`;
  const endpoint = read(endpointName);
  const exporters = (read(exporterName) ?? "otlp").toLowerCase().split(/\s*,\s*/);
  if (!endpoint || exporters.includes("none") || read("OTEL_SDK_DISABLED")?.toLowerCase() === "true") return undefined;

  if (!exporters.includes("otlp")) throw new SettingsError([`${exporterName}: use otlp or none.`]);
  const url = URL.parse(endpoint);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new SettingsError([`${endpointName}: use an http:// or https:// address, such as http://localhost:4318.`]);
  const protocol = read(protocolName)?.toLowerCase() ?? "http/protobuf";
  if (protocol !== "http/protobuf" && protocol !== "http/json")
    throw new SettingsError([`${protocolName}: use http/protobuf or http/json, which collectors take on port 4318.`]);

  if (endpointName === `${shared}ENDPOINT`) url.pathname = `${url.pathname.replace(/\/$/, "")}/v1/${signal}`;
  return { url: url.href, protocol };
}

export type Tuning = ReturnType<typeof tuningOf>;

/** A timer that is set for longer fires at once. */
const LONGEST_MS = 2 ** 31 - 1;

/** The standard variables that the SDK leaves to whoever sets it up. A bad one is reported, and its default used. */
export function tuningOf(env: Env, report: (problem: string) => void) {
  function read(name: string, otherwise: string, isValid: (text: string) => boolean, advice: string): string {
    const text = env[name]?.trim().toLowerCase() || otherwise;
    if (isValid(text)) return text;
    report(`${name}: use ${advice}.`);
    return otherwise;
  }
  const isWhole = (text: string) => /^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= LONGEST_MS;
  const whole = (name: string, otherwise: number) =>
    Number(read(name, String(otherwise), isWhole, `a whole number from 1 to ${LONGEST_MS}`));

  const sampler = read(
    "OTEL_TRACES_SAMPLER",
    "parentbased_always_on",
    (text) => /^(parentbased_)?(always_on|always_off|traceidratio)$/.test(text),
    "always_on, always_off or traceidratio, with or without parentbased_ before it",
  );
  const isRatio = (text: string) => Number(text) >= 0 && Number(text) <= 1;
  const ratio = sampler.endsWith("traceidratio")
    ? Number(read("OTEL_TRACES_SAMPLER_ARG", "1", isRatio, "a number from 0 to 1"))
    : Number(sampler.endsWith("always_on"));
  const maxQueueSize = whole("OTEL_BSP_MAX_QUEUE_SIZE", 2048);
  const exportIntervalMillis = whole("OTEL_METRIC_EXPORT_INTERVAL", 60_000);

  return {
    sampling: { ratio, followsParent: sampler.startsWith("parentbased_") },
    batch: {
      maxQueueSize,
      maxExportBatchSize: Math.min(whole("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", 512), maxQueueSize),
      scheduledDelayMillis: whole("OTEL_BSP_SCHEDULE_DELAY", 5000),
      exportTimeoutMillis: whole("OTEL_BSP_EXPORT_TIMEOUT", 30_000),
    },
    readings: {
      exportIntervalMillis,
      exportTimeoutMillis: Math.min(whole("OTEL_METRIC_EXPORT_TIMEOUT", 30_000), exportIntervalMillis),
    },
  };
}
