// All that the agent and the tab may use beyond the engine's exports. Nothing here is promised to a team's code.

import type { Logger } from "pino";
import { cancelRequest, subjectOf } from "../approvals/endings.ts";
import { handOn } from "../approvals/hand-on.tsx";
import { listOlderRequests } from "../approvals/listings.ts";
import { seatsOf } from "../approvals/roster.ts";
import { identify } from "../approvals/rule.ts";
import { setStandIn, standInOf } from "../approvals/stand-ins.ts";
import { decide, type Verdict } from "../approvals/votes.ts";
import { bindControls } from "../cards/buttons.ts";
import { toWireValues } from "../cards/fields.ts";
import { type Content, toTree } from "../cards/tree.ts";
import { startRun } from "../flows/lifecycle.ts";
import { record } from "../kernel/audit.ts";
import { type ConnectedKernel, type Kernel, persist } from "../kernel/kernel.ts";
import { withLookUps } from "../kernel/look-ups.ts";
import { conversationHolder } from "../kernel/state.ts";
import type { FileContent, Transport } from "../kernel/transport.ts";
import type { Words } from "../languages/index.ts";
import { capabilitiesOf } from "../messaging/channels.ts";
import { renderFor } from "../messaging/compose.ts";
import { readKeptFile } from "../messaging/files.ts";
import { queueEditOfOwn, queuePost } from "../messaging/outbox.ts";
import type { Thread } from "../messaging/thread.ts";
import type { Conversation, Person, PersonRef } from "../people/person.ts";
import { type AgentSettings, agentSettingsOf } from "../settings/agent.ts";
import * as conversations from "../store/conversations.ts";
import type { Fields } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as listings from "../store/listings.ts";
import * as messages from "../store/messages.ts";
import * as pending from "../store/pending.ts";
import * as requests from "../store/requests.ts";
import * as runs from "../store/runs.ts";
import * as state from "../store/state.ts";
import type { RequestRow } from "../store/tables.ts";
import { firstIdAt, newId } from "../support/ids.ts";
import type { Json } from "../support/json.ts";

// Pure functions and types, shared so that both word and judge things as the rest of the engine does.
export { describeAnswer, enteredIn } from "../approvals/card.tsx";
export { seatsToGive } from "../approvals/hand-on.tsx";
export { filterFor, lastChangeOf, partyOf } from "../approvals/listings.ts";
export { countedVotes, currentSpec } from "../approvals/quorum.tsx";
export {
  copyFor,
  everyoneAsked,
  hasOwnCard,
  isAwaited,
  needsRoster,
  seatsOf,
  whoMayAnswer,
} from "../approvals/roster.ts";
export {
  describeApprovers,
  isPersonRef,
  listNames,
  mayAnswer,
  RULE_OPTIONS,
  ruleFor,
  sameRule,
} from "../approvals/rule.ts";
export { firstLineOf, inWordsOf } from "../approvals/shown.ts";
export type { RequestOptions } from "../approvals/terms.ts";
export type { Verdict } from "../approvals/votes.ts";
export { captionIn, phrase, splitPhrases } from "../cards/phrases.ts";
export { textMessage } from "../cards/renderer.ts";
export type { ConnectedKernel } from "../kernel/kernel.ts";
export { Routine } from "../kernel/tasks.ts";
export { blamesMessage, mayHaveArrived, plainerForm, retryDelay } from "../messaging/retry.ts";
export { personalChatOf } from "../people/address.ts";
export type { AgentSettings, BuiltInAgent } from "../settings/agent.ts";
export type { RequestSpec } from "../store/documents.ts";
export type { Cursor, Source } from "../store/listings.ts";
export type { RequestRow } from "../store/tables.ts";
export { idFrom, newId, referenceOf } from "../support/ids.ts";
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
      const request = await requests.find(tx, { id });
      if (!request) continue;
      open.push({
        id,
        requester: request.spec.requester,
        mayAnswer: (person) => seatsOf(request, person).some(({ groups }) => !groups),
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

/** The stored requests, for the tab. It judges votes, but the caller decides who may see a request. */
export class RequestStore {
  constructor(private readonly kernel: ConnectedKernel) {}

  #reading<Args, Result>(query: (tx: Transaction, args: Args) => Promise<Result>) {
    return (args: Args) => this.kernel.db.read((tx) => query(tx, args));
  }

  readonly find = this.#reading(requests.find);
  readonly latest = this.#reading(requests.latest);
  readonly file = this.#reading((tx, id: string) => readKeptFile(tx, id, this.kernel.now()));
  readonly cardOf = this.#reading(messages.find);
  readonly someConversations = this.#reading(conversations.someIn);
  readonly listings = {
    page: this.#reading(listings.page),
    count: this.#reading(listings.count),
    countByConversation: this.#reading(listings.countByConversation),
    countByParty: this.#reading(listings.countByParty),
    kindsAndPeople: this.#reading(listings.kindsAndPeople),
    addOlder: () => listOlderRequests(this.kernel.db),
  };

  /** How a run stands, and its requests, oldest first. */
  readonly run = this.#reading(async (tx, id: string) => ({
    status: (await runs.find(tx, { id }))?.status,
    requests: (await requests.ofRun(tx, { id })).sort((one, other) => (one.id < other.id ? -1 : 1)),
  }));

  /** Some of the open requests that were asked after a time or a request, and before `until`. */
  readonly openSince = this.#reading((tx, { since, until }: { since: number | string; until: number }) =>
    requests.openBetween(tx, { after: typeof since === "number" ? firstIdAt(since) : since, until: firstIdAt(until) }),
  );

  /** Takes the same lock and the same judgement as a click, so the two cannot both win. Undefined if it is gone. */
  answer(id: string, by: Person, key: string, fields: Fields, t: Words): Promise<Verdict | undefined> {
    return withLookUps(this.kernel, async (tx) => {
      const request = await requests.lock(tx, id);
      if (!request) return undefined;
      return decide(this.kernel, tx, request, {
        by,
        key,
        values: toWireValues(request.spec.fields, fields),
        via: "tab",
        t,
      });
    });
  }

  handOn(id: string, by: Person, email: string, t: Words): Promise<Verdict> {
    return handOn(this.kernel, id, by, { email }, "tab", t);
  }

  readonly standInOf = this.#reading((tx, person: PersonRef) => standInOf(this.kernel, tx, person));

  /** Undefined ends the arrangement. Throws a `StandInError`. */
  setStandIn(near: Conversation, absent: PersonRef, wanted: Parameters<typeof setStandIn>[3]) {
    return setStandIn(this.kernel, near, absent, wanted);
  }

  /** Audits a try by someone who is not where the card is. */
  async refuse(request: RequestRow, by: Person): Promise<void> {
    const detail = { reason: "elsewhere", via: "tab" };
    await this.kernel.db.transaction((tx) =>
      record(this.kernel, tx, "refused", subjectOf(request), identify(by), detail),
    );
  }

  /** False if it had ended another way. Cancelling twice is no error: the first reply may have been lost. */
  cancel(id: string, by: PersonRef): Promise<boolean> {
    return this.kernel.db.transaction(
      async (tx) =>
        (await cancelRequest(this.kernel, tx, id, { by: identify(by), via: "tab" })) ||
        (await requests.find(tx, { id }))?.answer?.status === "cancelled",
    );
  }

  /** A second post under one id does nothing. */
  postOnce(to: Conversation, id: string, content: Content): Promise<void> {
    return this.kernel.db.transaction((tx) => new ConversationTransaction(this.kernel, tx, to).post(content, id));
  }
}
