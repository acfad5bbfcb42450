import type { PersonRef } from "../people/person.ts";
import * as audit from "../store/audit.ts";
import type { Transaction } from "../store/index.ts";
import type { AuditRow } from "../store/tables.ts";
import type { Kernel } from "./kernel.ts";

export type AuditEvent =
  | "asked"
  | "routed"
  | "unreachable"
  | "escalated"
  | "handed-on"
  | "reassigned"
  | "stand-in-named"
  | "stand-in-removed"
  | "voted"
  | "answered"
  | "refused"
  | "expired"
  | "cancelled"
  | "undeliverable"
  | "message-dropped"
  | "changed"
  | "event-refused"
  | "step-completed"
  | "step-failed"
  | "step-slow"
  | "step-interrupted"
  | "exit-completed"
  | "exit-failed"
  | "exit-missing"
  | "run-held"
  | "run-released"
  | "run-stranded"
  | "restored"
  | "run-failed"
  | "run-cancelled"
  | "run-resolved"
  | "legal-hold-placed"
  | "legal-hold-released"
  | "erased";

type Subject = { conversation: string; run?: string; request?: string };

/** Written in the transaction that it describes, so that the trail and the facts cannot part. */
export function record(
  kernel: Kernel,
  tx: Transaction,
  event: AuditEvent,
  { conversation, run, request }: Subject,
  actor: PersonRef | undefined,
  detail: AuditRow["detail"],
): Promise<unknown> {
  const entry: AuditRow = {
    at: kernel.now(),
    event,
    run_id: run ?? null,
    request_id: request ?? null,
    conversation,
    actor: actor ?? kernel.operator ?? null,
    detail,
  };
  tx.afterCommit(() => {
    kernel.log.info({ run, request }, event);
    kernel.hooks.recorded?.(entry);
  });
  return audit.append(tx, entry);
}
