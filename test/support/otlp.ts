import { createServer, type IncomingHttpHeaders } from "node:http";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import protobuf from "protobufjs";
import { onTestFinished } from "vitest";
import type { Wire } from "#engine/testing/connector.ts";
import { listenOnLoopback } from "#engine/testing/loopback.ts";

// The fields of OTLP that the tests read. The decoder shares no code with the exporters' encoder.
const { root } = protobuf.parse(`syntax = "proto3";
  message Value { oneof kind { string string_value = 1; bool bool_value = 2; int64 int_value = 3; double double_value = 4; } }
  message Attribute { string key = 1; Value value = 2; }
  message Resource { repeated Attribute attributes = 1; }

  message Traces { repeated ResourceSpans resource_spans = 1; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
  message ScopeSpans { repeated Span spans = 2; }
  message Span {
    bytes trace_id = 1; bytes span_id = 2; bytes parent_span_id = 4; string name = 5;
    fixed64 start_time_unix_nano = 7; fixed64 end_time_unix_nano = 8;
    repeated Attribute attributes = 9; repeated Link links = 13; Status status = 15;
  }
  message Link { bytes trace_id = 1; }
  message Status { int32 code = 3; }

  message Metrics { repeated ResourceMetrics resource_metrics = 1; }
  message ResourceMetrics { repeated ScopeMetrics scope_metrics = 2; }
  message ScopeMetrics { repeated Metric metrics = 2; }
  message Metric { string name = 1; Numbers gauge = 5; Numbers sum = 7; Histogram histogram = 9; }
  message Numbers { repeated NumberPoint data_points = 1; }
  message NumberPoint { oneof value { double as_double = 4; sfixed64 as_int = 6; } repeated Attribute attributes = 7; }
  message Histogram { repeated HistogramPoint data_points = 1; }
  message HistogramPoint { fixed64 count = 4; optional double sum = 5; repeated Attribute attributes = 9; }
`);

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
    const type = root.lookupType(path.endsWith("metrics") ? "Metrics" : "Traces");
    const isJson = headers["content-type"] === "application/json";
    take(isJson ? JSON.parse(body.toString()) : type.toObject(type.decode(body), { longs: Number }));
    if (receiver.status) response.writeHead(receiver.status).end(isJson ? "{}" : "");
  });
  receiver.url = await listenOnLoopback(server);
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return Object.assign(receiver, { close });
}
