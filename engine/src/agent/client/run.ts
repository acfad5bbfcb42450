import { type AgentSubscriber, HttpAgent } from "@ag-ui/client";
import type { Event, Message } from "@ag-ui/core";
import { type AgentSettings, agentSettingsOf } from "../../settings/agent.ts";
import type { AgentTurn } from "../context.ts";
import { type Resumed, resumeInput } from "../interrupts/resume.ts";
import { AGENT_LIMITS } from "../limits.ts";
import type { Memory } from "../memory.ts";
import type { Call, Pause } from "../outcome.ts";
import type { Source } from "../tool.ts";
import { withIdFreed } from "../transcript.ts";
import { contextOf, declared } from "./input.ts";
import { Listener } from "./listener.ts";

type Said = { text: string; sources: Source[] };
export type Finished = Said & { messages: Message[]; state: unknown; pauses: Pause[]; streamed: Call[] };
/** A `failure` is fit to show. What lay behind it is in the log. `mayGoOn` says that only our side has ended. */
export type Run = Finished | (Said & { failure: string; mayGoOn?: boolean });

const TOO_SLOW = "The agent took too long to answer.";
/** For an agent to close the connection itself after its last event. */
const GRACE_MS = 2000;

/** How a run ended. A `reason` is fit to show. */
type End = { messages: readonly Message[] } | { reason?: string; err: unknown };

export async function runAgent(turn: AgentTurn, memory: Memory, answers?: Resumed[]): Promise<Run> {
  const { kernel, reply, runId } = turn;
  const settings = agentSettingsOf(kernel.env);
  if (!settings) return { text: "", sources: [], failure: "This bot no longer has an agent." };
  const listener = new Listener(turn, structuredClone(memory.state ?? {}));
  const end = await follow(turn, await connect(settings, memory), listener, settings.timeoutMs, answers);
  kernel.worker.stopped.throwIfAborted();

  const { text, sources, pauses, streamed, state } = listener;
  if (!("err" in end)) return { text, sources, pauses, streamed, messages: listener.completed(end.messages), state };
  if (!reply.preview.stopped.aborted) kernel.log.error({ err: end.err, run: runId }, "agent failed");
  const plainly = listener.hasBegun ? "The agent could not finish its answer." : "I could not reach the agent.";
  const mayGoOn = !listener.ending && (listener.hasBegun || end.reason !== undefined);
  return { text, sources, failure: end.reason ?? plainly, mayGoOn };
}

/** The client's own promise is no guide: it resolves after most failures, and may never settle after an abort. */
function follow(turn: AgentTurn, agent: HttpAgent, listener: Listener, timeoutMs: number, answers?: Resumed[]) {
  const { kernel, reply, options } = turn;
  const input = {
    tools: options.tools?.map(declared),
    context: contextOf(turn),
    ...(answers && resumeInput(answers, kernel.now())),
    abortController: new AbortController(),
  };
  return new Promise<End>((resolve) => {
    let isOver = false;
    const end = (how: End) => {
      if (isOver) return;
      isOver = true;
      for (const timer of [silence, overall]) clearTimeout(timer);
      for (const signal of stoppers) signal.removeEventListener("abort", stop);
      setTimeout(() => input.abortController.abort(), "err" in how ? 0 : GRACE_MS).unref();
      resolve(how);
    };
    const giveUp = (reason: string) => end({ reason, err: new Error(reason) });
    const silence = setTimeout(giveUp, timeoutMs, TOO_SLOW);
    const overall = setTimeout(giveUp, AGENT_LIMITS.runMinutes * 60_000, TOO_SLOW);
    const stop = () => giveUp("The answer was stopped.");
    const stoppers = [reply.preview.stopped, kernel.worker.stopped];
    if (stoppers.some(({ aborted }) => aborted)) return stop();
    for (const signal of stoppers) signal.addEventListener("abort", stop);

    const subscriber: AgentSubscriber = {
      onEvent({ event, messages }) {
        if (isOver) return { stopPropagation: true };
        silence.refresh();
        const stopPropagation = listener.hear(event as Event);
        const { ending, isTooLong } = listener;
        if (isTooLong) giveUp("The agent's answer was too long, so I cut it off.");
        if (ending) end(ending === "finished" ? { messages } : { err: ending });
        return { stopPropagation };
      },
      onTextMessageStartEvent: ({ event, messages }) => ({ messages: withIdFreed(messages, event.messageId) }),
      onToolCallStartEvent({ event, messages }) {
        const renamed = listener.beginCall(event.toolCallId, event.toolCallName, messages);
        return { messages: withIdFreed(renamed ?? messages, event.parentMessageId) ?? renamed };
      },
      onRunFailed({ error }) {
        end({ err: error });
        // Otherwise the client prints the error outside the log.
        return { stopPropagation: true } as object;
      },
    };
    agent.runAgent(input, subscriber).then(
      () => end({ err: new Error("The stream ended before RUN_FINISHED.") }),
      (err) => end({ err }),
    );
  });
}

async function connect(settings: AgentSettings, { threadId, messages, state }: Memory): Promise<HttpAgent> {
  const thread = { url: settings.url, threadId, initialMessages: messages, initialState: state };
  if (settings.kind === "remote") return new HttpAgent({ ...thread, headers: settings.headers });
  const { serveBuiltIn } = await import("./built-in.ts");
  return new HttpAgent({ ...thread, fetch: async (_, request) => serveBuiltIn(settings, request) });
}
