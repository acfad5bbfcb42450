import { context, metrics, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { OTLPMetricExporter } from "@opentelemetry/exporter-metrics-otlp-proto";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { MeterProvider, PeriodicExportingMetricReader } from "@opentelemetry/sdk-metrics";
import { BatchSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import { expect, onTestFinished, test } from "vitest";
import { approval, observed } from "../../../test/support/observed.tsx";
import { startReceiver } from "../../../test/support/otlp.ts";
import { botOf } from "../../../test/support/teams.tsx";

test("the standard variables name the service, add headers and compress", async () => {
  const { receiver, chat, flush } = await observed(approval(), {
    OTEL_SERVICE_NAME: "approvals",
    OTEL_RESOURCE_ATTRIBUTES: "deployment.environment.name=prod",
    OTEL_EXPORTER_OTLP_HEADERS: "authorization=Bearer%20abc",
    OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
    OTEL_METRIC_EXPORT_INTERVAL: "200",
  });
  await chat.say("go");
  await expect.poll(() => receiver.metrics["teams_bot.requests.open"]).toMatchObject([{ value: 1 }]);
  await flush();

  expect(receiver.spans[0]?.resource).toMatchObject({
    "service.name": "approvals",
    "deployment.environment.name": "prod",
  });
  for (const { headers } of receiver.requests)
    expect(headers).toMatchObject({ authorization: "Bearer abc", "content-encoding": "gzip" });
});

test.for(["parentbased_traceidratio", "traceidratio"])("%s keeps or drops a run whole", async (sampler) => {
  const { receiver, chat, metric, flush } = await observed(
    botOf(({ step }) => step("one", () => {})),
    { OTEL_TRACES_SAMPLER: sampler, OTEL_TRACES_SAMPLER_ARG: "0.5" },
  );
  // The chance that all of these fall on one side is one in 500 million.
  await Promise.all(Array.from({ length: 30 }, () => chat.say("go")));
  await flush();

  const tracesOf = (name: string) => receiver.spans.flatMap((it) => (it.name === name ? it.trace : [])).sort();
  expect(tracesOf("step one")).toEqual(tracesOf("run test"));
  expect(tracesOf("run test").length % 30).not.toBe(0);
  expect(metric("step.duration")).toMatchObject([{ count: 30 }]);
});

test.for([
  [{ OTEL_SDK_DISABLED: "TRUE" }, undefined],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: "", OTEL_SERVICE_NAME: "approvals" }, undefined],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: "localhost:4318" }, "OTEL_EXPORTER_OTLP_ENDPOINT: use an http://"],
  [{ OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }, "OTEL_EXPORTER_OTLP_PROTOCOL: use http/protobuf"],
] as const)("with %j, telemetry is off and the bot works", async ([variables, problem]) => {
  const { receiver, teams, chat, flush } = await observed(approval(), variables);
  await chat.say("go");
  await chat.lastCard.click("Approve");
  expect(teams.app.runtime.kernel.hooks.timeStep).toBeUndefined();
  await flush();

  expect(receiver.requests).toEqual([]);
  expect(teams.logs.find(({ msg }) => msg === "telemetry is off")?.err.message).toEqual(
    problem && expect.stringContaining(problem),
  );
});

test("an endpoint for one signal is used as it is, and the other signal is not sent", async () => {
  const other = await startReceiver();
  const { receiver, chat, flush } = await observed(approval(), {
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${other.url}/spans`,
    OTEL_METRICS_EXPORTER: "none",
  });
  await chat.say("go");
  await flush();

  expect([new Set(other.requests.map(({ path }) => path)), receiver.requests]).toEqual([new Set(["/spans"]), []]);
});

test("a team's own SDK gets the spans and metrics, and is flushed", async () => {
  const theirs = await startReceiver();
  const exporter = new OTLPMetricExporter({ url: `${theirs.url}/metrics` });
  const meters = new MeterProvider({ readers: [new PeriodicExportingMetricReader({ exporter })] });
  const spanProcessors = [new BatchSpanProcessor({ exporter: new OTLPTraceExporter({ url: theirs.url }) })];
  trace.setGlobalTracerProvider(new TracerProvider({ spanProcessors }));
  metrics.setGlobalMeterProvider(meters);
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  onTestFinished(() => {
    for (const api of [trace, metrics, context]) api.disable();
    return meters.shutdown();
  });
  const { receiver, teams, chat, flush } = await observed(approval(), { OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" });
  await chat.say("go");
  await flush();
  await chat.lastCard.click("Approve");
  await flush();

  const span = (name: string) => theirs.spans.find((it) => it.name === name);
  expect(new Set(theirs.spans.map((it) => it.trace))).toEqual(new Set([span("run test")?.trace]));
  expect(span("upload")).toMatchObject({ parent: span("step deploy")?.id });
  expect(theirs.metrics["teams_bot.request.duration"]).toMatchObject([{ count: 1 }]);
  expect(receiver.requests).toEqual([]);
  expect(teams.logs.filter(({ level }) => level >= 40)).toEqual([]);
});

test("a collector that refuses is logged, and one that hangs holds up neither an approval nor a stop", async () => {
  const { receiver, teams, chat, flush } = await observed(approval(), { OTEL_BSP_SCHEDULE_DELAY: "1" });
  const logged = () => teams.logs.map(({ msg }) => msg);
  receiver.status = 401;
  await chat.say("go");
  await expect.poll(logged).toContain("telemetry could not be sent");

  receiver.status = 0;
  await chat.lastCard.click("Approve");
  expect(await teams.app.records.runs()).toMatchObject([{ status: "completed" }]);
  await flush();
  expect(logged()).toContain("stopped with telemetry or an alert unsent");
  receiver.status = 200;
});
