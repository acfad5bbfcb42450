import { existsSync } from "node:fs";
import { WatchedBot } from "./dev/bot.ts";
import { startPlayground } from "./dev/playground.ts";
import { choosePorts } from "./dev/ports.ts";

const ports = await choosePorts().catch((error: Error) => {
  console.error(error.message);
  process.exit(1);
});

const bot = new WatchedBot({ PORT: String(ports.bot), PLAYGROUND_STARTED_AT: String(Date.now()) });
if (existsSync("src/tab")) console.log(`The approvals tab is at http://127.0.0.1:${ports.bot}/tab`);

const playground = startPlayground(ports);

let isStopping = false;
async function stop(failure?: string) {
  if (isStopping) return;
  isStopping = true;
  if (failure) console.error(failure);
  process.exitCode = failure ? 1 : 0;
  // The bot goes first, because it may still have something to send.
  await bot.stop();
  playground.stop();
}

bot.listen(() => stop());
// Ctrl-C may reach the Playground before it reaches this process.
playground.ended.then(() => setTimeout(stop, 200, "The Playground stopped. Its first start needs the npm registry."));
