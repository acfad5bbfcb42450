import { channel } from "node:diagnostics_channel";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { Logger } from "pino";
import type { Bot } from "../bot/bot.ts";
import { startMonitoring } from "../bot/monitoring.ts";
import type { AuthenticationOverrides } from "../bot/platform.ts";
import { type Records, recordsOf } from "../bot/records.ts";
import { Runtime } from "../bot/runtime.ts";
import { eventFor } from "../flows/waits.ts";
import { standardDirectory } from "../kernel/directory.ts";
import type { Thread } from "../messaging/thread.ts";
import type { Directory } from "../people/directory.ts";
import type { Settings } from "../settings/index.ts";
import { migrate, openDatabase } from "../store/index.ts";
import * as runs from "../store/runs.ts";
import { createLog } from "../support/log.ts";
import type { Routes } from "./http.ts";
import { createRoutes } from "./routes.ts";

/** Hosts commonly allow 30 s between SIGTERM and SIGKILL. */
const DRAIN_MS = 25_000;

/**
 * Adds routes of its own to the bot's server.
 *
 * @example
 * const version: Extension = ({ routes }) => void routes.get("/version", (c) => c.text("7"));
 * await run(bot, settings, { extensions: [version] });
 */
export type Extension = (host: { routes: Routes; runtime: Runtime; settings: Settings }) => void | Promise<void>;

export type ServeOptions = {
  extensions?: readonly Extension[];
  /** The rest are for tests. */
  authentication?: AuthenticationOverrides;
  directory?: Directory;
  log?: Logger;
  now?: () => number;
  strictReplay?: boolean;
};

/**
 * A bot that is serving, for code outside any handler or flow.
 *
 * @example
 * const app: RunningBot = await run(bot, settings);
 * await app.signal(runId, "deployed", { version: "7" });
 */
export interface RunningBot {
  readonly url: string;
  readonly runtime: Runtime;
  /** A conversation that the bot has been in, to post or start a flow from outside any turn. */
  thread(conversationId: string): Promise<Thread>;
  /**
   * Sends an event to a run's `waitFor`. It is kept if the run is not there yet, and counts once if it is sent twice.
   * Resolves with false if the run has ended.
   */
  signal(runId: string, name: string, value?: unknown): Promise<boolean>;
  readonly records: Records;
  /** Stops taking requests and lets running work finish. What is left after `drainMs` goes to the next instance. */
  close(drainMs?: number): Promise<void>;
}

export type StartedBot = Omit<RunningBot, "url">;

/** Opens and migrates the database and resumes unfinished work, but does not listen. */
export async function start(bot: Bot, settings: Settings, options: ServeOptions) {
  const {
    log = createLog(settings.logLevel),
    now = Date.now,
    strictReplay,
    directory = standardDirectory(settings.credentials),
  } = options;
  const adapter = await bot.platform.createAdapter(settings, options.authentication);
  const onCallbackError = (err: unknown) => log.error({ err }, "a callback failed after its commit");
  const db = await openDatabase(settings, onCallbackError).catch(blameDatabaseUrl);
  const runtime = new Runtime(bot, {
    ...settings,
    db,
    log,
    now,
    strictReplay,
    directory,
    transport: adapter.transport,
  });
  const routes = createRoutes(settings, adapter, runtime);
  const stopMonitoring = await startMonitoring(runtime.kernel, bot);

  const started: StartedBot = {
    runtime,
    async close(drainMs = DRAIN_MS) {
      await runtime.stop(drainMs);
      await stopMonitoring();
      await db.close();
    },
    records: recordsOf(() => db),
    async signal(id, name, value) {
      if (await db.transaction(eventFor(runtime.kernel, id, name, value))) return true;
      if (await db.read((tx) => runs.find(tx, { id }))) return false;
      throw new Error(`There is no run ${id}.`);
    },
    async thread(id) {
      const thread = await runtime.thread(id);
      if (!thread) throw new Error(`The bot has not been in the conversation "${id}". Mention it there first.`);
      return thread;
    },
  };

  try {
    await migrate(db).catch(blameDatabaseUrl);
    if (settings.callers.length > 0) (await import("./pipeline.ts")).addPipelineRoutes(routes, settings, runtime);
    for (const extend of options.extensions ?? []) await extend({ routes, runtime, settings });
    await runtime.start();
  } catch (error) {
    await started.close(0);
    throw error;
  }
  return { started, routes, adapter };
}

/** Starts the bot, on a server of its own. */
export async function serve(bot: Bot, settings: Settings, options: ServeOptions = {}): Promise<RunningBot> {
  const { running, announce } = await listen(bot, settings, options);
  announce();
  return running;
}

async function listen(bot: Bot, settings: Settings, options: ServeOptions = {}) {
  const { started, routes } = await start(bot, settings, options);
  // Longer than the idle time-out of Azure's front ends, which would otherwise reuse a closing connection.
  const server = createServer({ keepAliveTimeout: 240_000, requestTimeout: 30_000 }, getRequestListener(routes.fetch));
  // `close` leaves a busy connection open, and a load balancer would go on using it throughout the drain.
  server.prependListener("request", (_, response) => server.listening || response.setHeader("connection", "close"));

  async function close(drainMs?: number) {
    server.close();
    await started.close(drainMs).finally(() => server.closeAllConnections());
  }

  try {
    server.listen({ port: settings.port, host: settings.credentials ? undefined : "127.0.0.1", backlog: 2048 });
    await once(server, "listening");
  } catch (error) {
    await close(0);
    throw error;
  }
  const { port } = server.address() as AddressInfo;
  const { log, db } = started.runtime.kernel;
  return {
    running: { ...started, url: `http://127.0.0.1:${port}`, close },
    announce: () => log.info({ port, database: db.dialect, authenticated: Boolean(settings.credentials) }, "listening"),
  };
}

function blameDatabaseUrl(cause: Error): never {
  throw new Error(`The database that DATABASE_URL names cannot be used. ${cause.message}`, { cause });
}

/**
 * Serves the bot as this process's one job: it drains on SIGTERM or Ctrl-C, and exits if it cannot start.
 * If you already have a server and a bot, use `mount`.
 *
 * @example
 * const app = await run(bot, readSettings(loadEnv()), { extensions: [approvalsTab()] });
 */
export async function run(bot: Bot, settings: Settings, options?: ServeOptions): Promise<RunningBot> {
  const { running, announce } = await listen(bot, settings, options).catch((error: NodeJS.ErrnoException) =>
    exitWith(
      error.code === "EADDRINUSE" ? new Error(`Port ${settings.port} is in use. Stop its user, or set PORT.`) : error,
    ),
  );
  const { log } = running.runtime.kernel;
  // One stray promise must not cut short everyone else's steps.
  process.on("unhandledRejection", (err) => log.error({ err }, "unhandled rejection"));

  let isClosing = false;
  for (const signal of ["SIGTERM", "SIGINT"]) {
    process.on(signal, () => {
      if (isClosing) return;
      isClosing = true;
      log.info({ signal }, "draining");
      void running.close().finally(() => process.exit());
    });
  }
  // Only now, because whoever reads the line may send a signal at once.
  announce();
  // `npm run dev` listens here.
  channel("copilotkit-teams:running").publish(running);
  return running;
}

/**
 * Ends start-up with a message for a person, in place of a stack trace.
 *
 * @example
 * await checkLicence().catch(exitWith);
 */
export function exitWith(error: unknown): never {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
}
