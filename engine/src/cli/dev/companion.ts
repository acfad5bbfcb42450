// Loaded into the bot by `npm run dev`. It stops the bot gently, and explains the requests that the Playground hides.
import { subscribe } from "node:diagnostics_channel";
import type { RunningBot } from "../../server/serve.ts";

// Workers and forks that the bot starts inherit this preload.
if (process.send && process.argv[1]?.endsWith("main.ts")) {
  const leave = () => process.emit("SIGTERM", "SIGTERM") || process.exit();
  if (!process.connected) leave();
  process.on("disconnect", leave);
  process.channel?.unref();

  const playgroundStart = Number(process.env.PLAYGROUND_STARTED_AT);
  subscribe("copilotkit-teams:running", async (bot) => {
    if (playgroundStart) (await import("./hints.ts")).explainHiddenRequests(bot as RunningBot, playgroundStart);
  });
}
