import type { z } from "zod";
import { type FlowScope, FlowThread } from "../approvals/thread.ts";
import type { FlowSignature } from "../flows/define.ts";
import { ReplayError } from "../flows/errors.ts";
import type { Pass } from "../flows/replay.ts";
import type { Program } from "../flows/runner.ts";
import { runStep, type Step, type StepContext, type StepOptions } from "../flows/steps.ts";
import { type Received, sleep, waitFor } from "../flows/waits.ts";
import { conversationHolder, personHolder, State, type StateKey } from "../kernel/state.ts";
import type { Registry } from "../messaging/handlers.ts";
import type { PersonRef } from "../people/person.ts";
import { asStored } from "../support/json.ts";
import type { Duration } from "../support/time.ts";
import { CALLBACK_FLOW, callBack, publish } from "./callers.ts";
import { type Records, recordsOf } from "./records.ts";

/**
 * What a flow is given. Every `name` is unique within the run, and ties what is stored to that call.
 *
 * @example
 * async function grantFor({ step, sleep, onExit }: FlowContext<unknown>, user: string) {
 *   onExit("revoke", () => directory.revoke(user));
 *   await step("grant", () => directory.grant(user));
 *   await sleep("hold", "4h");
 * }
 */
export type FlowContext<Input> = {
  readonly input: Input;
  /** The conversation where the flow began. */
  readonly thread: FlowThread;
  /** Who started it, if a person did. */
  readonly requester: PersonRef | undefined;
  readonly runId: string;
  readonly step: Step;
  /** Waits for a length of time or until a date, across restarts. */
  sleep(name: string, time: Duration | Date): Promise<void>;
  /** Waits for the event of this name, for `"7d"` by default. One that came earlier has been kept. */
  waitFor<Schema extends z.ZodType>(
    name: string,
    schema: Schema,
    options?: { timeout?: Duration },
  ): Promise<Received<z.output<Schema>>>;
  /**
   * Has `cleanUp` run however the run ends, and again until it succeeds, so it must be safe to repeat. Call it before
   * the step that it undoes.
   */
  onExit(name: string, cleanUp: (context: StepContext) => unknown): void;
  /** Gives the program that started the run its `result` now, while the flow goes on. Once in a run. */
  publish(result: unknown): Promise<void>;
  /** The program that started it over HTTP or MCP, if one did. */
  readonly caller: { readonly name: string; readonly label: string } | undefined;
  /** Each call is a step of its own, so a replay gets the same value and writes nothing twice. */
  readonly conversationState: FlowState;
  /** The requester's. */
  readonly userState: FlowState;
  /** Lists runs and open requests. Call it inside a step. */
  readonly records: Records;
};

type FlowState = Pick<State, "get" | "set" | "update" | "delete">;

/**
 * A named function that may wait, as `defineFlow` returns it.
 *
 * @example
 * const flows: Flow[] = [approval, expense];
 */
export interface Flow<Schema extends z.ZodType = z.ZodType, Result = unknown> extends FlowSignature<Schema, Result> {
  /** Whether the pipeline route may start it. */
  readonly pipeline: boolean;
  run(context: FlowContext<z.output<Schema>>): Promise<Result>;
}

/**
 * A function that may wait for people, events and the clock. It goes on by running again from the top with its stored
 * results, so whatever has an effect or may differ between runs (a call, the clock, a random number) belongs in a
 * `step`. For something that is done at once, a handler is enough.
 *
 * @example
 * export const deploy = defineFlow("deploy", z.object({ version: z.string() }), async ({ input, thread, step }) => {
 *   const answer = await thread.awaitChoice(<Request {...input} />, { name: "decision", about: input });
 *   if (answer.status === "answered" && answer.value === "approve") await step("deploy", () => ship(input.version));
 * });
 */
export function defineFlow<Schema extends z.ZodType, Result>(
  name: string,
  schema: Schema,
  run: (context: FlowContext<z.output<Schema>>) => Promise<Result>,
  { pipeline = false } = {},
): Flow<Schema, Result> {
  return { name, schema, pipeline, run };
}

interface Flows extends Registry {
  readonly flows: ReadonlyMap<string, Flow>;
}

export const programOf =
  (bot: Flows): Program =>
  (pass) => {
    if (pass.run.flow === CALLBACK_FLOW) return callBack(pass);
    const flow = bot.flows.get(pass.run.flow);
    return flow && call(bot, flow, pass);
  };

async function call(bot: Flows, flow: Flow, pass: Pass): Promise<unknown> {
  const { kernel, run, journal } = pass;
  const { requester, conversation } = run.launch;
  const { data: input, error } = flow.schema.safeParse(run.launch.input);
  if (error) throw new ReplayError(`The schema of "${flow.name}" no longer takes this run's input: ${error.message}`);
  const caller = run.launch.caller && { name: run.launch.caller.name, label: run.launch.caller.label };
  const scope: FlowScope = {
    kernel,
    bot,
    pass,
    actor: requester,
    caller,
    runId: run.id,
    perform: (kind, content, prepare, label) => pass.perform(kind, content, prepare, label),
    originalOf: (id) => journal.originalOf(id),
  };
  const step = (name: string, work: (context: StepContext) => unknown, options?: StepOptions) => {
    const result = runStep(pass, name, work, options);
    // A flow may await a step long after it has failed, which Node would take for an unhandled rejection.
    result.catch(() => {});
    return result;
  };
  const value = await flow.run({
    input,
    requester,
    runId: run.id,
    thread: new FlowThread(scope, conversation),
    step: step as Step,
    sleep: (name, time) => sleep(pass, name, time),
    waitFor: (name, schema, options) => waitFor(pass, name, schema, options),
    onExit: (name, cleanUp) => pass.onExit(name, cleanUp),
    publish: (result) => publish(pass, result),
    caller,
    conversationState: new StateInSteps(pass, "conversation", conversationHolder(conversation.id)),
    userState: new StateInSteps(pass, "user", requester?.id && personHolder({ id: requester.id })),
    records: recordsOf(() => {
      if (!pass.callingStep)
        throw new Error("A list differs from one replay to the next, so call `records` inside a step.");
      return kernel.db;
    }),
  });
  return asStored(value);
}

class StateInSteps implements FlowState {
  #calls: Map<string, number> | undefined;

  constructor(
    private readonly pass: Pass,
    private readonly kind: string,
    private readonly holder: string | undefined,
  ) {}

  get<Value>(key: StateKey<Value>): Promise<Value> {
    return this.#step("get", key, (state) => state.get(key)) as Promise<Value>;
  }

  update<Value>(key: StateKey<Value>, change: (current: Value) => Value): Promise<Value> {
    return this.#step("update", key, (state) => state.update(key, change)) as Promise<Value>;
  }

  async set<Value>(key: StateKey<Value>, value: Value): Promise<void> {
    await this.#step("set", key, (state) => state.set(key, value));
  }

  async delete(key: StateKey<unknown>): Promise<void> {
    await this.#step("delete", key, (state) => state.delete(key));
  }

  async #step(verb: string, key: StateKey<unknown>, work: (state: State) => Promise<unknown>): Promise<unknown> {
    const { pass, holder } = this;
    if (!holder) throw new Error("This run has no requester with a Teams id, so it has no `userState`.");
    const state = new State(pass.kernel.db, holder);
    if (pass.callingStep) return work(state);
    const name = `${verb} ${this.kind} state ${key.name}`;
    this.#calls ??= new Map();
    const count = (this.#calls.get(name) ?? 0) + 1;
    this.#calls.set(name, count);
    return runStep(
      pass,
      `${name} ${count}`,
      () => work(state),
      verb === "update" ? {} : { idempotent: true, retries: 5 },
    );
  }
}
