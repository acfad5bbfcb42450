import type { ConnectedKernel } from "../kernel/kernel.ts";
import { destinationOf, type Signal } from "../settings/telemetry.ts";
import { within } from "../support/time.ts";
import { Alerts } from "./alerts.ts";
import type { Bot } from "./bot.ts";
import type { Providers } from "./telemetry.ts";

/** What is left of a host's 30 seconds after the drain, less a margin. */
const FLUSH_MS = 3000;

/** Where every copy of OpenTelemetry's API keeps what is registered. Looking here loads nothing. */
const REGISTRY = Symbol.for("opentelemetry.js.api.1");

/** Sets up alerts, and telemetry if it is on. Returns the function that sends what is left and stops both. */
export async function startMonitoring(kernel: ConnectedKernel, bot: Bot): Promise<() => Promise<void>> {
  const { hooks, log } = kernel;
  const alerts = new Alerts(kernel, bot);
  hooks.recorded = (entry) => alerts.recorded(entry);
  // A platform may set these variables for every program, so no fault in them keeps the bot from starting.
  const stopTelemetry = await startTelemetry(kernel).catch((err) => log.error({ err }, "telemetry is off"));

  return async () => {
    const flushed = stopTelemetry?.().catch((err) => log.warn({ err }, "telemetry could not be sent"));
    await within<unknown>(FLUSH_MS, Promise.all([alerts.close(), flushed]), () =>
      log.warn("stopped with telemetry or an alert unsent"),
    );
  };
}

/** Flushing is no part of the API, but the SDK's providers have it. */
type Provider = { getDelegate?(): Provider; forceFlush?(): Promise<void> };

async function startTelemetry(kernel: ConnectedKernel): Promise<(() => Promise<unknown>) | undefined> {
  const theirs = { ...(globalThis as { [REGISTRY]?: Providers & { trace?: Provider; metrics?: Provider } })[REGISTRY] };
  // A team's own SDK reads the variables in its own way.
  const ours = (signal: Signal, provider?: Provider) => (provider ? undefined : destinationOf(kernel.env, signal));
  const [traces, metrics] = [ours("traces", theirs.trace), ours("metrics", theirs.metrics)];
  if (!traces && !metrics && !theirs.trace && !theirs.metrics) return undefined;

  const { instrument } = await import("./telemetry.ts");
  const sdk = (traces || metrics) && (await import("./otlp.ts")).startSdk(kernel, { traces, metrics });
  const stopGauges = instrument(kernel, { ...sdk?.providers, ...theirs }, sdk?.withIds);
  // `run` ends the process, so a team's SDK has no later chance to send what it holds.
  const flush = async (provider?: Provider) => (provider?.getDelegate?.() ?? provider)?.forceFlush?.();
  return () => Promise.all([sdk?.stop(), flush(theirs.trace), flush(theirs.metrics)]).finally(stopGauges);
}
