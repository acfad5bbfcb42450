import { hash } from "node:crypto";
import type { z } from "zod";
import { bindControls } from "../cards/buttons.ts";
import { type CardNode, type Content, toTree } from "../cards/tree.ts";
import { type FlowSignature, storableInput } from "../flows/define.ts";
import { startRun, stopRun } from "../flows/lifecycle.ts";
import { eventFor } from "../flows/waits.ts";
import type { ConnectedKernel, Effect } from "../kernel/kernel.ts";
import type { FileContent } from "../kernel/transport.ts";
import { conversationNear, personalChatOf } from "../people/address.ts";
import {
  type Conversation,
  checkWho,
  identify,
  isByEmail,
  type PersonRef,
  samePerson,
  type Who,
} from "../people/person.ts";
import type { KeptFile, Launch } from "../store/documents.ts";
import { idFrom } from "../support/ids.ts";
import { capabilitiesOf } from "./channels.ts";
import { compose, type PostOptions } from "./compose.ts";
import { type FileOffer, imageMessage, keepFile, offerFile } from "./files.ts";
import type { Registry } from "./handlers.ts";
import { type Outgoing, queueEditOfOwn, queuePost } from "./outbox.ts";

/** Whose thread it is: a handler's, a flow's or that of code outside any turn. Each commits in its own way. */
export interface Scope {
  readonly kernel: ConnectedKernel;
  readonly bot: Registry;
  /** On whose behalf the code acts. */
  readonly actor?: PersonRef;
  /** The program behind it, which the flows that it starts name too. */
  readonly caller?: Launch["caller"];
  readonly runId?: string;
  /** Has the effect happen once, and returns the id that it was prepared with. `content` tells effects apart. */
  perform(kind: string, content: unknown, prepare: (id: string) => Effect, label?: string): Promise<string>;
  originalOf?(messageId: string): string;
}

/**
 * A message of the bot's. It is plain data, so it can be kept in state or passed to a flow.
 *
 * @example
 * const message: MessageRef = await thread.post("Working on it.");
 * await thread.update(message, "Done.");
 */
export type MessageRef = { readonly id: string };

export type StartOptions = {
  /** The person whose message or click led here, by default. */
  requester?: Who;
  /** A flow starts once per key, for as long as that run is retained. */
  key?: string;
  /** Runs in one queue take turns, in the order in which they were started. */
  queue?: string;
};

/**
 * A conversation to act in. Messages are stored, then sent in order; a call does not wait for their delivery.
 *
 * @example
 * await thread.post("I will ask Ben.");
 * await thread.start(release, { version: "7" });
 */
export class Thread {
  constructor(
    /** @internal */
    readonly scope: Scope,
    readonly conversation: Conversation,
  ) {}

  /** Posts text or a card. Text is literal unless it is inside `<Markdown>`. */
  async post(content: Content, options: PostOptions = {}): Promise<MessageRef> {
    const tree = toTree(content);
    return this.#post([tree, options], (id) => this.#render(id, tree, options));
  }

  /** Shows a PNG, JPEG or GIF of up to 1 MB and 1024 by 1024 pixels in the chat. */
  async postImage(image: FileContent): Promise<MessageRef> {
    return this.#post(hash("sha256", image.bytes), (id) => ({ id, body: imageMessage(image) }));
  }

  /** Asks, in a personal chat, for consent to put a file in the person's OneDrive, and uploads it when they agree. */
  async offerFile(file: FileOffer): Promise<void> {
    const { kernel } = this.scope;
    await this.scope.perform("file", [file.name, hash("sha256", file.bytes)], (id) =>
      offerFile(kernel, this.conversation, id, file),
    );
  }

  /**
   * Stores a file of up to 10 MB, for a request to carry in its `files`.
   *
   * @example
   * bot.onCommand("buy", async ({ thread, files: [quote] }) => thread.start(purchase, { quote: quote && (await thread.keepFile(quote)) }));
   */
  async keepFile(file: Pick<FileOffer, "name" | "bytes">): Promise<KeptFile> {
    const { name, bytes } = file;
    const id = await this.scope.perform("keep", [name, hash("sha256", bytes)], (id) =>
      keepFile(this.scope.kernel, this.conversation, id, file),
    );
    return { id, name, size: bytes.length };
  }

  /** Shows the typing indicator for a few seconds, where the channel has one. It is never retried. */
  async typing(): Promise<void> {
    const { conversation: to, scope } = this;
    if (!capabilitiesOf(to).typing) return;
    await scope.perform(
      "typing",
      to.id,
      (id) => (tx) => queuePost(scope.kernel, tx, to, { id, body: { type: "typing" } }),
    );
  }

  /** Replaces a message, wherever it was posted. If it is still unsent, only the new content goes out. */
  update(message: MessageRef, content: Content): Promise<void> {
    return this.#edit(message, toTree(content));
  }

  delete(message: MessageRef): Promise<void> {
    return this.#edit(message, null);
  }

  /**
   * Starts a flow in this conversation without waiting for it, and returns the id of the run.
   *
   * @example
   * await thread.start(deploy, { version }, { key: version, queue: "production" });
   */
  async start<Schema extends z.ZodType>(
    flow: FlowSignature<Schema>,
    input: z.input<Schema>,
    options: StartOptions = {},
  ): Promise<string> {
    const { key, queue, requester } = options;
    const found = requester && isByEmail(requester) ? await this.#findRequester(requester) : requester;
    const launch = this.launchOf(flow, input, { requester: found });
    const keyed = key === undefined ? undefined : idFrom("start", flow.name, key);
    const prepare =
      (id: string): Effect =>
      (tx) =>
        startRun(this.scope.kernel, tx, { id: keyed ?? id, flow: flow.name, launch, queue });
    // A key makes a second start harmless, so only a run without one need be recognised by its flow.
    const id = await this.scope.perform("start", [flow.name, launch, key], prepare, keyed ?? flow.name);
    return keyed ?? id;
  }

  /**
   * Stops a run, wherever it stands. Its open requests end as cancelled, a step under way finishes, and its exits run.
   * To end one request and let its flow go on, use `withdraw` in that flow.
   *
   * @example
   * bot.onCommand("stop", ({ thread, argument }) => thread.cancel(argument, "plans changed"));
   */
  async cancel(runId: string, reason?: string): Promise<void> {
    const { kernel, actor, runId: byRun } = this.scope;
    if (runId === byRun)
      throw new Error(
        "A flow cannot cancel itself. Return from it, or use `thread.withdraw(name)` to end one request.",
      );
    const why = byRun ? { byRun, reason } : { by: actor, reason };
    await this.scope.perform("cancel", runId, () => (tx) => stopRun(kernel, tx, runId, why));
  }

  /**
   * Sends an event to a run's `waitFor`. It is dropped if that run has ended.
   *
   * @example
   * bot.onCommand("done", ({ thread, argument }) => thread.signal(argument, "finished", true));
   */
  async signal(runId: string, name: string, value?: unknown): Promise<void> {
    const send = eventFor(this.scope.kernel, runId, name, value);
    await this.scope.perform("signal", [runId, name, value], () => send);
  }

  /**
   * Looks someone up, by e-mail address for example. Undefined if nobody has that address. The answer may change, so a
   * flow calls this inside a step.
   */
  find(who: Who): Promise<PersonRef | undefined> {
    return this.scope.kernel.people.find(checkWho(who), [this.conversation]);
  }

  async #findRequester(who: Who): Promise<PersonRef> {
    if (this.scope.runId)
      throw new TypeError("In a flow, look the requester up first: step(name, () => thread.find({ email })).");
    const person = await this.find(who);
    if (!person) throw new Error("Nobody with the requester's address shares a chat or a team with the bot.");
    return person;
  }

  /** Another conversation in this tenant: someone's personal chat, or a chat or channel by its id. */
  to(where: PersonRef | string): this {
    const here = this.conversation;
    if (typeof where === "object" && where && isByEmail(where))
      throw new TypeError('Look the person up first with thread.find({ email }), or ask with `askIn: "each"`.');
    return this.in(typeof where === "string" ? conversationNear(where, here) : personalChatOf(checkWho(where), here));
  }

  protected launchOf(flow: FlowSignature, input: unknown, options: { requester?: PersonRef }): Launch {
    const { bot, actor } = this.scope;
    const { requester = actor } = options;
    if (bot.flows.get(flow.name) !== flow) throw new Error(`Add "${flow.name}" to \`flows\` in defineBot().`);
    return {
      input: storableInput(flow, input),
      conversation: this.conversation,
      startedBy: actor && requester && !samePerson(actor, requester as PersonRef) ? identify(actor) : undefined,
      requester: requester && (requester === actor ? identify(requester) : checkWho(requester)),
      caller: this.scope.caller,
    };
  }

  protected in(conversation: Conversation): this {
    return new Thread(this.scope, conversation) as this;
  }

  async #edit(message: MessageRef, tree: CardNode | null): Promise<void> {
    const id = this.scope.originalOf?.(message.id) ?? message.id;
    await this.scope.perform("edit", [id, tree], () => {
      const revised = tree ? this.#render(id, tree) : { id, body: null };
      return (tx) => queueEditOfOwn(this.scope.kernel, tx, revised);
    });
  }

  async #post(content: unknown, prepare: (id: string) => Outgoing): Promise<MessageRef> {
    const { kernel, runId: run } = this.scope;
    const id = await this.scope.perform("post", [this.conversation.id, content], (id) => {
      const message = prepare(id);
      return (tx) => queuePost(kernel, tx, this.conversation, { run, ...message });
    });
    return { id };
  }

  #render(id: string, tree: CardNode, options: PostOptions = {}): Outgoing {
    const { kernel, bot, actor: requester } = this.scope;
    const { card, buttons, fields } = bindControls(tree, id);
    bot.assertActions(buttons);
    const body = compose(kernel, this.conversation, card, options, requester);
    return { id, body, controls: buttons.length > 0 ? { buttons, fields, requester } : undefined };
  }
}
