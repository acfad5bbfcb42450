// All that the agent may use beyond the engine's exports. Nothing here is promised to a team's code.
import type { Logger } from "pino";
import { cancelRequest } from "../approvals/endings.ts";
import { identify, mayAnswer } from "../approvals/rule.ts";
import { bindControls } from "../cards/buttons.ts";
import { type Content, toTree } from "../cards/tree.ts";
import { startRun } from "../flows/lifecycle.ts";
import { type Kernel, persist } from "../kernel/kernel.ts";
import { conversationHolder } from "../kernel/state.ts";
import type { FileContent, Transport } from "../kernel/transport.ts";
import { capabilitiesOf } from "../messaging/channels.ts";
import { renderFor } from "../messaging/compose.ts";
import { queueEditOfOwn, queuePost } from "../messaging/outbox.ts";
import type { Thread } from "../messaging/thread.ts";
import type { Conversation, Person, PersonRef } from "../people/person.ts";
import { type AgentSettings, agentSettingsOf } from "../settings/agent.ts";
import type { Transaction } from "../store/index.ts";
import * as messages from "../store/messages.ts";
import * as pending from "../store/pending.ts";
import * as requests from "../store/requests.ts";
import * as runs from "../store/runs.ts";
import * as state from "../store/state.ts";
import { newId } from "../support/ids.ts";
import type { Json } from "../support/json.ts";

// Pure functions and types, shared so that the agent words and judges things as the rest of the engine does.
export { describeAnswer } from "../approvals/card.tsx";
export { listNames, mayAnswer, ruleFor } from "../approvals/rule.ts";
export type { ChoiceOptions } from "../approvals/terms.ts";
export { textMessage } from "../cards/renderer.ts";
export { mayHaveArrived, retryDelay } from "../messaging/retry.ts";
export type { AgentSettings, BuiltInAgent } from "../settings/agent.ts";
export { idFrom, newId } from "../support/ids.ts";
export { asStored } from "../support/json.ts";
export { pagesOf, quote } from "../support/text.ts";
export { millisecondsOf } from "../support/time.ts";

/** The running bot, as seen from one conversation. */
export interface Internals {
  readonly conversation: Conversation;
  readonly capabilities: ReturnType<typeof capabilitiesOf>;
  readonly agentSettings: AgentSettings | undefined;
  readonly log: Logger;
  /** Aborted once this process has stopped working. */
  readonly stopped: AbortSignal;
  /** Sends at once and once only, bypassing the outbox. */
  readonly transport: Transport;
  now(): number;
  /** Waits out a database outage, so committing `work` twice must be harmless. */
  transaction<T>(work: (tx: ConversationTransaction) => Promise<T>): Promise<T>;
  /** Commits `work` as one of the thread's own effects, which is to say once. `runId` is for the run that it starts. */
  starting(flow: string, work: (tx: ConversationTransaction, runId: string) => Promise<void>): Promise<unknown>;
}

export function internalsOf({ scope, conversation }: Thread): Internals {
  const { kernel } = scope;
  const here = (tx: Transaction) => new ConversationTransaction(kernel, tx, conversation);
  return {
    conversation,
    capabilities: capabilitiesOf(conversation),
    agentSettings: agentSettingsOf(kernel.env),
    log: kernel.log,
    stopped: kernel.worker.stopped,
    transport: kernel.transport,
    now: () => kernel.now(),
    transaction: (work) => persist(kernel, (tx) => work(here(tx))),
    starting: (flow, work) => scope.perform("start", flow, (id) => (tx) => work(here(tx), id)),
  };
}

type QueuedRun = { id: string; flow: string; requester: PersonRef | undefined };

type OpenRequest = {
  id: string;
  requester: PersonRef | undefined;
  mayAnswer(person: Person): boolean;
  cancel(by: Person, reason?: string): Promise<unknown>;
};

/** Changes to one conversation that are committed together. A team's code commits each on its own. */
export class ConversationTransaction {
  constructor(
    private readonly kernel: Kernel,
    private readonly tx: Transaction,
    private readonly conversation: Conversation,
  ) {}

  /** Reads a value of the conversation's state, and holds it until the commit. */
  async lockValue(name: string): Promise<unknown> {
    await this.tx.lock(`${name}/${this.conversation.id}`);
    return (await state.read(this.tx, { holder: conversationHolder(this.conversation.id), name }))?.stored.value;
  }

  /** Undefined removes it. */
  async setValue(name: string, value: unknown): Promise<void> {
    const key = { holder: conversationHolder(this.conversation.id), name };
    await (value === undefined ? state.remove(this.tx, key) : state.write(this.tx, { ...key, stored: { value } }));
  }

  /** Puts a finished activity in the outbox. With an `activityId`, it replaces that activity. */
  send(message: { id: string; body: object; run: string; activityId?: string }): Promise<void> {
    return queuePost(this.kernel, this.tx, this.conversation, message);
  }

  /** A second post under one id does nothing. */
  post(content: Content, id = newId(this.kernel.now())): Promise<void> {
    return queuePost(this.kernel, this.tx, this.conversation, this.#render(id, content));
  }

  /** Null deletes the message. */
  edit(id: string, content: Content | null): Promise<void> {
    return queueEditOfOwn(this.kernel, this.tx, content === null ? { id, body: null } : this.#render(id, content));
  }

  #render(id: string, content: Content) {
    const { card, ...bound } = bindControls(toTree(content), id);
    const controls = bound.buttons.length > 0 ? bound : undefined;
    return { id, body: renderFor(this.kernel, this.conversation, card), controls };
  }

  /** Whether the outbox is about to send something here. A message that waits for a retry does not count. */
  async isSending(): Promise<boolean> {
    return (await messages.nextToSend(this.tx, { conversation: this.conversation.id }))?.due_at === 0;
  }

  /** Returns the id to read it by. */
  async keepFile({ name, bytes }: FileContent, forMs: number): Promise<string> {
    const now = this.kernel.now();
    const id = newId(now);
    const held = { kind: "file", name, base64: Buffer.from(bytes).toString("base64") } as const;
    await pending.add(this.tx, { id, conversation: this.conversation.id, held, expires_at: now + forMs });
    return id;
  }

  /** In base64, or undefined if it has expired. */
  async readFile(id: string): Promise<string | undefined> {
    const held = await pending.lock(this.tx, id, this.conversation.id, this.kernel.now());
    return held?.kind === "file" ? held.base64 : undefined;
  }

  async removeFile(id: string): Promise<void> {
    await pending.remove(this.tx, { id });
  }

  /** The run whose turn it is in a queue, its open requests, and the runs that wait behind it, oldest first. */
  async lockQueue(queue: string): Promise<{ current?: { id: string }; requests: OpenRequest[]; queued: QueuedRun[] }> {
    const { kernel, tx } = this;
    await tx.lock(`queue:${queue}`);
    const all = await runs.inQueue(tx, { queue });
    const current = all.find(({ status }) => status !== "queued");
    const open: OpenRequest[] = [];
    for (const { id } of current ? await requests.openOfRun(tx, { id: current.id }) : []) {
      const spec = (await requests.find(tx, { id }))?.spec;
      if (!spec) continue;
      open.push({
        id,
        requester: spec.requester,
        mayAnswer: (person) => mayAnswer(spec, person),
        cancel: (by, reason) => cancelRequest(kernel, tx, id, { by, reason }),
      });
    }
    const queued = all
      .filter((run) => run !== current)
      .map(({ id, flow, launch }) => ({ id, flow, requester: launch.requester }));
    return { current, requests: open, queued: queued.sort((one, other) => (one.id < other.id ? -1 : 1)) };
  }

  async start(run: { id: string; flow: string; queue: string; input: Json | undefined; by: Person }): Promise<void> {
    const { input, by, ...rest } = run;
    const launch = { input, conversation: this.conversation, requester: identify(by) };
    await startRun(this.kernel, this.tx, { ...rest, launch });
  }
}
