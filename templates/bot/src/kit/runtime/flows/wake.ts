import { randomInt } from "node:crypto";
import type { Transaction } from "../../store/index.ts";
import * as runs from "../../store/runs.ts";
import type { Kernel } from "../kernel.ts";

export const claimFor = ({ worker }: Kernel) => ({
  owner: worker?.id ?? null,
  fence: worker ? randomInt(2 ** 47) : null,
});

/** Makes a run go on after the commit. One that is running already finds the news at its next checkpoint. */
export async function wakeRun(kernel: Kernel, tx: Transaction, id: string): Promise<void> {
  const claim = claimFor(kernel);
  const run = await runs.wake(tx, { id, ...claim });
  if (run?.fence === claim.fence) tx.afterCommit(() => kernel.worker?.execute(run, { isNew: false }));
}
