import { type ConnectedKernel, retrieve } from "../kernel/kernel.ts";
import type { RunOutcome } from "../store/documents.ts";
import * as signals from "../store/signals.ts";
import type { ClaimedRun } from "../store/tables.ts";
import { messageOf } from "../support/errors.ts";
import type { Json } from "../support/json.ts";
import { Checkpoints } from "./checkpoints.ts";
import { HoldError, ReplayError, StepFailedError, StepInterruptedError } from "./errors.ts";
import type { Ending } from "./execution.ts";
import { runExits } from "./exits.ts";
import { Journal, readJournal } from "./journal.ts";
import { Pass, type ReplayMode } from "./replay.ts";
import { keepLateResult } from "./resolution.ts";

/** Calls a run's flow, or gives undefined if this build has no such flow. */
export type Program = (pass: Pass) => Promise<unknown> | undefined;

/** Takes the runs that this instance has claimed as far as they can go. */
export class Runner {
  /** Each entry is emptied when its pass ends, or the map's outgrown tables would keep the pass until a full collection. */
  readonly #passes = new Map<string, { pass?: Pass }>();

  constructor(
    private readonly kernel: ConnectedKernel,
    private readonly program: Program,
    private readonly mode: ReplayMode,
  ) {}

  /** A run that has just been made has no journal to read. */
  async execute(run: ClaimedRun, { isNew = false, mode = this.mode }): Promise<void> {
    const { kernel } = this;
    const { id } = run;
    const [journal, received] = isNew
      ? [new Journal([]), []]
      : await retrieve(kernel, (tx) => Promise.all([readJournal(tx, id), signals.ofRun(tx, { id })]));
    const hasEnded = run.status !== "running";
    const pass = new Pass(kernel, run, journal, hasEnded ? "exits" : mode);
    if (run.outcome?.isRestored) return void (await pass.checkpoints.leave(null));

    pass.execution.receive(received);
    const flow = this.program(pass);
    pass.execution.follow(flow ?? Promise.resolve());
    if (hasEnded) return runExits(pass);
    if (flow) return this.#drive(pass);
    // Only a run that has been cancelled meanwhile is not left for others.
    if (!(await pass.checkpoints.decline(`No flow named "${run.flow}" is registered.`)))
      await this.#end(pass, { stopped: true });
  }

  nudge(id: string): void {
    this.#passes.get(id)?.pass?.execution.nudge();
  }

  async #drive(pass: Pass): Promise<void> {
    const { kernel } = this;
    const { run, execution, checkpoints } = pass;
    const resume = async () => {
      const received = await checkpoints.reclaim();
      if (!received) return;
      execution.receive(received);
      await this.#drive(pass);
    };
    const entry: { pass?: Pass } = { pass };
    this.#passes.set(run.id, entry);
    try {
      const ending = await execution.drive(() => kernel.worker.track(run.id, resume()));
      // A step that gave up because the process is stopping has not failed. The next owner takes it from its journal.
      kernel.worker.stopped.throwIfAborted();
      if (ending && (await this.#end(pass, ending))) return;
      // The lease may have been lost, as it is when a step blocks this process until it is taken for dead.
      // Keeping a result waits until nobody has the run, so it must not pass for work on the run.
      for (const { name, result } of execution.unsaved)
        if ("value" in result) kernel.worker.track(`late ${run.id}`, keepLateResult(kernel, run.id, name, result));
    } catch (error) {
      kernel.worker.stopped.throwIfAborted();
      // The store refused what the flow did. Trying again would only fail again, and for ever.
      const failure = await this.#failureOf(run, error);
      await new Checkpoints(kernel, checkpoints.run, 0).end({ ...failure, hasOpenWaits: true, owesExits: true });
    } finally {
      entry.pass = undefined;
      if (this.#passes.get(run.id) === entry) this.#passes.delete(run.id);
    }
  }

  /** Returns false if the lease was lost. */
  async #end({ run, journal, execution, checkpoints, exits, mode }: Pass, ending: Ending): Promise<boolean> {
    const rest = { hasOpenWaits: execution.hasOpenWaits, owesExits: exits.size + journal.owedExits.length > 0 };
    if ("stopped" in ending) return checkpoints.end({ status: "cancelled", outcome: null, ...rest });
    if ("error" in ending) {
      const isMismatch = ending.error instanceof ReplayError || Boolean(journal.firstUnmet);
      if (isMismatch && !execution.isLive && (await checkpoints.decline())) return true;
      return checkpoints.end({ ...(await this.#failureOf(run, ending.error)), ...rest });
    }
    if (mode !== "strict")
      return checkpoints.end({ status: "completed", outcome: { result: ending.value as Json }, ...rest });

    const news = await checkpoints.save();
    if (news?.isStopped) return checkpoints.end({ status: "cancelled", outcome: null, ...rest });
    if (news) await this.execute(checkpoints.run, { mode: "final" });
    return Boolean(news);
  }

  async #failureOf(run: ClaimedRun, error: unknown): Promise<{ status: "failed" | "held"; outcome: RunOutcome }> {
    const { kernel } = this;
    kernel.log.error({ err: error, run: run.id, flow: run.flow }, "flow failed");
    if (!(error instanceof HoldError))
      return { status: "failed", outcome: { error: messageOf(error), step: stepOf(error) } };
    const details = error.explain ? `\n${await retrieve(kernel, error.explain)}` : "";
    return { status: "held", outcome: { error: error.message + details, step: error.step } };
  }
}

/** The step behind an error, also where the flow has wrapped it in one of its own. */
function stepOf(error: unknown, depth = 0): string | undefined {
  if (error instanceof StepFailedError || error instanceof StepInterruptedError) return error.step;
  return error instanceof Error && depth < 5 ? stepOf(error.cause, depth + 1) : undefined;
}

/** What this build would do with a run that does not fit it. */
export type Finding = {
  would: "ask again" | "hold" | "fail" | "wait for its flow" | "miss a clean-up";
  reason: string;
};

/** Replays a run against this build with no effects. Returns undefined if it would go on as it is. */
export async function inspect(
  kernel: ConnectedKernel,
  program: Program,
  run: ClaimedRun,
  journal: Journal,
): Promise<Finding | undefined> {
  const pass = new Pass(kernel, run, journal, "check");
  const { execution } = pass;
  execution.receive(await kernel.db.read((tx) => signals.ofRun(tx, { id: run.id })));
  const flow = program(pass);
  if (!flow) return { would: "wait for its flow", reason: `No flow named "${run.flow}" is registered.` };
  execution.follow(flow);

  const mismatch = await execution.replay();
  if (mismatch)
    return { would: mismatch.error instanceof HoldError ? "hold" : "fail", reason: messageOf(mismatch.error) };
  const reason = execution.requested.find(({ wait }) => wait.difference)?.wait.difference;
  if (reason) return { would: "ask again", reason };
  const gone = journal.owedExits.find(({ name }) => !pass.exits.has(name));
  return gone && { would: "miss a clean-up", reason: `The flow no longer registers "${gone.name}".` };
}
