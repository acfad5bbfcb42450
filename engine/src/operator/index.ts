import { existsSync } from "node:fs";
import { hostname, userInfo } from "node:os";
import type { Writable } from "node:stream";
import { parseArgs } from "node:util";
import type { Bot } from "../bot/bot.ts";
import { createHooks } from "../bot/hooks.ts";
import { standardDirectory } from "../kernel/directory.ts";
import { People } from "../kernel/people.ts";
import { withOwnParts } from "../people/directory.ts";
import type { Settings } from "../settings/index.ts";
import { openDatabase, SCHEMA_VERSION, schemaVersionOf } from "../store/index.ts";
import { messageOf } from "../support/errors.ts";
import { createLog } from "../support/log.ts";
import { COMMANDS, OPTIONS, USAGE } from "./commands.ts";
import { asText } from "./wording.ts";

type Streams = { stdout: Writable; stderr: Writable };

/**
 * Runs one operator command beside the bot, on its database, and returns the exit code.
 *
 * @example
 * process.exitCode = await operate(bot, () => readSettings(loadEnv()), ["runs", "--status", "failed"]);
 */
export async function operate(
  bot: Bot,
  settings: () => Settings,
  args: string[],
  { stdout, stderr }: Streams = process,
): Promise<number> {
  try {
    const parsed = parse(args);
    // A reference is often pasted with its label.
    const positionals = parsed.positionals.filter((word, index) => !(index === 1 && word === "Reference:"));
    const { by, ...values } = parsed.values;
    const [name, target, ...extra] = positionals;
    if (values.help || !name) {
      stdout.write(USAGE);
      return 0;
    }
    if (!Object.hasOwn(COMMANDS, name) || extra.length > 0)
      throw new Error(`"${positionals.join(" ")}" is not a command.\n\n${USAGE}`);
    const run = COMMANDS[name]?.({ ...values, ...(target && { target }) });

    const given = settings();
    const { database, env } = given;
    if (database.dialect === "sqlite" && !existsSync(database.path))
      throw new Error(`There is no database at ${database.path}. Set DATABASE_URL.`);
    const db = await openDatabase({ database });
    try {
      const version = await schemaVersionOf(db);
      if (version !== SCHEMA_VERSION)
        throw new Error(
          `The database has schema version ${version} and this build has ${SCHEMA_VERSION}. Use the build that the bot runs.`,
        );
      const findPeople = async () => {
        const { transport } = await bot.platform.createAdapter(given);
        return new People(db, transport, withOwnParts(standardDirectory(given.credentials), bot.directory), Date.now);
      };
      const kernel = {
        db,
        log: createLog("silent"),
        now: Date.now,
        renderer: bot.platform.renderer,
        hooks: createHooks(),
      };
      await run?.({ ...kernel, operator: { name: by?.trim() || accountName() }, bot, env, findPeople }, stdout);
    } finally {
      await db.close();
    }
    return 0;
  } catch (error) {
    // A reader such as `head` has seen enough.
    if ((error as NodeJS.ErrnoException).code === "EPIPE") return 0;
    stderr.write(asText(messageOf(error).split("\n")));
    return 1;
  }
}

function parse(args: string[]) {
  const config = { args, options: OPTIONS, allowPositionals: true } as const;
  // Node's own refusal of an unknown option explains how to pass it as a positional argument.
  for (const token of parseArgs({ ...config, strict: false, tokens: true }).tokens) {
    if (token.kind === "option" && !Object.hasOwn(OPTIONS, token.name))
      throw new Error(`There is no option ${token.rawName}. --help lists them.`);
  }
  return parseArgs(config);
}

function accountName(): string {
  try {
    return `${userInfo().username}@${hostname()}`;
  } catch {
    // A container's user often has no entry to look up.
    return `uid ${process.getuid?.()}@${hostname()}`;
  }
}
