import { prettifyError, type z } from "zod";
import type { OfferedButton } from "../cards/buttons.ts";
import type { Dialog } from "../dialogs/define.ts";
import type { FlowSignature } from "../flows/define.ts";
import type { Schedule } from "../flows/schedules.ts";
import type { FileContent, Transport } from "../kernel/transport.ts";
import { wordsFor } from "../languages/index.ts";
import {
  type Events,
  type Incoming,
  RefusedError,
  type Said,
  saidIn,
  type Written,
  wordsOf,
} from "../messaging/activities.ts";
import { Commands, explainAbsence, readArgument } from "../messaging/commands.ts";
import type { Action, Handler, Registry, Turn } from "../messaging/handlers.ts";
import type { Directory } from "../people/directory.ts";
import type { AlertHandler } from "./alerts.ts";
import type { Flow } from "./flow.ts";
import type { Platform } from "./platform.ts";

/**
 * Flows, actions and dialogs are registered by name, so that a later process finds them again.
 *
 * @example
 * const parts: BotParts = { flows: [approval, expense], actions: [vote] };
 */
export type BotParts = {
  flows?: readonly Flow[];
  actions?: readonly (Action | Dialog)[];
  /** Replaces Microsoft Graph, or part of it, as the source of groups and managers. */
  directory?: Partial<Directory>;
};

export type ReceivedMessage = Said & {
  /** Attached files and pasted images, fetched already. The sender has been told of any that could not be. */
  readonly files: readonly FileContent[];
};

export type Command = ReceivedMessage & {
  /** What follows the command, up to the mentions at its end. A name inside the sentence stays in it. */
  readonly argument: string;
};

type CommandOptions = {
  /**
   * By default `mentions` has only the people at the end of the message, as the ones to ask, and the sender gets an
   * explanation in place of the command if one of them could not answer. With `"anywhere"` it has everyone who is
   * mentioned, unchecked, and `argument` has all their names. Do not take approvers from that.
   */
  mentions?: "at-end" | "anywhere";
};

/**
 * What a bot does. It holds no connection: `run` serves it, and so does the testing kit.
 * In a project, make one with `defineBot`, which supplies the renderer and the adapter.
 *
 * @example
 * const bot = defineBot({ flows: [approval] });
 * bot.onCommand("ping", ({ thread }) => thread.post("pong"));
 */
export class Bot implements Registry {
  readonly flows = new Map<string, Flow>();
  readonly actions = new Map<string, Action | Dialog>();
  readonly directory: BotParts["directory"];
  readonly schedules = new Map<string, Schedule>();
  /** @internal */
  alertHandler: AlertHandler | undefined;
  readonly #commands = new Commands<CommandOptions & { handler: Handler<Command> }>();
  readonly #routes = new Map<string, { handler: Handler<never>; schema?: z.ZodType }>();

  constructor(
    readonly platform: Platform,
    parts: BotParts = {},
  ) {
    this.directory = parts.directory;
    this.register(parts);
  }

  /** @internal */
  register({ flows = [], actions = [] }: BotParts): void {
    for (const flow of flows) addOnce(this.flows, flow.name, flow, "flow");
    for (const action of actions) addOnce(this.actions, action.id, action, "action");
  }

  /**
   * Starts a flow at set times. Each tick runs once, however many instances there are. Of ticks that pass while no
   * instance is up, only the latest runs.
   *
   * @example
   * bot.schedule("digest", { cron: "0 9 * * MON", timeZone: "Europe/Berlin", flow: digest, conversation: channelId });
   */
  schedule<Schema extends z.ZodType>(name: string, schedule: Schedule<Schema>): void {
    const flow: FlowSignature = schedule.flow;
    if (this.flows.get(flow.name) !== flow) throw new Error(`Add "${flow.name}" to \`flows\` in defineBot().`);
    addOnce(this.schedules, name, schedule, "schedule");
  }

  /** A message that begins with these words, in any letter case. The longest command that matches wins. */
  onCommand(command: string, handler: Handler<Command>, options: CommandOptions = {}): void {
    this.#commands.add(command, { ...options, handler });
  }

  /** Any message that is not a command. */
  onMessage(handler: Handler<ReceivedMessage>): void {
    this.#on("message", handler);
  }

  /** Someone edited their message. An edit never runs a command. */
  onEdit(handler: Handler<Said & Events["delete"]>): void {
    this.#on("edit", (turn: Turn & Events["edit"]) => handler({ ...turn, ...saidIn(turn) }));
  }

  onDelete(handler: Handler<Events["delete"]>): void {
    this.#on("delete", handler);
  }

  /** Reactions to the bot's messages, such as `like`. */
  onReaction(handler: Handler<Events["reaction"]>): void {
    this.#on("reaction", handler);
  }

  onTyping(handler: Handler): void {
    this.#on("typing", handler);
  }

  /** Once per install: for a person, a group chat or a whole team. */
  onWelcome(handler: Handler): void {
    this.#on("install", handler);
  }

  /** The bot can no longer post here, and the open requests of this install have been cancelled. */
  onUninstall(handler: Handler): void {
    this.#on("uninstall", handler);
  }

  /** People other than the bot joined or left a group chat or team. */
  onMembers(handler: Handler<Events["members"]>): void {
    this.#on("members", handler);
  }

  /** Thumbs up or down on a message that has feedback buttons. */
  onFeedback(handler: Handler<Events["feedback"]>): void {
    this.#on("feedback", handler);
  }

  /** An `event` activity of this name. One whose value does not fit the schema gets 400. */
  onEvent<Schema extends z.ZodType>(name: string, schema: Schema, handler: Handler<{ value: z.output<Schema> }>): void {
    this.#on(`event ${name}`, handler, schema);
  }

  /** An `invoke` activity of this name. What the handler returns within four seconds is the body of the answer. */
  onInvoke<Schema extends z.ZodType>(
    name: string,
    schema: Schema,
    handler: Handler<{ value: z.output<Schema> }>,
  ): void {
    this.#on(`invoke ${name}`, handler, schema);
  }

  /**
   * Something needs a person, such as a failed run or a stuck outbox. The handler is called at most once for each
   * alert, and not again if it fails or the process dies. `signal` is aborted after ten seconds.
   *
   * @example
   * bot.onAlert((alert, { signal }) => fetch(pagerUrl, { method: "POST", body: JSON.stringify(alert), signal }));
   */
  onAlert(handler: AlertHandler): void {
    if (this.alertHandler) throw new Error('"alert" has a handler already. Join the two into one.');
    this.alertHandler = handler;
  }

  /** @internal */
  handlerOfMessage(written: Written, transport: Transport): Handler<Pick<ReceivedMessage, "files">> | undefined {
    const said = saidIn(written);
    const command = this.#commands.match(written);
    if (!command) {
      const handler = this.#routes.get("message")?.handler as Handler<ReceivedMessage> | undefined;
      return handler && ((turn) => handler({ ...turn, ...said }));
    }
    const { target, rest } = command;
    if (target.mentions === "anywhere") return (turn) => target.handler({ ...turn, ...said, argument: wordsOf(rest) });
    return async (turn) => {
      const { thread, from } = turn;
      const t = wordsFor(thread.conversation);
      const refuse = (problem: string) => thread.post(`${t("I did nothing.")} ${problem}`);
      const read = readArgument(rest, written, t);
      if ("problem" in read) return refuse(read.problem);
      const absence =
        read.mentions.length > 0 && (await explainAbsence(transport, thread.conversation, from, read.mentions));
      return absence ? refuse(absence) : target.handler({ ...turn, ...said, ...read });
    };
  }

  /** @internal */
  handlerOf({ kind, detail }: Incoming): Handler | undefined {
    const named = detail as Events["event"];
    const route = this.#routes.get(kind === "event" || kind === "invoke" ? `${kind} ${named.name}` : kind);
    if (!route && kind === "invoke") throw new RefusedError("unhandled", "The bot has no handler for this invoke.");
    const checked = route?.schema?.safeParse(named.value);
    if (checked?.error) throw new RefusedError("invalid", `The value is not valid:\n${prettifyError(checked.error)}`);
    return route && ((turn) => route.handler({ ...turn, ...(checked ? { value: checked.data } : detail) } as never));
  }

  /** @internal */
  get takesEveryMessage(): boolean {
    return this.#routes.has("message");
  }

  /** @internal */
  assertActions(buttons: OfferedButton[]): void {
    const missing = buttons.find(({ action }) => action && !this.actions.has(action));
    if (missing)
      throw new Error(`Add "${missing.action}" to \`actions\` in defineBot(), so that its clicks are handled.`);
  }

  #on(route: string, handler: Handler<never>, schema?: z.ZodType): void {
    if (this.#routes.has(route)) throw new Error(`"${route}" has a handler already. Join the two into one.`);
    this.#routes.set(route, { handler, schema });
  }
}

function addOnce<Part>(named: Map<string, Part>, name: string, part: Part, kind: string): void {
  if (named.has(name)) throw new Error(`Two ${kind}s are named "${name}". Rename one.`);
  named.set(name, part);
}
