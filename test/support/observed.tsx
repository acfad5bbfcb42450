import { trace } from "@opentelemetry/api";
import { onTestFinished, vi } from "vitest";
import type { Bot } from "#kit";
import { startReceiver } from "./otlp.ts";
import { ana, ben, botOf, start, YesNo } from "./teams.tsx";

export const approval = () =>
  botOf(async ({ thread, step, onExit }) => {
    await step("look up", () => trace.getTracer("team").startSpan("query").end());
    onExit("tidy", () => {});
    await thread.awaitChoice(<YesNo />, { name: "question" });
    await step("deploy", async () => {
      await new Promise(setImmediate);
      trace.getTracer("team").startSpan("upload").end();
    });
  });

/** A bot that sends to a receiver of its own. A stop flushes, so `flush` restarts the bot. */
export async function observed(bot: Bot, variables: Record<string, string> = {}) {
  const receiver = await startReceiver();
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url, ...variables };
  // The exporters read some of them from the process.
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const teams = await start(bot, { env, allowFailures: true });
  const span = (name: string) => receiver.spans.find((it) => it.name === name);
  const metric = (name: string) => receiver.metrics[`teams_bot.${name}`];
  return { receiver, teams, chat: teams.groupChat(ana, ben), span, metric, flush: () => teams.restart() };
}
