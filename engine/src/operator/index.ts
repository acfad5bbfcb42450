import { existsSync } from "node:fs";
import type { Writable } from "node:stream";
import { parseArgs } from "node:util";
import type { Bot } from "../bot/bot.ts";
import { messageOf } from "../flows/errors.ts";
import type { Settings } from "../settings/index.ts";
import { openDatabase, SCHEMA_VERSION, schemaVersionOf } from "../store/index.ts";
import { createLog } from "../support/log.ts";
import { COMMANDS, OPTIONS, USAGE } from "./commands.ts";

type Streams = { stdout: Writable; stderr: Writable };

/**
 * Runs one operator command beside the bot, on its database, and returns the exit code.
 *
 * @example
 * process.exitCode = await operate(bot, () => readSettings(loadEnv()), ["runs", "--status", "failed"]);
 */
export async function operate(
  bot: Bot,
  settings: () => Pick<Settings, "database">,
  args: string[],
  { stdout, stderr }: Streams = process,
): Promise<number> {
  try {
    const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
    const [name, target, ...extra] = positionals;
    if (values.help || !name) {
      stdout.write(USAGE);
      return 0;
    }
    if (!Object.hasOwn(COMMANDS, name) || extra.length > 0)
      throw new Error(`"${positionals.join(" ")}" is not a command.\n\n${USAGE}`);
    const run = COMMANDS[name]?.({ ...values, ...(target && { target }) });

    const { database } = settings();
    if (database.dialect === "sqlite" && !existsSync(database.path))
      throw new Error(`There is no database at ${database.path}. Set DATABASE_URL.`);
    const db = await openDatabase({ database });
    try {
      const version = await schemaVersionOf(db);
      if (version !== SCHEMA_VERSION)
        throw new Error(
          `The database has schema version ${version} and this build has ${SCHEMA_VERSION}. Use the build that the bot runs.`,
        );
      await run?.({ db, log: createLog("silent"), now: Date.now, renderer: bot.platform.renderer }, stdout);
    } finally {
      await db.close();
    }
    return 0;
  } catch (error) {
    // A reader such as `head` has seen enough.
    if ((error as NodeJS.ErrnoException).code === "EPIPE") return 0;
    stderr.write(`${messageOf(error)}\n`);
    return 1;
  }
}
