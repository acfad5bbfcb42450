import { AsyncLocalStorage } from "node:async_hooks";
import type { ConnectedKernel, Effect } from "../kernel/kernel.ts";
import type { Result } from "../store/documents.ts";
import type { ClaimedRun } from "../store/tables.ts";
import { digestOf, newId } from "../support/ids.ts";
import type { Json } from "../support/json.ts";
import { Checkpoints, type Signal } from "./checkpoints.ts";
import { HoldError, ReplayError } from "./errors.ts";
import { Execution, type Wait } from "./execution.ts";
import type { Entry, Journal } from "./journal.ts";

/**
 * How a pass treats its journal. `strict` takes any difference for a fault, which is how tests find a flow that differs
 * between passes, and `final` is the extra pass that they make over a flow that has ended. `check` and `exits` begin
 * nothing: one looks for differences, and the other ignores them to find the run's exits.
 */
export type ReplayMode = "lenient" | "strict" | "final" | "check" | "exits";

/** What makes one kind of wait: a timer, an event, a child flow or a request. */
export type WaitPlan<Memo extends Json> = {
  kind: string;
  name: string;
  /** Called when it begins, and again if it must begin anew. `key` names its signal, and `memo` goes in the journal. */
  open(replaced?: Replaced): { key?: string; until?: number; memo?: Memo; effect?: Effect };
  /** How this call differs from the wait in the journal, if that matters. `value` is its signal's, if one has come. */
  compare?(memo: Memo, value: unknown): string | undefined;
  /** Whether a wait that differs may begin anew. Otherwise the run is held. */
  mayReopen?: boolean;
  /** For the operator of a held run. */
  explain?: HoldError["explain"];
  /** Called on a signal that the flow is not to get: `"reopen"` begins anew, and after an effect the wait goes on. */
  refuse?(signal: Signal): "reopen" | Effect | undefined;
};

export type Replaced = { key: string | undefined; difference: string | undefined };

/** A wait that is different each time would otherwise begin anew for ever. */
const MOST_CHANGES = 2;

const runningStep = new AsyncLocalStorage<{ pass: Pass; name: string }>();

/** One pass over a flow's function. It decides, for each thing that the flow does, whether the journal has it already. */
export class Pass {
  readonly checkpoints: Checkpoints;
  readonly execution: Execution;
  readonly exits = new Map<string, (context: never) => unknown>();
  readonly #keys = new Map<string, string | undefined>();

  constructor(
    readonly kernel: ConnectedKernel,
    readonly run: ClaimedRun,
    readonly journal: Journal,
    readonly mode: ReplayMode,
  ) {
    this.checkpoints = new Checkpoints(kernel, run, journal.pages.length);
    this.execution = new Execution(kernel, journal, this.checkpoints);
  }

  /** The step or exit whose code is calling, if any. */
  get callingStep(): string | undefined {
    const step = runningStep.getStore();
    return step?.pass === this ? step.name : undefined;
  }

  inStep<T>(name: string, work: () => T): T {
    return runningStep.run({ pass: this, name }, work);
  }

  /** The key of the signal that the wait of this name is for, as far as this pass and the journal know. */
  keyOf(name: string): string | undefined {
    const event = this.journal.entries.get(name)?.event;
    return this.#keys.get(name) ?? (event?.type === "wait" ? event.key : undefined);
  }

  /** Has an effect happen once, and returns the id that it was prepared with. `label` is the flow of a `start`. */
  async perform(kind: string, content: unknown, prepare: (id: string) => Effect, label?: string): Promise<string> {
    const { execution, journal, mode, callingStep } = this;
    const isStart = kind === "start" && !callingStep;
    const digest = digestOf(callingStep ? [callingStep, kind, content] : [kind, content]);
    const earlier = (callingStep || isStart || !execution.isLive) && this.#orHalt(() => journal.match(digest));
    if (earlier) return earlier;
    const id = newId(this.kernel.now());

    if (!callingStep) {
      if (mode === "final" || (mode === "strict" && execution.isInThePast)) {
        return execution.halt(new ReplayError(`A \`${kind}\` differs from the one made on the first pass.`));
      }
      const started = isStart && journal.matchStart(label);
      if (started) return started;
      if (isStart && execution.isInThePast && mode !== "exits") {
        return execution.halt(new ReplayError(`The flow now starts "${label}" at a point that this run has passed.`));
      }
      if (execution.isInThePast || mode === "check" || mode === "exits") {
        if (kind === "post") journal.standIn(id);
        return id;
      }
    }
    const event = {
      type: "effect",
      kind: callingStep && kind === "post" ? "post in step" : kind,
      digest,
      id,
      label,
    } as const;
    execution.perform({ event, effect: prepare(id) }, { isDeferred: kind === "withdraw" });
    return id;
  }

  /** What the journal holds on a step or wait that the flow has now come to. */
  meet(kind: string, name: string): Entry | undefined {
    this.#refuseInStep(name);
    return this.#orHalt(() => this.journal.meet(kind, name));
  }

  /** Marks a beginning that a replay must be patient for. */
  get lateness(): { isLate?: true } {
    return this.execution.isFlowsTurn ? {} : { isLate: true };
  }

  onExit(name: string, work: (context: never) => unknown): void {
    this.#refuseInStep(name);
    if (typeof work !== "function") throw new TypeError("onExit takes a name and a function.");
    this.journal.claim(name);
    this.exits.set(name, work);
    const isDry = this.mode === "check" || this.mode === "exits";
    if (!this.journal.exits.has(name) && !isDry) this.execution.perform({ event: { type: "exit", name } });
  }

  /** The one way to wait. The run lets go of its process meanwhile. */
  async wait<Memo extends Json>(plan: WaitPlan<Memo>): Promise<Result> {
    const { execution, mode } = this;
    const { kind, name } = plan;
    const entry = this.meet(kind, name);
    if (entry?.event.type !== "wait") return execution.waitFor(this.#opening(plan));
    const { key, until, memo } = entry.event;
    if (entry.isReopened) return execution.waitFor(this.#opening(plan, { key, difference: undefined }));

    const known = entry.result ?? execution.signalFor(key ?? "")?.sent;
    const value = known && "value" in known ? known.value : undefined;
    const difference = mode === "exits" ? undefined : plan.compare?.(memo as Memo, value);
    if (!difference)
      return execution.waitFor(entry.result ? { name, recorded: entry } : this.#listening(plan, key, until));

    const problem = `"${name}" is no longer the same ${kind}: ${difference}.`;
    if (mode === "strict" || mode === "final") return execution.halt(new ReplayError(problem));
    if (!plan.mayReopen || entry.starts >= MOST_CHANGES || this.journal.hasWorkAfter(entry)) {
      return execution.halt(new HoldError(name, problem, plan.explain));
    }
    this.journal.reopen(entry);
    return execution.waitFor({ ...this.#opening(plan, { key, difference }), difference: problem });
  }

  #opening<Memo extends Json>(plan: WaitPlan<Memo>, replaced?: Replaced): Wait {
    const { kind, name } = plan;
    const { key, until, memo, effect } = plan.open(replaced);
    const isChanged = replaced?.difference ? true : undefined;
    const wait = this.#listening(plan, key, until);
    wait.begin = { event: { type: "wait", kind, name, key, until, memo, isChanged, ...this.lateness }, effect };
    return wait;
  }

  #listening<Memo extends Json>(plan: WaitPlan<Memo>, key: string | undefined, until: number | undefined): Wait {
    const { name } = plan;
    this.#keys.set(name, key);
    const refuse = (signal: Signal): Wait | undefined => {
      const effect = plan.refuse?.(signal);
      if (effect === "reopen") return this.#opening(plan, { key, difference: undefined });
      const event = { type: "effect", kind: "refusal", digest: signal.digest, id: name } as const;
      return effect && { name, key, until, refuse, begin: { event, effect } };
    };
    return { name, key, until, refuse };
  }

  /** A replay skips a finished step's code, so it would never come to this call again. */
  #refuseInStep(name: string): void {
    const outer = this.callingStep;
    if (!outer) return;
    throw new Error(
      `"${name}" was reached inside the step "${outer}". A step cannot wait: call it from the flow itself.`,
    );
  }

  #orHalt<T>(look: () => T): T {
    try {
      return look();
    } catch (error) {
      if (error instanceof ReplayError) void this.execution.halt(error);
      throw error;
    }
  }
}
