import { setTimeout as sleep } from "node:timers/promises";
import { TestAgent } from "#engine/testing/agent.ts";
import { TestConnector } from "#engine/testing/connector.ts";
import { BOT, user } from "#engine/testing/people.ts";
import { startModel } from "../test/support/model.ts";
import { launch } from "./rig/bot.ts";
import { type Figures, median, quantile } from "./rig/measure.ts";
import { sampleBot } from "./rig/programs.ts";

const END = "END";
const AGENTS = { remote: () => new TestAgent([]).listen(), "built-in": () => startModel() };

type Act = string | (() => unknown);
export type AgentBot = Awaited<ReturnType<typeof launchWithAgent>>;

/** The sample bot as a process of its own, with a scripted agent. */
export async function launchWithAgent(kind: keyof typeof AGENTS) {
  const [source, connector] = [await AGENTS[kind](), await new TestConnector().listen()];
  const bot = await launch(sampleBot(), source.env);
  let heard = (_text: string) => {};
  connector.fault = ({ activity }) => void (activity.text && heard(activity.text));
  /** Resolves when the bot next sends a text with this ending. */
  const hear = (ending = "") =>
    new Promise<void>((resolve) => {
      heard = (text) => text.endsWith(ending) && resolve();
    });

  /** One whole answer in a personal chat, which is a new one by default. */
  async function answer(acts: Act[], chat = connector.newActivityId()) {
    const ended = new Promise((resolve) => source.script.push([...acts, () => resolve(hear(END)), END]));
    const conversation = { id: `a:${chat}`, conversationType: "personal" };
    const activity = { type: "message", text: "go", channelId: "msteams", serviceUrl: connector.url, conversation };
    await fetch(`http://127.0.0.1:${bot.port}/api/messages`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ ...activity, id: connector.newActivityId(), from: user("Ana"), recipient: BOT }),
    });
    await ended;
  }

  async function stop() {
    await bot.stop();
    for (const server of [connector, source]) server.close();
  }
  return { answer, hear, stop, cpuMs: bot.cpuMs };
}

/** From the agent's writing its first text to that text's arrival at the connector. */
export async function agent(): Promise<Figures> {
  const figures: Figures = {};
  for (const kind of ["remote", "built-in"] as const) {
    const bot = await launchWithAgent(kind);
    const taken: number[] = [];
    let arrived: Promise<unknown>;
    const start = () => {
      const startedAt = performance.now();
      arrived = bot.hear().then(() => taken.push(performance.now() - startedAt));
    };
    while (taken.length < 15) await bot.answer([() => sleep(50), start, "Hello ", () => arrived]);
    await bot.stop();
    figures[`${kind} agent`] = {
      "first text, median ms": median(taken),
      "first text, worst ms": quantile(taken, 0.999),
    };
  }
  return figures;
}
