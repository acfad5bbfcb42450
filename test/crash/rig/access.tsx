import * as z from "zod";
import { Actions, Button, defineFlow, Message, person, StepInterruptedError, Text } from "#kit";
import { EVENT_WAIT_SECONDS, HOLD_SECONDS, planOf } from "../faults/plan.ts";
import type { Ledger } from "./ledger.ts";

export const cardWith = (text: string) => (
  <Message>
    <Text>{text}</Text>
    <Actions>
      <Button value="Approve">Approve</Button>
      <Button value="Reject" rejects>
        Reject
      </Button>
    </Actions>
  </Message>
);

/** The fault run's flows. Version 2 adds a child flow, so neither version can replay all of the other's journals. */
export function accessFlows(ledger: Ledger, version: number) {
  const receipt = defineFlow("receipt", z.string(), async ({ input: job, sleep, step }) => {
    // Whichever instance finds this timer due gets the run, also one that lacks the flow.
    await sleep("pause", "1s");
    await step("file", ({ idempotencyKey }) => ledger.perform(job, "file", idempotencyKey), { idempotent: true });
  });

  const access = defineFlow(
    "access",
    z.object({ job: z.string(), approvers: z.array(person).readonly() }),
    async ({ input: { job, approvers }, runId, thread, step, sleep, waitFor, onExit }) => {
      const { askIn, flaky, end } = planOf(job);
      const answer = await thread.awaitChoice(cardWith(`${job} ${runId}`), { name: "decision", approvers, askIn });
      if (answer.status !== "answered") return thread.post(`Dropped ${job}`);
      const decision = `${job} after ${answer.by.name} chose ${answer.value}`;
      if (answer.value !== "Approve") return thread.post(`Finished ${decision}`);

      const work =
        (name: "grant" | "announce" | "revoke") =>
        ({ idempotencyKey }: { idempotencyKey: string }) => {
          if (flaky === name) ledger.failOnce(job, name);
          return ledger.perform(job, name, idempotencyKey);
        };
      onExit("revoke", work("revoke"));
      try {
        await step("grant", work("grant"));
        await step("announce", work("announce"), { idempotent: true, retries: 3 });
      } catch (error) {
        if (!(error instanceof StepInterruptedError)) throw error;
        return thread.post(`Abandoned ${decision}`);
      }
      await sleep("hold", `${HOLD_SECONDS}s`);
      const event = await waitFor("done", z.string(), { timeout: `${EVENT_WAIT_SECONDS}s` });
      if (version > 1) await thread.awaitFlow(receipt, job, { name: "receipt" });
      await thread.post(`Finished ${decision} and heard ${event.status === "received" ? event.value : "nothing"}`);

      if (end === "throws") throw new Error("This run fails on purpose.");
      if (end !== "returns") await waitFor("over", z.unknown());
    },
  );
  return { access, flows: version > 1 ? [access, receipt] : [access] };
}
