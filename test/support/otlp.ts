import { createServer, type IncomingHttpHeaders } from "node:http";
import { createRequire } from "node:module";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { onTestFinished } from "vitest";
import type { Wire } from "#engine/testing/connector.ts";
import { listenOnLoopback } from "#engine/testing/loopback.ts";

// Decoders that were generated from OTLP's own .proto files. They share no code with the exporters' encoder.
const { collector } = createRequire(import.meta.url)("otlp-schema/build/src/generated/root.js").opentelemetry.proto;
const REQUESTS = {
  traces: collector.trace.v1.ExportTraceServiceRequest,
  metrics: collector.metrics.v1.ExportMetricsServiceRequest,
};

const attributesOf = ({ attributes = [] }: Wire): Wire =>
  Object.fromEntries(attributes.map(({ key, value }: Wire) => [key, Object.values(value)[0]]));
const hex = (id: Uint8Array | string = "") => (typeof id === "string" ? id : Buffer.from(id).toString("hex"));

/** An OTLP receiver on loopback, for protobuf and JSON over HTTP. */
export async function startReceiver() {
  const receiver = {
    url: "",
    /** What to answer. With 0 it never does. */
    status: 200,
    requests: [] as Array<{ path: string; headers: IncomingHttpHeaders; text: string }>,
    spans: [] as Wire[],
    /** The latest data points of each metric. */
    metrics: {} as Record<string, Wire[]>,
  };

  function take({ resourceSpans = [], resourceMetrics = [] }: Wire) {
    for (const { resource, scopeSpans } of resourceSpans) {
      for (const span of scopeSpans.flatMap(({ spans }: Wire) => spans)) {
        receiver.spans.push({
          name: span.name,
          trace: hex(span.traceId),
          id: hex(span.spanId),
          parent: hex(span.parentSpanId),
          links: (span.links ?? []).map(({ traceId }: Wire) => hex(traceId)),
          seconds: (Number(span.endTimeUnixNano) - Number(span.startTimeUnixNano)) / 1e9,
          isError: span.status?.code === 2,
          resource: attributesOf(resource),
          ...attributesOf(span),
        });
      }
    }
    for (const metric of resourceMetrics.flatMap((it: Wire) => it.scopeMetrics).flatMap((it: Wire) => it.metrics)) {
      receiver.metrics[metric.name] = (metric.gauge ?? metric.sum ?? metric.histogram).dataPoints.map((it: Wire) => ({
        value: it.asDouble ?? it.asInt ?? it.sum,
        count: it.count,
        ...attributesOf(it),
      }));
    }
  }

  const server = createServer(async (request, response) => {
    const { url: path = "", headers } = request;
    const sent = await buffer(request);
    const body = headers["content-encoding"] === "gzip" ? gunzipSync(sent) : sent;
    receiver.requests.push({ path, headers, text: body.toString() });
    const type = REQUESTS[path.endsWith("metrics") ? "metrics" : "traces"];
    const isJson = headers["content-type"] === "application/json";
    take(isJson ? JSON.parse(body.toString()) : type.toObject(type.decode(body), { longs: Number }));
    if (receiver.status) response.writeHead(receiver.status).end(isJson ? "{}" : "");
  });
  receiver.url = await listenOnLoopback(server);
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return Object.assign(receiver, { close });
}
