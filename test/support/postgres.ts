import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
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

/**
 * PgBouncer in front of the database at `url`, with its defaults and few server connections, so that transactions move
 * between them. Fails if it is not installed.
 */
export async function startPgBouncer(url: string, mode: "session" | "transaction") {
  const folder = mkdtempSync(join(tmpdir(), "pgbouncer-"));
  const owner = await account();
  if (owner.uid && owner.gid) chownSync(folder, owner.uid, owner.gid);
  const port = String(await freePort());
  const settings = [
    "[databases]",
    `* = host=127.0.0.1 port=${new URL(url).port}`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = trust",
    "auth_file = users.txt",
    `pool_mode = ${mode}`,
    ...(mode === "transaction" ? ["default_pool_size = 3", "server_round_robin = 1"] : ["default_pool_size = 50"]),
  ];
  writeFileSync(join(folder, "pgbouncer.ini"), settings.join("\n"));
  writeFileSync(join(folder, "users.txt"), '"postgres" ""\n');

  async function up() {
    const env = { PATH: `${process.env.PATH}:/usr/sbin` };
    const child = spawn("pgbouncer", ["pgbouncer.ini"], {
      ...owner,
      env,
      cwd: folder,
      stdio: ["ignore", "ignore", "pipe"],
    });
    const log: string[] = [];
    await new Promise((resolve, reject) => {
      createInterface(child.stderr).on(
        "line",
        (line) => log.push(line) && line.includes("process up") && resolve(line),
      );
      child.on("error", reject).on("close", () => reject(new Error(`PgBouncer exited:\n${log.join("\n")}`)));
    });
    return child;
  }
  let running = await up();
  const kill = () => running.kill("SIGKILL") && once(running, "close");
  return {
    url: Object.assign(new URL(url), { port }).href,
    async restart() {
      await kill();
      running = await up();
    },
    async stop() {
      await kill();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
