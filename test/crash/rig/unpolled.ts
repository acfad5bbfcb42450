import { afterAll, beforeAll } from "vitest";
import { startPostgres } from "../../support/postgres.ts";
import { stopPolling } from "../../support/teams.tsx";

/** Gives a test file a PostgreSQL server. The function makes the options for a bot that never polls a new database. */
export function useUnpolledDatabases() {
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres.stop());
  return async () => {
    stopPolling();
    return { env: { DATABASE_URL: await postgres.createDatabase() } };
  };
}
