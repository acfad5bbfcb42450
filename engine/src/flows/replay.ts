import { ask, specFor } from "../approvals/ask.ts";
import { type ChoiceOptions, differenceBetween } from "../approvals/question.ts";
import type { Bot } from "../bot/bot.ts";
import type { CardNode } from "../cards/tree.ts";
import { record } from "../kernel/audit.ts";
import type { ConnectedKernel, Effect } from "../kernel/kernel.ts";
import { queueNotice } from "../messaging/outbox.ts";
import type { Scope } from "../messaging/thread.ts";
import type { Conversation } from "../people/person.ts";
import type { Answer, Result } from "../store/documents.ts";
import type { ClaimedRun } from "../store/tables.ts";
import { digestOf, newId } from "../support/ids.ts";
import { asStored, type Json } from "../support/json.ts";
import type { StepOptions } from "./define.ts";
import { messageOf, nestedWaitError, ReplayError, StepFailedError, StepInterruptedError } from "./errors.ts";
import type { Execution, Wait } from "./execution.ts";
import type { History } from "./journal.ts";
import { subjectOfRun } from "./lifecycle.ts";

/** A step that takes the process down each time must not do so for ever. */
const MOST_STARTS = 5;

/**
 * How closely a replay must match. `strict` treats changed wording as a fault too, which is how tests find a flow that
 * differs between passes; `final` is the extra pass that they make over a flow that has ended.
 */
export type ReplayMode = "lenient" | "strict" | "final";

type Work = (context: { idempotencyKey: string }) => unknown;

/** Decides, for each thing that a flow does, whether the journal has it already or it must happen now. */
export class FlowScope implements Scope {
  constructor(
    readonly kernel: ConnectedKernel,
    readonly bot: Bot,
    private readonly run: ClaimedRun,
    private readonly history: History,
    private readonly execution: Execution,
    private readonly mode: ReplayMode,
  ) {}

  get actor() {
    return this.run.launch.requester;
  }

  get runId() {
    return this.run.id;
  }

  originalOf(id: string): string {
    return this.history.originalOf(id);
  }

  async perform(kind: string, content: unknown, prepare: (id: string) => Effect): Promise<string> {
    const { execution, history } = this;
    const digest = digestOf([kind, content]);
    const earlier = execution.isLive ? undefined : history.match(digest);
    if (earlier) return earlier;
    const id = newId(this.kernel.now());
    if (this.mode === "final" || (this.mode === "strict" && execution.isInThePast)) {
      return execution.halt(new ReplayError(`A \`${kind}\` differs from the one made on the first pass.`));
    }
    if (!execution.isInThePast) execution.perform({ type: "effect", kind, digest, id }, prepare(id));
    else if (kind === "post") history.standIn(id);
    return id;
  }

  async step(name: string, work: Work, { idempotent = false }: StepOptions = {}): Promise<Json | undefined> {
    const entry = this.#meet("step", name);
    const begin = { event: { type: "step", name, idempotent } } as const;
    const isSafeToRepeat =
      idempotent && entry?.event.type === "step" && entry.event.idempotent && entry.starts < MOST_STARTS;
    let wait: Wait = { name, begin, work: () => this.#attempt(name, work) };
    if (entry?.result) wait = { name, recorded: entry };
    else if (entry && !entry.retry && !isSafeToRepeat) wait = this.#interrupted(name);

    const result = await this.execution.waitFor(wait);
    if ("error" in result) throw new StepFailedError(name, result.error);
    if ("interrupted" in result) throw new StepInterruptedError(name);
    // The flow gets a copy, so that changing it cannot change what the journal is about to store.
    return asStored(result.value);
  }

  async awaitChoice(where: Conversation, tree: CardNode, options: ChoiceOptions): Promise<Answer> {
    const { name } = options;
    const id = this.history.requestId(name) ?? newId(this.kernel.now());
    const request = specFor(this.run, id, where, tree, options);
    this.bot.assertActions(request.buttons);
    const question = { buttons: request.buttons, fields: request.fields, rule: request.rule, conversation: where.id };
    const digest = this.mode === "lenient" ? undefined : digestOf([where.id, tree]);
    const effect = this.history.requestId(name) ? undefined : ask(this.kernel, this.run.id, id, request, options);
    const entry = this.#meet("choice", name);

    let wait: Wait = { name, choice: id, begin: { event: { type: "choice", name, id, digest, question }, effect } };
    if (entry?.event.type === "choice") {
      const reworded = digest && entry.event.digest !== digest ? "its card differs from the first pass" : undefined;
      const difference = differenceBetween(entry.event.question, question) ?? reworded;
      if (difference)
        return this.execution.halt(new ReplayError(`"${name}" is no longer the same question: ${difference}.`));
      wait = entry.result ? { name, recorded: entry } : { name, choice: id };
    }
    return ((await this.execution.waitFor(wait)) as { value: Answer }).value;
  }

  #meet(type: "step" | "choice", name: string) {
    // A replay skips a finished step's code, so it would never come to this call again.
    const outer = this.execution.stepsThatMayBeCalling;
    if (outer.length > 0) throw nestedWaitError(name, outer);
    try {
      return this.history.meet(type, name);
    } catch (error) {
      if (error instanceof ReplayError) void this.execution.halt(error);
      throw error;
    }
  }

  async #attempt(name: string, work: Work): Promise<Result> {
    try {
      return { value: asStored(await work({ idempotencyKey: `${this.run.id}-${digestOf(name)}` })) };
    } catch (err) {
      this.kernel.log.warn({ err, run: this.run.id }, "step failed");
      return { error: messageOf(err) };
    }
  }

  #interrupted(name: string): Wait {
    const { kernel, run } = this;
    const result = { interrupted: true } as const;
    const effect: Effect = async (tx) => {
      await record(kernel, tx, "step-interrupted", subjectOfRun(run), undefined, { flow: run.flow, step: name });
      const what = `I was interrupted during “${name}” and will not repeat it.`;
      const notice = `${what} Its outcome needs checking: it may or may not have happened. Reference: ${run.id}`;
      await queueNotice(kernel, tx, run.launch.conversation, notice);
    };
    return { name, begin: { event: { type: "result", name, result }, effect }, work: async () => result };
  }
}
