import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { readable } from "./logs.ts";

/** Runs the bot from source, and restarts it when its code or its env file changes. `settings` win over that file. */
export function watchBot(settings: Record<string, string>) {
  // Started with no shell in between, so that stopping it works on Windows too.
  const tsx = fileURLToPath(import.meta.resolve("tsx/cli"));
  const watch = ["watch", "--clear-screen=false", "--include", process.env.ENV_FILE || ".env", "src/main.ts"];
  const bot = spawn(process.execPath, [tsx, ...watch], {
    env: { ...process.env, ...settings },
    stdio: ["ignore", "pipe", "inherit"],
  });
  createInterface({ input: bot.stdout }).on("line", (line) => console.log(readable(line)));
  return bot;
}
