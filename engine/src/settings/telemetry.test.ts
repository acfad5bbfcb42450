import { context, metrics, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { OTLPMetricExporter } from "@opentelemetry/exporter-metrics-otlp-proto";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { MeterProvider, PeriodicExportingMetricReader } from "@opentelemetry/sdk-metrics";
import { BatchSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import { expect, onTestFinished, test } from "vitest";
import { approval, observed } from "../../../test/support/observed.tsx";
import { startReceiver } from "../../../test/support/otlp.ts";
import { botOf, start } from "../../../test/support/teams.tsx";
import { startSdk } from "../bot/otlp.ts";
import { tuningOf } from "./telemetry.ts";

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
  [{}, "teams-bot"],
  [{ WEBSITE_SITE_NAME: "opsbot1" }, "opsbot1"],
] as const)("with %j, the service is named %s", async ([variables, name]) => {
  const [receiver, teams] = [await startReceiver(), await start(approval())];
  const traces = { url: receiver.url, protocol: "http/json" } as const;
  const sdk = startSdk({ ...teams.app.runtime.kernel, env: variables }, { traces });
  trace.getTracer("team").startSpan("query").end();
  await sdk.stop();

  expect(receiver.spans[0]?.resource).toMatchObject({ "service.name": name });
});

test("one signal's headers, compression and protocol win over those for both", async () => {
  const { receiver, chat, flush } = await observed(approval(), {
    OTEL_EXPORTER_OTLP_HEADERS: "x-key=both",
    OTEL_EXPORTER_OTLP_TRACES_HEADERS: "x-key=traces",
    OTEL_EXPORTER_OTLP_METRICS_COMPRESSION: "gzip",
    OTEL_EXPORTER_OTLP_METRICS_PROTOCOL: "http/json",
  });
  await chat.say("go");
  await flush();

  const seen = receiver.requests.map(({ path, headers }) => [
    path,
    [headers["x-key"], headers["content-encoding"], headers["content-type"]],
  ]);
  expect(Object.fromEntries(seen)).toEqual({
    "/v1/traces": ["traces", undefined, "application/x-protobuf"],
    "/v1/metrics": ["both", "gzip", "application/json"],
  });
});

test.for([
  { OTEL_TRACES_EXPORTER: "none" },
  { OTEL_TRACES_SAMPLER: "always_off" },
  { OTEL_TRACES_SAMPLER: "parentbased_always_off" },
  { OTEL_TRACES_SAMPLER: "traceidratio", OTEL_TRACES_SAMPLER_ARG: "0" },
] as Record<string, string>[])("with %j, only metrics are sent", async (variables) => {
  const { receiver, chat, flush } = await observed(approval(), variables);
  await chat.say("go");
  await flush();

  expect(new Set(receiver.requests.map(({ path }) => path))).toEqual(new Set(["/v1/metrics"]));
});

test("a full batch goes without waiting for its delay", async () => {
  const variables = { OTEL_BSP_SCHEDULE_DELAY: "600000", OTEL_BSP_MAX_EXPORT_BATCH_SIZE: "1" };
  const { receiver, chat } = await observed(approval(), variables);
  await chat.say("go");

  await expect.poll(() => receiver.spans.map(({ name }) => name)).toContain("asked");
});

test.for(["OTEL_EXPORTER_OTLP_TIMEOUT", "OTEL_BSP_EXPORT_TIMEOUT"])("%s gives up on a collector", async (name) => {
  // Longer than the test may take, so that only the variable under test can end the wait.
  const patient = { OTEL_EXPORTER_OTLP_TIMEOUT: "600000", OTEL_BSP_EXPORT_TIMEOUT: "600000" };
  const { receiver, teams, chat } = await observed(approval(), {
    ...patient,
    [name]: "50",
    OTEL_BSP_SCHEDULE_DELAY: "1",
  });
  receiver.status = 0;
  await chat.say("go");

  await expect.poll(() => teams.logs.map(({ msg }) => msg)).toContain("telemetry could not be sent");
});

test("a batch fits its queue, and a reading its interval", () => {
  const variables = {
    OTEL_BSP_MAX_QUEUE_SIZE: "100",
    OTEL_BSP_SCHEDULE_DELAY: "7",
    OTEL_METRIC_EXPORT_INTERVAL: "200",
  };

  expect(tuningOf(variables, expect.unreachable)).toMatchObject({
    batch: { maxQueueSize: 100, maxExportBatchSize: 100, scheduledDelayMillis: 7 },
    readings: { exportIntervalMillis: 200, exportTimeoutMillis: 200 },
  });
});

test.for([
  ["OTEL_TRACES_SAMPLER", "xray"],
  ["OTEL_TRACES_SAMPLER_ARG", "10%"],
  ["OTEL_BSP_MAX_QUEUE_SIZE", "0"],
  ["OTEL_METRIC_EXPORT_INTERVAL", "9999999999"],
] as const)("%s=%s is logged, and its default is used", async ([name, value]) => {
  const { teams, chat, span, flush } = await observed(approval(), {
    OTEL_TRACES_SAMPLER: "traceidratio",
    [name]: value,
  });
  await chat.say("go");
  await flush();

  expect(span("asked")).toBeDefined();
  expect(teams.logs.find(({ msg }) => msg === "a telemetry setting was ignored")?.problem).toContain(`${name}: use`);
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

test("a team's SDK that an older copy of the API has registered gets them too", async () => {
  const theirs = await startReceiver();
  const spanProcessors = [new BatchSpanProcessor({ exporter: new OTLPTraceExporter({ url: theirs.url }) })];
  const [provider, manager] = [new TracerProvider({ spanProcessors }), new AsyncLocalStorageContextManager().enable()];
  const registry = Symbol.for("opentelemetry.js.api.1");
  const before = Reflect.get(globalThis, registry);
  Reflect.set(globalThis, registry, { version: "1.9.1", trace: provider, context: manager });
  onTestFinished(() => void Reflect.set(globalThis, registry, before));
  const upload = () => provider.getTracer("team").startSpan("upload", {}, manager.active()).end();
  const { chat, metric, flush } = await observed(botOf(({ step }) => step("one", upload)));
  await chat.say("go");
  await flush();

  const [inner, step] = theirs.spans;
  expect([inner, step]).toMatchObject([{ name: "upload", parent: step?.id }, { name: "step one" }]);
  expect(metric("step.duration")).toMatchObject([{ count: 1 }]);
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
