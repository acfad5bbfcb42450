import { once } from "node:events";
import { createServer } from "node:net";
import { withEnvFile } from "../../settings/env-file.ts";
import type { Env } from "../../settings/read.ts";

export async function choosePorts() {
  const env = withEnvFile(process.env);
  const bot = await choosePort(env, "PORT", 3978);
  const playground = await choosePort(env, "PLAYGROUND_PORT", 56150);
  if (bot === playground) throw new Error(`PORT and PLAYGROUND_PORT are both ${bot}. Change one.`);
  return { bot, playground };
}

/** The port that a setting names, once it is known to be free. */
async function choosePort(env: Env, setting: string, byDefault: number): Promise<number> {
  const port = Number(env[setting]?.trim() || byDefault);
  if (!Number.isInteger(port) || port < 1 || port > 65_535) {
    throw new Error(`${setting}: use a whole number from 1 to 65535.`);
  }

  const probe = createServer().listen(port, "127.0.0.1");
  await once(probe, "listening").catch(({ code }: NodeJS.ErrnoException) => {
    const cause =
      code === "EADDRINUSE" ? "is in use. Stop what is using it, or set" : `is not available (${code}). Set`;
    throw new Error(`Port ${port} ${cause} ${setting} in .env to another port.`);
  });
  await once(probe.close(), "close");
  return port;
}
