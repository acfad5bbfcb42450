import type { ReceivedMessage } from "../../bot/bot.ts";
import type { Turn } from "../../messaging/handlers.ts";
import { agentSettingsOf } from "../../settings/agent.ts";
import { quote } from "../../support/text.ts";
import { TURN_FLOW } from "../names.ts";
import { parkFiles, suitsModels } from "./files.ts";
import { takePlace } from "./queue.ts";

export async function acceptMessage(turn: Turn & ReceivedMessage): Promise<void> {
  const { thread, text } = turn;
  const { kernel } = thread.scope;
  const files = agentSettingsOf(kernel.env)?.kind === "built-in" ? turn.files.filter(suitsModels) : turn.files;
  for (const { name } of turn.files.filter((file) => !files.includes(file)))
    await thread.post(`I could not read ${quote(name)}: the agent takes UTF-8 text, PDF, PNG, JPEG, GIF and WebP.`);

  if (!text && files.length === 0) return void (await thread.post("What would you like me to do?"));
  await takePlace(turn, TURN_FLOW, async (tx) => ({
    text,
    files: await parkFiles(kernel, tx, thread.conversation, files),
  }));
}
