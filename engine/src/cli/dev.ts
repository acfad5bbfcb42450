import { existsSync } from "node:fs";
import { watchBot } from "./dev/bot.ts";
import { startPlayground } from "./dev/playground.ts";
import { choosePorts } from "./dev/ports.ts";

const ports = await choosePorts().catch((error: Error) => {
  console.error(error.message);
  process.exit(1);
});

const bot = watchBot({ PORT: String(ports.bot) });
if (existsSync("src/tab")) console.log(`The approvals tab is at http://127.0.0.1:${ports.bot}/tab`);

const playground = startPlayground(ports);

let isStopping = false;
function stop(failure?: string) {
  if (isStopping) return;
  isStopping = true;
  if (failure) console.error(failure);
  process.exitCode = failure ? 1 : 0;
  bot.kill();
  playground.stop();
}

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop());
// Ctrl-C reaches the children too, and may reach them first.
const stopSoon = (failure: string) => setTimeout(stop, 200, failure);
bot.on("exit", () => stopSoon("The bot's watcher stopped."));
playground.ended.then(() => stopSoon("The Playground stopped. Its first start needs the npm registry."));
