import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { startPostgres } from "../../test/support/postgres.ts";

export type MeasuredDatabase = Awaited<ReturnType<typeof launchDatabase>>;

/** Linux counts a process's time in hundredths of a second. */
const TICK_MS = 10;

/** A PostgreSQL server for one entrant alone, so that all of its CPU is that entrant's. `delayMs` applies each way. */
export async function launchDatabase({ delayMs }: { delayMs: number }) {
  const postgres = await startPostgres();
  const pid = Number.parseInt(readFileSync(join(postgres.folder, "postmaster.pid"), "utf8"), 10);
  const url = new URL(postgres.url);
  const proxy = delayMs > 0 ? await delaying(Number(url.port), delayMs) : undefined;
  if (proxy) url.port = String((proxy.address() as AddressInfo).port);
  return {
    url: url.href,
    cpuMs: () => cpuMsOfFamily(pid),
    async stop() {
      proxy?.close();
      await postgres.stop();
    },
  };
}

/** Of a process and its children, those that have exited included. Not a number outside Linux. */
function cpuMsOfFamily(head: number): number {
  if (process.platform !== "linux") return Number.NaN;
  let ticks = 0;
  for (const pid of readdirSync("/proc").map(Number).filter(Boolean)) {
    const fields = statOf(pid);
    if (pid !== head && fields[1] !== head) continue;
    // utime, stime, cutime and cstime: see proc_pid_stat(5).
    for (const used of fields.slice(11, 15)) ticks += used;
  }
  return ticks * TICK_MS;
}

/** The fields after the program's name, which may hold spaces. None if the process has just gone. */
function statOf(pid: number): number[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    return stat
      .slice(stat.lastIndexOf(")") + 2)
      .split(" ")
      .map(Number);
  } catch {
    return [];
  }
}

/** Stands for the network between a bot and a managed database. */
async function delaying(port: number, delayMs: number) {
  const relay = (from: Socket, to: Socket) =>
    from
      .on("data", (bytes) => setTimeout(() => to.write(bytes), delayMs))
      .on("close", () => setTimeout(() => to.end(), delayMs))
      // A close follows.
      .on("error", () => {});
  const proxy = createServer({ noDelay: true }, (bot) => {
    const database = connect({ host: "127.0.0.1", port, noDelay: true });
    relay(bot, database);
    relay(database, bot);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return proxy;
}
