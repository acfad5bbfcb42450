import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { readEnvFile, withEnvFile } from "../../settings/env-file.ts";
import { type Env, readSettings, type Settings, SettingsError } from "../../settings/index.ts";
import { parsed } from "./files.ts";
import { error, type Finding, warning } from "./findings.ts";

const LOCAL_SETTINGS = ".localConfigs";

/** Checks the settings of `npm run dev`, then those of `npm run dev:teams` once F5 has written them. */
export async function* checkSettings(root: string, shell: Env): AsyncGenerator<Finding> {
  const own = shell.ENV_FILE || ".env";
  const env = parsed(own, () => withEnvFile(shell, root));
  yield* checkStart(own, env);

  const local = resolve(root, LOCAL_SETTINGS);
  if (!existsSync(local)) return;
  yield* checkStart(LOCAL_SETTINGS, { ...env, ...parsed(LOCAL_SETTINGS, () => readEnvFile(local)) });
}

async function* checkStart(file: string, env: Env): AsyncGenerator<Finding> {
  try {
    yield* checkDatabase(file, readSettings(env));
  } catch (thrown) {
    if (!(thrown instanceof SettingsError)) throw thrown;
    for (const problem of thrown.problems) yield error(file, problem, `Correct it in ${file} or in your shell.`);
  }
}

async function* checkDatabase(file: string, settings: Settings): AsyncGenerator<Finding> {
  const { database } = settings;
  // The bot creates the file when it first starts.
  if (database.dialect === "sqlite" && !existsSync(database.path)) return;
  if (database.dialect === "postgres" && database.entra) {
    yield warning(file, "The database was not checked: that needs a sign-in to Entra.", "Ask the bot's /readyz.");
    return;
  }
  // Slow to load, and a fresh project has no database.
  const { openDatabase, SCHEMA_VERSION, schemaVersionOf } = await import("../../store/index.ts");
  try {
    const db = await openDatabase(settings);
    const version = await schemaVersionOf(db).finally(() => db.close());
    if (version > SCHEMA_VERSION) {
      const problem = `The database has schema version ${version}, and this code knows only ${SCHEMA_VERSION}.`;
      yield error(file, problem, "Update the project to the code that last ran on this database.");
    } else if (version > 0 && version < SCHEMA_VERSION) {
      const problem = `The bot will migrate the database from version ${version} to ${SCHEMA_VERSION} when it starts.`;
      yield warning(file, problem, "Take a backup first.");
    }
  } catch (thrown) {
    const fix = "Check DATABASE_URL, and that the database is up and admits this machine.";
    yield error(file, (thrown as Error).message, fix);
  }
}
