import { AsyncLocalStorage } from "node:async_hooks";
import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import type { Bot } from "../bot/bot.ts";
import type { Receiver } from "../bot/platform.ts";
import type { Runtime } from "../bot/runtime.ts";
import { type Incoming, RefusedError } from "../messaging/activities.ts";
import { outsideScope } from "../messaging/handler-runner.ts";
import { Thread } from "../messaging/thread.ts";
import type { Person } from "../people/person.ts";
import type { Settings } from "../settings/index.ts";
import { within } from "../support/time.ts";
import type { ParsedRequest } from "./http.ts";
import { reasonToRefuse } from "./local-only.ts";
import { type ServeOptions, type StartedBot, start } from "./serve.ts";

/** How long the existing bot's own activities wait for a database that is in trouble. */
const STORE_MS = 2000;

/**
 * The activity that the existing bot is handling, as this bot authenticated it.
 *
 * @example
 * const { thread, key }: MountedTurn = approvals.turn();
 */
export interface MountedTurn {
  /** Each call resolves once it is committed. Flows that it starts have `from` as their requester. */
  readonly thread: Thread;
  readonly from: Person;
  /** Equal for an activity and its redeliveries. Give it to `thread.start`, and they start one run between them. */
  readonly key: string;
}

/**
 * A bot that runs inside another bot's server.
 *
 * @example
 * const approvals: MountedBot = await mount(bot, settings);
 * process.once("SIGTERM", () => approvals.close());
 */
export interface MountedBot extends StartedBot {
  /** For the messaging endpoint, after the JSON parser. It answers what is this bot's, and passes on the rest. */
  middleware(request: ParsedRequest, response: ServerResponse, next: (error?: unknown) => void): void;
  /** Serves this bot's other routes: `/healthz`, `/readyz`, pipelines and extensions. */
  routes(request: IncomingMessage, response: ServerResponse): void;
  /** For the existing bot's handlers. Throws if the activity that they are handling failed this bot's checks. */
  turn(): MountedTurn;
}

/**
 * Adds a bot's flows to a botbuilder or Agents SDK bot that you already have. A bot with no such host uses `run`.
 *
 * @example
 * const approvals = await mount(defineBot({ flows: [approval] }), settings);
 * app.post("/api/messages", express.json(), approvals.middleware, existingEndpoint);
 * // In one of the existing bot's handlers:
 * const { thread, key } = approvals.turn();
 * await thread.start(approval, { what: "deploy 7", approvers: [] }, { key });
 */
export async function mount(bot: Bot, settings: Settings, options: ServeOptions = {}): Promise<MountedBot> {
  if (bot.takesEveryMessage) {
    throw new Error("This bot's `onMessage` would take every message from the bot that it is mounted in. Remove it.");
  }
  const { started, routes, adapter } = await start(bot, settings, options);
  const { runtime } = started;
  const listener = getRequestListener(routes.fetch, { overrideGlobalObjects: false });
  const current = new AsyncLocalStorage<Incoming | Error>();

  /** Authenticates the host's activity, and stores what it says of the conversation, such as an uninstall. */
  async function observe(request: ParsedRequest): Promise<Incoming> {
    const reason = !settings.credentials && reasonToRefuse(request, "/api/messages");
    if (reason) throw new Error(reason);
    let stored: Incoming | undefined;
    const observer: Receiver = {
      log: runtime.log,
      takeReplies: async () => [],
      async receive(incoming) {
        // The runtime refuses an invoke that it has no handler for, and keeps nothing of it.
        const kept: Incoming =
          incoming.kind === "invoke" ? { ...incoming, kind: "event", detail: { name: "", value: null } } : incoming;
        await within(STORE_MS, runtime.receive(kept), () => {
          throw new Error("The database did not answer in time.");
        });
        stored = incoming;
        return {};
      },
    };
    const { body } = await adapter.handle(observer, request.body, request.headers.authorization);
    if (stored) return stored;
    throw new Error((body as { error?: string } | undefined)?.error ?? "This kind of activity is not supported.");
  }

  async function route(request: ParsedRequest, response: ServerResponse, next: () => void): Promise<void> {
    if ((await adapter.read(request.body)).some((incoming) => handles(runtime, incoming))) {
      // The host's endpoint can have any path.
      request.url = "/api/messages";
      return listener(request, response);
    }
    // Whatever comes of this, the host applies its own checks and goes on as it did before.
    current.run(await observe(request).catch((error: Error) => error), next);
  }

  return {
    ...started,
    routes: (request, response) => void listener(request, response),

    middleware(request, response, next) {
      if (request.body === undefined) {
        return next(new Error("The request has no parsed body. Put `express.json()` before the approvals middleware."));
      }
      route(request, response, next).catch(next);
    },

    turn() {
      const incoming = current.getStore();
      if (!incoming) throw new Error("`turn()` is for handlers behind `middleware`. Elsewhere, use `thread(id)`.");
      if (incoming instanceof Error) {
        throw new Error(`This activity cannot start or change a flow. ${incoming.message}`, { cause: incoming });
      }
      const { from, key, conversation } = incoming;
      const thread = new Thread({ ...outsideScope(runtime.kernel, bot), actor: from }, conversation);
      return { thread, from, key };
    },
  };
}

/** Whether an activity comes from one of this bot's cards, or has a handler in it. */
function handles({ bot, kernel }: Runtime, incoming: Incoming): boolean {
  if (["click", "dialog-open", "dialog-submit", "file-consent"].includes(incoming.kind)) return true;
  if (incoming.kind === "message") return bot.handlerOfMessage(incoming.detail, kernel.transport) !== undefined;
  try {
    return bot.handlerOf(incoming) !== undefined;
  } catch (error) {
    return !(error instanceof RefusedError && error.reason === "unhandled");
  }
}
