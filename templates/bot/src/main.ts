import { approvalsTab } from "copilotkit-teams-engine/tab";
import { run } from "#kit";
import { bot } from "./bot.tsx";
import { config } from "./config.ts";

await run(bot, config.settings, { extensions: [approvalsTab()] });
