import { expect, test } from "vitest";
import { check, type Violation } from "./faults/check.ts";
import type { Click, Observation } from "./faults/observation.ts";
import type { LedgerEntry, Work } from "./rig/ledger.ts";

// Nothing is special in this job's plan.
const job = "job5";
const card = { id: "1", text: "job5\nAnn chose “Approve”.", hasButtons: false };
const click = (by: string, button: Click["button"], sentAt: number): Click => ({
  id: `${by}${sentAt}`,
  card: card.id,
  by,
  button,
  sentAt,
  acknowledgedAt: sentAt + 10,
});
/** The hold ends at 2,000, and the wait for the event at 6,000. */
const TIMES: Partial<Record<Work, number>> = { file: 7000, revoke: 8000 };
const began = (work: Work, key: string = work): LedgerEntry => ({
  job,
  work,
  phase: "began",
  key,
  pid: 1,
  at: TIMES[work] ?? 0,
});
const done = (work: Work): LedgerEntry[] => [began(work), { ...began(work), phase: "ended" }];
const granted = [...done("grant"), ...done("announce")];
const revokedAt = (at: number) => [...granted, ...done("revoke").map((entry) => ({ ...entry, at }))];
const lost = (one: Click): Click => ({ ...one, acknowledgedAt: Number.POSITIVE_INFINITY });
const asked = { event: "asked", by: "Rae" };
const answered = { event: "answered", by: "Ann", value: "Approve" };

const sound: Observation = {
  job,
  clicks: [click("Ann", "Approve", 100)],
  cards: [card],
  isAcknowledged: true,
  event: { value: "word5", acknowledgedAt: 1000 },
  texts: ["Finished job5 after Ann chose Approve and heard word5"],
  everSent: ["job5\nOpen to Ann or Bob", card.text],
  ledger: [...granted, ...done("revoke")],
  audit: [asked, answered],
  status: "completed",
};
const abandoned = "Abandoned job5 after Ann chose Approve";
const interrupted = {
  texts: ["I was interrupted during “grant” and will not repeat it.", abandoned],
  ledger: [began("grant"), ...done("revoke")],
  audit: [asked, answered, { event: "step-interrupted", by: null }],
};
const timedOut = { event: undefined, texts: ["Finished job5 after Ann chose Approve and heard nothing"] };
const refused = { event: "refused", by: "Eve" };
// Their numbers give these jobs other ends.
const [throwing, cancelled, outlasting] = ["job19", "job20", "job21"] as const;
const withReceipt = [...granted, ...done("file"), ...done("revoke")];
const unasked = { clicks: [], cards: [], texts: [], everSent: [], ledger: [], audit: [] };
const cutShort = "I was interrupted while handling “order job5” from Rae.";
const rejected: Partial<Observation> = {
  clicks: [click("Ann", "Reject", 100)],
  cards: [{ ...card, text: "job5\nAnn chose “Reject”." }],
  texts: ["Finished job5 after Ann chose Reject"],
  everSent: [],
  ledger: [],
  audit: [asked, { ...answered, value: "Reject" }],
};

test.for<[string, Partial<Observation>]>([
  ["a plain approval", {}],
  ["a rejection", rejected],
  ["an overlapping click that lost", { clicks: [click("Bob", "Reject", 95), ...sound.clicks] }],
  ["an interrupted step with its notice", interrupted],
  ["an idempotent step retried under its key", { ledger: [...sound.ledger, ...done("announce")] }],
  ["a handler cut short with its notice", { ...unasked, texts: [cutShort] }],
  ["no reply to a message that Teams gave up on", { ...unasked, isAcknowledged: false }],
  ["an earlier click that Teams gave up on", { clicks: [lost(click("Bob", "Reject", 0)), ...sound.clicks] }],
  ["a stranger's click that never arrived", { clicks: [lost(click("Eve", "Reject", 0)), ...sound.clicks] }],
  [
    "one that did arrive",
    { clicks: [lost(click("Eve", "Reject", 0)), ...sound.clicks], audit: [...sound.audit, refused] },
  ],
  ["a time-out with no event", timedOut],
  ["a time-out before a late event", { ...timedOut, event: { value: "word5", acknowledgedAt: 6001 } }],
  [
    "a late grant that was revoked again",
    { ...interrupted, ledger: [...done("revoke"), ...done("grant"), ...done("revoke")] },
  ],
  ["a failure that was planned", { job: throwing, status: "failed" }],
  ["a cancellation that was planned", { job: cancelled, status: "cancelled" }],
  ["an old run that the deploy broke", { job: outlasting, status: "failed" }],
  ["a new run that outlasted the deploy", { job: outlasting, ledger: withReceipt }],
])("the checker accepts %s", ([, change]) => {
  expect(check({ ...sound, ...change })).toEqual([]);
});

test.for<[string, Violation["kind"], Partial<Observation>]>([
  ["a request that got no reply", "request lost", unasked],
  ["a flow that never ended", "decision lost", { texts: [] }],
  ["a run that is still listed", "decision lost", { status: "unfinished" }],
  [
    "an acknowledged click that a later one beat",
    "decision lost",
    { clicks: [click("Bob", "Reject", 0), ...sound.clicks] },
  ],
  [
    "a stranger's decision",
    "wrong person",
    { clicks: [click("Eve", "Approve", 0)], texts: ["Finished job5 after Eve chose Approve"] },
  ],
  ["a decision that nobody made", "wrong person", { clicks: [click("Ann", "Reject", 0)] }],
  ["a step that began twice", "step repeated", { ledger: [began("grant"), ...sound.ledger] }],
  ["an idempotency key that changed", "step repeated", { ledger: [...sound.ledger, began("announce", "new")] }],
  ["a step with no card", "step unaccounted for", { ...unasked, texts: [cutShort], ledger: done("grant") }],
  ["a step after a rejection", "step unaccounted for", { ...rejected, ledger: done("grant") }],
  ["a skipped step", "step unaccounted for", { ledger: done("announce") }],
  ["a step that never ended", "step unaccounted for", { ledger: [...done("grant"), began("announce")] }],
  ["an interruption with no notice", "step unaccounted for", { ...interrupted, texts: [abandoned] }],
  ["a step after an interruption", "step unaccounted for", { ...interrupted, ledger: sound.ledger }],
  ["a card with another decision", "card contradicts", { cards: [{ ...card, text: "job5\nBob chose “Reject”." }] }],
  ["a card that once showed another", "card contradicts", { everSent: ["job5\nAnn chose “Reject”.", card.text] }],
  ["a copy that kept its buttons", "card contradicts", { cards: [card, { ...card, id: "2", hasButtons: true }] }],
  ["a card for a request reported as cut short", "card contradicts", { texts: [cutShort, ...sound.texts] }],
  ["a card that never came", "audit disagrees", { ...unasked, texts: [cutShort], audit: [asked] }],
  ["a question asked twice", "audit disagrees", { audit: [asked, asked, answered] }],
  ["two answers", "audit disagrees", { audit: [asked, answered, { ...answered, by: "Bob" }] }],
  ["an answer under another name", "audit disagrees", { audit: [asked, { ...answered, by: "Bob" }] }],
  ["an unrecorded refusal", "audit disagrees", { clicks: [click("Eve", "Reject", 0), ...sound.clicks] }],
  ["an unrecorded interruption", "audit disagrees", { ...interrupted, audit: sound.audit }],
  ["a grant that was kept", "grant not revoked", { ledger: granted }],
  ["a grant kept by a run that never ended", "grant not revoked", { texts: [], ledger: granted }],
  ["a grant that was cut short and kept", "grant not revoked", { ...interrupted, ledger: [began("grant")] }],
  ["a revocation that never ended", "grant not revoked", { ledger: [...granted, began("revoke")] }],
  ["a grant that landed after its revocation", "grant not revoked", { ledger: [...done("revoke"), ...granted] }],
  [
    "a grant that landed during it",
    "grant not revoked",
    { ledger: [began("revoke"), ...granted, ...done("revoke").slice(1)] },
  ],
  ["a clean-up that changed its key", "step repeated", { ledger: [...sound.ledger, began("revoke", "new")] }],
  ["a sleep that was cut short", "timer early", { ledger: revokedAt(1999) }],
  ["a time-out that came too soon", "timer early", { ...timedOut, ledger: revokedAt(5999) }],
  ["a time-out despite an event", "event lost", { ...timedOut, event: { value: "word5", acknowledgedAt: 5999 } }],
  ["another run's event", "event lost", { event: { value: "word6", acknowledgedAt: 0 } }],
  ["an event that nobody sent", "event lost", { event: undefined }],
  ["a run that failed for no reason", "run ended wrongly", { status: "failed" }],
  ["a run that is held", "run ended wrongly", { status: "held" }],
  ["a failure that was swallowed", "run ended wrongly", { job: throwing }],
  ["a cancellation that was ignored", "run ended wrongly", { job: cancelled }],
  [
    "a run that failed after it was cancelled",
    "run ended wrongly",
    {
      job: cancelled,
      status: "failed",
      cancelledAt: 5,
      audit: [...sound.audit, { event: "run-failed", by: null, at: 6 }],
    },
  ],
  ["an old run that got past code that does not fit it", "run ended wrongly", { job: outlasting }],
  ["a new run that the deploy broke", "run ended wrongly", { job: outlasting, ledger: withReceipt, status: "failed" }],
  ["a refusal of a click that nobody made", "audit disagrees", { audit: [...sound.audit, refused] }],
])("the checker finds %s: %s", ([, kind, change]) => {
  expect(check({ ...sound, ...change }).map((violation) => violation.kind)).toContain(kind);
});
