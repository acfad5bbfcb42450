import { readFileSync, writeFileSync } from "node:fs";
import { openPostgres } from "#engine/store/postgres.ts";

const RULE = "host all bot 127.0.0.1/32 password\n";

/** Gives a throwaway cluster a role that, as in Azure, sends its token as a password. Returns a URL with no password. */
export async function requirePassword(adminUrl: string, password: string): Promise<string> {
  const db = openPostgres(adminUrl);
  await db.transaction(async (tx) => {
    const [row] = await tx.rows({ sql: "show hba_file" }, []);
    const rules = readFileSync(String(row?.hba_file), "utf8");
    if (!rules.startsWith(RULE)) {
      writeFileSync(String(row?.hba_file), RULE + rules);
      await tx.script("create role bot superuser login; select pg_reload_conf()");
    }
    await tx.script(`alter role bot password '${password}'`);
  });
  await db.close();
  return adminUrl.replace("//postgres@", "//bot@");
}
