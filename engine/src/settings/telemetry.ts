import { type Env, SettingsError } from "./read.ts";

export type Signal = "traces" | "metrics";
export type Destination = { url: string; protocol: "http/protobuf" | "http/json" };

/**
 * Where OpenTelemetry's standard variables send a signal, if anywhere. The SDK reads the rest of them itself, but it
 * takes a missing or bad address for localhost.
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
