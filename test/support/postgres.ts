import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { freePort } from "./project.ts";

const exec = promisify(execFile);
const DEBIAN = "/usr/lib/postgresql";

/** Debian keeps the server's programs off PATH. */
function program(name: string): string {
  const newest = existsSync(DEBIAN) && readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a))[0];
  return newest ? join(DEBIAN, newest, "bin", name) : name;
}

/** PostgreSQL refuses to run as root. */
async function account(): Promise<{ uid?: number; gid?: number }> {
  if (process.getuid?.() !== 0) return {};
  const idOf = async (flag: string) => Number((await exec("id", [flag, "postgres"])).stdout);
  return { uid: await idOf("-u"), gid: await idOf("-g") };
}

/** Makes an empty database on the server at `url`, and returns its URL. */
export async function createDatabase(url: string): Promise<string> {
  const name = `bot_${randomUUID().replaceAll("-", "")}`;
  await exec(program("psql"), [url, "-c", `create database ${name}`]);
  return new URL(name, url).href;
}

/** Loads a dump of one database into another, replacing the tables that it has. */
export async function dumpAndRestore(from: string, to: string, file: string): Promise<void> {
  await exec(program("pg_dump"), ["--format=custom", "--file", file, from]);
  await exec(program("pg_restore"), ["--clean", "--if-exists", "--dbname", to, file]);
}

/**
 * A throwaway cluster on loopback, with PostgreSQL's default durability. It is empty, or a base backup of the server at
 * `backupOf`. Fails if PostgreSQL is not installed.
 */
export async function startPostgres({ backupOf }: { backupOf?: string } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "postgres-"));
  const owner = await account();
  if (owner.uid && owner.gid) chownSync(folder, owner.uid, owner.gid);
  const run = (name: string, ...args: string[]) =>
    exec(program(name), ["-D", folder, ...args], { ...owner, cwd: folder });
  const port = await freePort();
  const url = `postgres://postgres@127.0.0.1:${port}/postgres`;
  const settings = `-p ${port} -k ${folder} -c listen_addresses=127.0.0.1 -c max_connections=200`;
  const up = () => run("pg_ctl", "-w", "-l", join(folder, "log"), "-o", settings, "start");
  /** As abrupt as a crash: the next start has to recover from the log. */
  const down = () => run("pg_ctl", "-w", "-m", "immediate", "stop");

  if (backupOf) await run("pg_basebackup", "--dbname", backupOf, "--checkpoint=fast", "--no-sync");
  else await run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync");
  await up();
  return {
    url,
    folder,
    up,
    down,
    createDatabase: () => createDatabase(url),
    async stop() {
      await down().catch(() => {});
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
