import { existsSync } from "node:fs";
import { readEnvFile } from "../settings/env-file.ts";
import { WatchedBot } from "./dev/bot.ts";

const LOCAL_SETTINGS = ".localConfigs";

const provisioned = existsSync(LOCAL_SETTINGS) ? readEnvFile(LOCAL_SETTINGS) : {};

// The tunnel is public and arrives on loopback, where a bot without credentials would answer anyone.
if (!provisioned.CLIENT_ID) {
  console.error(
    `${LOCAL_SETTINGS} holds no credentials yet. Start "Debug in Teams" in VS Code, or set BOT_DOMAIN in ` +
      "env/.env.local to your tunnel's host and run `atk provision --env local`, then `atk deploy --env local`.",
  );
  process.exit(1);
}

const bot = new WatchedBot(provisioned);
bot.listen(() => bot.stop());
console.log("Press r to restart the bot, or Ctrl-C to stop it.");
