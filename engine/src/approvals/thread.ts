import type { z } from "zod";
import { type CardNode, type Content, toTree } from "../cards/tree.ts";
import type { FlowSignature } from "../flows/define.ts";
import type { Pass, Replaced } from "../flows/replay.ts";
import { awaitChild, type ChildOutcome } from "../flows/waits.ts";
import { record } from "../kernel/audit.ts";
import type { Effect } from "../kernel/kernel.ts";
import { because, wordsFor } from "../languages/index.ts";
import { queueNotice } from "../messaging/outbox.ts";
import { type Scope, type StartOptions, Thread } from "../messaging/thread.ts";
import type { Conversation, PersonRef } from "../people/person.ts";
import type { Answer, RequestSpec } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as requests from "../store/requests.ts";
import { newId } from "../support/ids.ts";
import { asStored, type Json } from "../support/json.ts";
import { ask, specFor } from "./ask.ts";
import { cancelRequest, subjectOf } from "./endings.ts";
import { disagreementIn } from "./quorum.tsx";
import { askedDetailOf } from "./shown.ts";
import { differenceBetween, type Memo, memoOf, type RequestOptions } from "./terms.ts";

export type FlowScope = Scope & { readonly pass: Pass };

/**
 * A flow's view of a conversation. Each call takes effect once, however often the flow is replayed.
 *
 * @example
 * const answer = await thread.to(manager).awaitChoice(<Request {...input} />, { name: "sign-off", approvers: [manager] });
 */
export class FlowThread extends Thread {
  constructor(
    /** @internal */
    override readonly scope: FlowScope,
    conversation: Conversation,
  ) {
    super(scope, conversation);
  }

  /**
   * Posts a card and waits, for days and across restarts, until someone entitled clicks one of its buttons or the
   * request ends another way. The card then shows the outcome. The buttons need no `onClick`.
   */
  async awaitChoice<const Value extends Json | undefined = Json | undefined>(
    card: Content,
    options: RequestOptions<Value>,
  ): Promise<Answer<Value>> {
    return (await awaitAnswer(this.scope, this.conversation, toTree(card), options)) as Answer<Value>;
  }

  /**
   * Ends one of this run's requests as `cancelled`, unless it has ended already. The flow goes on.
   *
   * @example
   * const first = await Promise.race([thread.awaitChoice(card, { name: "lead" }), sleep("patience", "1h")]);
   * await thread.withdraw("lead", "it went to the second line");
   */
  async withdraw(name: string, reason = because("it is no longer needed")): Promise<void> {
    const { kernel, pass } = this.scope;
    if (!pass.keyOf(name)) throw new Error(`This run has asked no request named "${name}".`);
    await pass.perform(
      "withdraw",
      name,
      () => (tx) => cancelRequest(kernel, tx, pass.keyOf(name) ?? "", { byRun: pass.run.id, reason }),
    );
  }

  /**
   * Starts another flow and waits for its result. While that one is failed or held, this one goes on waiting, and if
   * this one ends first, that one is cancelled. To let it run on by itself, use `start`.
   *
   * @example
   * const review = await thread.awaitFlow(securityReview, { version }, { name: "review" });
   */
  async awaitFlow<Schema extends z.ZodType, Result>(
    flow: FlowSignature<Schema, Result>,
    input: z.input<Schema>,
    options: Pick<StartOptions, "queue"> & { name: string; requester?: PersonRef },
  ): Promise<ChildOutcome<Result>> {
    const child = { flow: flow.name, launch: this.launchOf(flow, input, options), queue: options.queue };
    return (await awaitChild(this.scope.pass, options.name, child)) as ChildOutcome<Result>;
  }

  protected override in(conversation: Conversation): this {
    return new FlowThread(this.scope, conversation) as this;
  }
}

/** A request is a wait whose signal is its answer, and which counts only for what was asked. */
async function awaitAnswer(
  { kernel, bot, pass }: FlowScope,
  where: Conversation,
  tree: CardNode,
  options: RequestOptions,
): Promise<Answer> {
  const { name } = options;
  const { run } = pass;
  // The id is part of the card, so the card that was shown is drawn again under its own.
  const id = pass.keyOf(name) ?? newId(kernel.now());
  const spec = specFor(run, id, where, tree, options);
  bot.assertActions(spec.buttons);
  const memo = memoOf(spec);

  const askAgain = ({ key = "", difference }: Replaced) => {
    const next = newId(kernel.now());
    const again = specFor(run, next, where, tree, options);
    const asking = ask(kernel, run.id, next, again, options);
    const effect: Effect = async (tx) => {
      const earlier = await requests.lock(tx, key);
      await cancelRequest(kernel, tx, key, { byRun: run.id, reason: because("the request has changed") });
      if (earlier && (difference || earlier.answer?.status === "answered")) {
        await record(kernel, tx, "changed", subjectOf(earlier), undefined, {
          flow: run.flow,
          name,
          difference,
          replacedBy: next,
        });
        await queueNotice(
          kernel,
          tx,
          where,
          wordsFor(where)(
            "This request has changed since it was shown, so no earlier answer counts. I am asking again.",
          ),
        );
      }
      await asking(tx);
    };
    return { key: next, memo: memoOf(again), effect };
  };

  const result = await pass.wait<Memo>({
    kind: "request",
    name,
    mayReopen: true,
    open: (replaced) =>
      replaced ? askAgain(replaced) : { key: id, memo, effect: ask(kernel, run.id, id, spec, options) },
    // One that expired or was cancelled gave no consent that could be spent on something else.
    compare: (asked, answer) =>
      answer === undefined || (answer as Answer | null)?.status === "answered"
        ? (differenceBetween(asked, memo) ?? disagreementIn(spec, answer as Answer | undefined))
        : undefined,
    refuse: ({ sent }) => (sent.value === null ? "reopen" : undefined),
    explain: (tx) => bothVersions(tx, id, spec),
  });
  // A copy, so that changing it cannot change what the journal is about to store.
  return asStored((result as { value?: unknown }).value) as Answer;
}

async function bothVersions(tx: Transaction, id: string, spec: RequestSpec): Promise<string> {
  const asked = await requests.find(tx, { id });
  if (!asked) return "";
  const describe = (version: RequestSpec) => {
    const { flow, name, expiresAt, ...shown } = askedDetailOf({ ...asked, spec: version });
    return JSON.stringify({ ...shown, about: version.about });
  };
  return `Shown: ${describe(asked.spec)}\nNow: ${describe(spec)}`;
}
