import { FlowThread } from "../approvals/thread.ts";
import type { Bot } from "../bot/bot.ts";
import { type ConnectedKernel, retrieve } from "../kernel/kernel.ts";
import type { RunOutcome } from "../store/documents.ts";
import * as requests from "../store/requests.ts";
import * as runs from "../store/runs.ts";
import type { ClaimedRun } from "../store/tables.ts";
import { asStored, type Json } from "../support/json.ts";
import { Checkpoints } from "./checkpoints.ts";
import type { Step } from "./define.ts";
import { messageOf, ReplayError, StepFailedError, StepInterruptedError } from "./errors.ts";
import { Execution } from "./execution.ts";
import { History } from "./journal.ts";
import { FlowScope, type ReplayMode } from "./replay.ts";

export type Pass = {
  /** A run that has just been made has no journal to read. */
  isNew: boolean;
  mode: ReplayMode;
};

/** Takes a claimed run as far as it can go: to its end, or to a question that nobody has answered yet. */
export async function executeRun(kernel: ConnectedKernel, bot: Bot, run: ClaimedRun, pass: Pass): Promise<void> {
  const { id } = run;
  const [pages, answers] = pass.isNew
    ? [[], []]
    : await retrieve(
        kernel,
        async (tx) => [await runs.readJournal(tx, { id }), await requests.answersOfRun(tx, { id })] as const,
      );
  const history = new History(
    pages.flatMap((page) => page.events),
    answers,
  );
  const checkpoints = new Checkpoints(kernel, run, pages.length);
  const execution = new Execution(history, checkpoints);
  const scope = new FlowScope(kernel, bot, run, history, execution, pass.mode);

  try {
    const ending = await execution.drive(callFlow(bot, run, scope), answers);
    if (!ending) return;
    // A step that gave up because the process is stopping has not failed. The next owner takes it from its journal.
    kernel.worker.stopped.throwIfAborted();
    if ("error" in ending) await checkpoints.fail(failureOf(kernel, run, ending.error));
    else if (pass.mode !== "strict") await checkpoints.complete({ result: ending.value as Json }, execution);
    else if (await checkpoints.save([])) await executeRun(kernel, bot, run, { isNew: false, mode: "final" });
  } catch (error) {
    kernel.worker.stopped.throwIfAborted();
    // The store refused what the flow did. Trying again would only fail again, and for ever.
    await new Checkpoints(kernel, run, 0).fail(failureOf(kernel, run, error));
  }
}

async function callFlow(bot: Bot, { id, flow: name, launch }: ClaimedRun, scope: FlowScope): Promise<unknown> {
  const flow = bot.flows.get(name);
  if (!flow) throw new ReplayError(`No flow named "${name}" is registered.`);
  const step = (...args: Parameters<FlowScope["step"]>) => {
    const result = scope.step(...args);
    // A flow may await a step long after it has failed, which Node would take for an unhandled rejection.
    result.catch(() => {});
    return result;
  };
  const value = await flow.run({
    input: flow.schema.parse(launch.input),
    thread: new FlowThread(scope, launch.conversation),
    step: step as Step,
    requester: launch.requester,
    runId: id,
  });
  return asStored(value);
}

function failureOf({ log }: ConnectedKernel, run: ClaimedRun, error: unknown): RunOutcome {
  log.error({ err: error, run: run.id, flow: run.flow }, "flow failed");
  const step = error instanceof StepFailedError || error instanceof StepInterruptedError ? error.step : undefined;
  return { error: messageOf(error), step };
}
