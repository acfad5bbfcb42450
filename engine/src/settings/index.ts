import { agentProblems } from "./agent.ts";
import { readCallers } from "./callers.ts";
import { credentialProblems, credentialsOf } from "./credentials.ts";
import { databaseOf, databaseProblems } from "./database.ts";
import { type Env, readEnv, SettingsError } from "./read.ts";
import { variables } from "./variables.ts";

export type { Credentials } from "./credentials.ts";
export { loadEnv } from "./env-file.ts";
export { type Env, readEnv, SettingsError };

/** The bot's checked settings, as `readSettings` returns them. */
export type Settings = ReturnType<typeof readSettings>;

/**
 * Throws a `SettingsError` that lists everything missing, misspelt or unsafe.
 *
 * @example
 * await run(bot, readSettings(loadEnv()));
 */
export function readSettings(env: Env) {
  const given = readEnv(env, variables);
  const isOnAppService = Boolean(env.WEBSITE_SITE_NAME || env.WEBSITE_INSTANCE_ID);
  const isProduction = isOnAppService || Boolean(given.NODE_ENV?.startsWith("prod"));
  const problems = [
    ...credentialProblems(given, isProduction),
    ...databaseProblems(given, isProduction, isOnAppService),
    ...agentProblems(given),
  ];
  if (problems.length > 0) throw new SettingsError(problems);

  return {
    /** Every variable, for parts that read settings of their own with `readEnv`. */
    env,
    port: given.PORT,
    logLevel: given.LOG_LEVEL,
    /** With none, nobody is authenticated, and so the bot talks to this machine only. */
    credentials: credentialsOf(given),
    allowedTenants: given.TENANT_ID ? [given.TENANT_ID, ...given.ALLOWED_TENANTS] : [],
    allowedChannels: ["msteams", ...given.ALLOWED_CHANNELS],
    database: databaseOf(given),
    callers: readCallers(env),
    retentionDays: given.RETENTION_DAYS,
    maxConcurrent: given.MAX_CONCURRENT,
  };
}
