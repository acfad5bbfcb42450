import { record } from "../kernel/audit.ts";
import type { Kernel } from "../kernel/kernel.ts";
import * as legalHold from "../store/legal-hold.ts";

/** Places or releases the legal hold, or with neither only looks. Returns a sentence on how things stand. */
export function setLegalHold(kernel: Kernel, change: "on" | "off" | undefined, reason?: string): Promise<string> {
  return kernel.db.transaction(async (tx) => {
    let hold = await legalHold.lock(tx);
    if (change === "on") {
      if (!reason?.trim()) throw new Error("Say what the hold is for, with --reason.");
      // One release ends the hold, so a second matter must not hide behind the first.
      if (hold) throw new Error(`${describeHold(hold)} Release it before you place another.`);
      hold = { reason, since: new Date(kernel.now()).toISOString() };
      await legalHold.place(tx, hold);
      await record(kernel, tx, "legal-hold-placed", { conversation: "" }, undefined, { reason });
    } else if (change === "off" && hold) {
      hold = undefined;
      await legalHold.release(tx);
      await record(kernel, tx, "legal-hold-released", { conversation: "" }, undefined, { reason });
    }
    return hold ? describeHold(hold) : "There is no legal hold.";
  });
}

export const describeHold = ({ reason, since }: legalHold.LegalHold): string =>
  `A legal hold has been in place since ${since.slice(0, 10)} (${reason}). Runs and the audit trail are kept as they are.`;
