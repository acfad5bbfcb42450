import { convertJournals } from "./convert-journals.ts";
import type { CallbackErrorHandler, Database, Transaction } from "./database.ts";
import { migrations } from "./migrations.ts";
import { type Arg, command, queryOne } from "./query.ts";

export { type Database, DatabaseUnavailableError, type Transaction } from "./database.ts";

export const SCHEMA_VERSION = migrations.length;

export type DatabaseSettings =
  | { dialect: "sqlite"; path: string }
  /** `entra` signs in with tokens of that managed identity in place of a password. */
  | { dialect: "postgres"; url: string; entra?: { clientId: string | undefined } };

/**
 * Loads only the driver that is needed. The schema is left as it is: see `migrate`. Without `onCallbackError`, what an
 * `afterCommit` callback throws goes to standard error.
 */
export async function openDatabase(
  { database }: { database: DatabaseSettings },
  onCallbackError?: CallbackErrorHandler,
): Promise<Database> {
  if (database.dialect === "sqlite") return (await import("./sqlite.ts")).openSqlite(database.path, onCallbackError);
  const password = database.entra && (await import("./entra.ts")).entraPassword(database.entra.clientId);
  return (await import("./postgres.ts")).openPostgres(database.url, password, onCallbackError);
}

/** Safe when several instances start together: one migrates while the others wait for its lock. */
export function migrate(db: Database): Promise<void> {
  return db.transaction(async (tx) => {
    const current = await lockedVersion(tx);
    if (current > SCHEMA_VERSION) {
      throw new Error(
        `The database has schema version ${current}, but this build knows only ${SCHEMA_VERSION}. Run the newer build.`,
      );
    }
    for (const [index, migration] of migrations.entries()) {
      if (index < current) continue;
      await tx.script(migration(db.dialect));
      if (index === 1) await convertJournals(tx);
      await recordVersion(tx, { version: index + 1 });
    }
  });
}

/** 0 for a database that the bot has never started on. */
export const schemaVersionOf = (db: Database): Promise<number> => db.transaction(lockedVersion);

async function lockedVersion(tx: Transaction): Promise<number> {
  await tx.lock("schema");
  await tx.script("create table if not exists schema_version (version bigint primary key)");
  return (await latestVersion(tx, {}))?.version ?? 0;
}

const latestVersion = queryOne((db) =>
  db.selectFrom("schema_version").select("version").orderBy("version", "desc").limit(1),
);
const recordVersion = command((db, arg: Arg<{ version: number }>) =>
  db.insertInto("schema_version").values(arg.all(["version"])),
);
