import * as z from "zod";
import {
  defineBot,
  defineFlow,
  exitWith,
  person,
  type RunningBot,
  readSettings,
  run,
  StepInterruptedError,
} from "#kit";
import { accessFlows, cardWith } from "./access.tsx";
import { Ledger } from "./ledger.ts";

const ledger = new Ledger(String(process.env.LEDGER));

const order = defineFlow(
  "order",
  z.object({ job: z.string(), approvers: z.array(person).readonly() }),
  async ({ input: { job, approvers }, thread, step }) => {
    const answer = await thread.awaitChoice(cardWith(job), { name: "decision", approvers });
    if (answer.status !== "answered") return thread.post(`Dropped ${job}`);

    let ending = "Finished";
    try {
      if (answer.value === "Approve") {
        await step("charge", ({ idempotencyKey }) => ledger.perform(job, "charge", idempotencyKey));
        await step("ship", ({ idempotencyKey }) => ledger.perform(job, "ship", idempotencyKey), { idempotent: true });
      }
    } catch (error) {
      if (!(error instanceof StepInterruptedError)) throw error;
      ending = "Abandoned";
    }
    await thread.post(`${ending} ${job} after ${answer.by.name} chose ${answer.value}`);
  },
);

const blocking = defineFlow("blocking", z.string(), async ({ input: job, thread, step }) => {
  const pid = await step("charge", () => {
    ledger.block(job, "charge");
    return process.pid;
  });
  await thread.post(`Charged ${job} in process ${pid}`);
});

const loan = defineFlow("loan", z.string(), async ({ input: job, thread, step, onExit }) => {
  onExit("revoke", () => ledger.perform(job, "revoke"));
  await step("grant", () => ledger.perform(job, "grant").then(() => "granted"));
  await thread.post(`Lent ${job}`);
});

const { access, flows } = accessFlows(ledger, Number(process.env.VERSION ?? 1));
const bot = defineBot({ flows: [order, blocking, loan, ...flows] });

bot.onCommand("access", ({ thread, argument: job, mentions }) => thread.start(access, { job, approvers: mentions }));

bot.onCommand("lend", ({ thread, argument: job }) => thread.start(loan, job));

bot.onCommand("block", ({ thread, argument: job }) => thread.start(blocking, job));

bot.onCommand("order", ({ thread, argument: job, mentions }) => thread.start(order, { job, approvers: mentions }));

bot.onCommand("lookup", async ({ thread, argument: job }) => {
  await ledger.perform(job, "lookup");
  await thread.post(`Found ${job}`);
});

bot.onCommand("withdraw", async ({ thread, argument: runId }) => {
  await thread.cancel(runId);
  // Going on for a while puts the cancellation in a commit of its own.
  await ledger.perform(runId, "lookup");
});

const settings = await Promise.resolve(process.env).then(readSettings).catch(exitWith);
const app: RunningBot = await run(bot, settings, {
  extensions: [
    ({ routes }) => {
      // What another system would call. Like a click, it has taken effect once it is answered 200.
      routes.post("/outside", async (context) => {
        const { runId, event, value, cancelIn } = await context.req.json();
        const done = cancelIn
          ? app.thread(cancelIn).then((thread) => thread.cancel(runId))
          : app.signal(runId, event, value);
        return context.body(
          null,
          await done.then(
            () => 200 as const,
            () => 503 as const,
          ),
        );
      });
    },
  ],
});
