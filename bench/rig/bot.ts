import { fork } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort, tempFolder } from "../../test/support/project.ts";

export type Env = Record<string, string>;
export type MeasuredBot = Awaited<ReturnType<typeof launch>>;

const QUIET = { DO_NOT_TRACK: "1", COPILOTKIT_TELEMETRY_DISABLED: "true" };

/** Starts a bot on default settings in an empty folder, and resolves once its port is open. */
export async function launch(entry: string, env: Env = {}) {
  const port = await freePort();
  const startedAt = performance.now();
  const child = fork(entry, {
    cwd: tempFolder(),
    env: { ...QUIET, PORT: String(port), ...env },
    execArgv: ["--require", join(import.meta.dirname, "probe.cjs")],
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  child.stdout?.resume();
  const complaints = text(child.stderr as Readable);
  while (!(await isOpen(port))) {
    if (performance.now() - startedAt > 30_000) child.kill("SIGKILL");
    if (child.exitCode !== null || child.killed) throw new Error(`${entry} did not start:\n${await complaints}`);
    await sleep(3);
  }
  const ask = async (question: string): Promise<number> => {
    child.send(question);
    return (await once(child, "message"))[0];
  };
  return {
    port,
    startedAt,
    cpuMs: () => ask("cpu"),
    /** After a full garbage collection. */
    heapMb: () => ask("heap"),
    async stop() {
      child.kill("SIGKILL");
      await once(child, "exit");
    },
  };
}

async function isOpen(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  const opened = await once(socket, "connect").catch(() => undefined);
  socket.destroy();
  return opened !== undefined;
}
