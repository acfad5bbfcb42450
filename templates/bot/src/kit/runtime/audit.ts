import type { PersonRef } from "../model.ts";
import * as audit from "../store/audit.ts";
import type { Transaction } from "../store/index.ts";
import type { AuditRow } from "../store/tables.ts";
import type { Kernel } from "./kernel.ts";

type AuditEvent =
  | "asked"
  | "voted"
  | "answered"
  | "refused"
  | "expired"
  | "cancelled"
  | "undeliverable"
  | "step-interrupted"
  | "run-failed"
  | "run-cancelled"
  | "run-resolved"
  | "erased";

type Subject = { conversation: string; run?: string; choice?: string };

/** Written in the transaction that it describes, so that the trail and the facts cannot part. */
export function record(
  kernel: Kernel,
  tx: Transaction,
  event: AuditEvent,
  { conversation, run, choice }: Subject,
  actor: PersonRef | undefined,
  detail: AuditRow["detail"],
): Promise<unknown> {
  tx.afterCommit(() => kernel.log.info({ run, choice }, event));
  const [run_id, choice_id] = [run ?? null, choice ?? null];
  return audit.append(tx, { at: kernel.now(), event, run_id, choice_id, conversation, actor: actor ?? null, detail });
}
