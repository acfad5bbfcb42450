import { hash } from "node:crypto";
import type { z } from "zod";
import type { Bot } from "../bot/bot.ts";
import { bindControls } from "../cards/buttons.ts";
import { type CardNode, type Content, toTree } from "../cards/tree.ts";
import { type Flow, storableInput } from "../flows/define.ts";
import { cancelRequests, startRun, stopRun } from "../flows/lifecycle.ts";
import type { ConnectedKernel, Effect } from "../kernel/kernel.ts";
import type { FileContent } from "../kernel/transport.ts";
import { conversationNear, personalChatOf } from "../people/address.ts";
import { type Conversation, checkWho, identify, type PersonRef } from "../people/person.ts";
import { idFrom } from "../support/ids.ts";
import { capabilitiesOf } from "./channels.ts";
import { compose, type PostOptions } from "./compose.ts";
import { type FileOffer, imageMessage, offerFile } from "./files.ts";
import { type Outgoing, queueEditOfOwn, queuePost } from "./outbox.ts";

/** Whose thread it is: a handler's, a flow's or that of code outside any turn. Each commits in its own way. */
export interface Scope {
  readonly kernel: ConnectedKernel;
  readonly bot: Bot;
  /** On whose behalf the code acts. */
  readonly actor?: PersonRef;
  readonly runId?: string;
  /** Has the effect happen once, and returns the id that it was prepared with. `content` tells effects apart. */
  perform(kind: string, content: unknown, prepare: (id: string) => Effect): Promise<string>;
  originalOf?(messageId: string): string;
}

/** A message of the bot's. It is plain data, so it can be kept in state or passed to a flow. */
export type MessageRef = { readonly id: string };

export type StartOptions = {
  /** The person whose message or click led here, by default. */
  requester?: PersonRef;
  /** A flow starts once per key, for as long as that run is retained. */
  key?: string;
  /** Runs in one queue take turns, in the order in which they were started. */
  queue?: string;
};

/** A conversation to act in. Messages are stored, then sent in order; a call does not wait for their delivery. */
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

  /** Shows a PNG, JPEG or GIF of up to 1 MB in the chat. */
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

  /** Starts a flow in this conversation without waiting for it, and returns the id of the run. */
  async start<Schema extends z.ZodType>(
    flow: Flow<Schema>,
    input: z.input<Schema>,
    options: StartOptions = {},
  ): Promise<string> {
    const { kernel, bot, actor } = this.scope;
    const { requester = actor, key, queue } = options;
    if (bot.flows.get(flow.name) !== flow) throw new Error(`Add "${flow.name}" to \`flows\` in defineBot().`);
    const launch = {
      input: storableInput(flow, input),
      conversation: this.conversation,
      requester: requester && (requester === actor ? identify(requester) : checkWho(requester)),
    };
    const keyed = key === undefined ? undefined : idFrom("start", flow.name, key);
    const id = await this.scope.perform("start", [flow.name, launch, key], (id) => {
      return (tx) => startRun(kernel, tx, { id: keyed ?? id, flow: flow.name, launch, queue });
    });
    return keyed ?? id;
  }

  /** Ends a run's open requests as `cancelled`, and the flow goes on from there. With none open, it stops the run. */
  async cancel(runId: string, reason?: string): Promise<void> {
    const { kernel, actor: by } = this.scope;
    await this.scope.perform("cancel", runId, () => async (tx) => {
      if (!(await cancelRequests(kernel, tx, runId, { by, reason }))) await stopRun(kernel, tx, runId, { by, reason });
    });
  }

  /** Another conversation in this tenant: someone's personal chat, or a chat or channel by its id. */
  to(where: PersonRef | string): this {
    const here = this.conversation;
    return this.in(typeof where === "string" ? conversationNear(where, here) : personalChatOf(checkWho(where), here));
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
