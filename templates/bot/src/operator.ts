import { operate } from "copilotkit-teams-engine/operator";
import { loadEnv, readSettings } from "#kit";
import { bot } from "./bot.tsx";

process.exitCode = await operate(bot, () => readSettings(loadEnv()), process.argv.slice(2));
