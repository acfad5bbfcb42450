import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { Button, defineBot, defineFlow, readSettings, run } from "#kit";

/** That many steps, then a question, so that the answer has to replay them all. */
const long = defineFlow("long", z.number(), async ({ input, step, thread }) => {
  for (let index = 0; index < input; index++) await step(`step ${index}`, () => index);
  await thread.awaitChoice(<Button value="yes">Approve</Button>, { name: "question" });
  await thread.post("Done");
});

const interview = defineFlow("interview", z.number(), async ({ input, thread }) => {
  for (let index = 0; index < input; index++)
    await thread.awaitChoice(<Button value="yes">Approve</Button>, { name: `question ${index}` });
  await thread.post("Done");
});

const sleeper = defineFlow("sleeper", z.null(), ({ sleep }) => sleep("night", "1d"));

const bot = defineBot({ flows: [long, interview, sleeper] });
bot.onCommand("sleep", async ({ thread, argument }) => {
  for (let index = 0; index < Number(argument); index++) await thread.start(sleeper, null);
  await thread.post("Started");
});
bot.onCommand("interview", ({ thread, argument }) => thread.start(interview, Number(argument)));
bot.onCommand("long", ({ thread, argument }) => thread.start(long, Number(argument)));
bot.onCommand("slow", ({ thread }) => sleep(2000).then(() => thread.post("pong")));
bot.onCommand("ping", ({ thread }) => thread.post("pong"));
await run(bot, readSettings(process.env));
