import { APPROVERS } from "../rig/chats.ts";
import type { Work } from "../rig/ledger.ts";
import type { Click, Observation } from "./observation.ts";
import { EVENT_WAIT_SECONDS, HOLD_SECONDS, planOf } from "./plan.ts";

export const VIOLATIONS = [
  "request lost",
  "decision lost",
  "wrong person",
  "step repeated",
  "step unaccounted for",
  "grant not revoked",
  "timer early",
  "event lost",
  "run ended wrongly",
  "card contradicts",
  "audit disagrees",
] as const;

export type Violation = { job: string; kind: (typeof VIOLATIONS)[number]; detail: string };
type Finding = [Violation["kind"], string];
type Decision = { by: string; button: string; isFinished: boolean; heard?: string };

const OUTCOME = /^(Finished|Abandoned) job\d+ after (\w+) chose (\w+)(?: and heard (\w+))?$/;
const VERDICT = /(\w+) chose “?(\w+)/;

export const isEntitled = (name: string) => APPROVERS.some((approver) => approver.name === name);
export const wasTurnedAway = ({ texts }: Observation) =>
  texts.some((text) => text.startsWith("I was interrupted while"));

/** The decision that the flow acted on, by its own closing post. */
export function decisionOf({ texts }: Observation): Decision | undefined {
  const [, ending, by, button, heard] = texts.map((text) => OUTCOME.exec(text)).find(Boolean) ?? [];
  return by && button ? { by, button, isFinished: ending === "Finished", heard } : undefined;
}

const clicksFor = ({ clicks }: Observation, { by, button }: Decision): Click[] =>
  clicks.filter((click) => click.by === by && click.button === button);

/** Every way in which what was seen of one request breaks a promise. */
export const check = (seen: Observation): Violation[] =>
  [...findingsOn(seen)].map(([kind, detail]) => ({ job: seen.job, kind, detail }));

function* findingsOn(seen: Observation): Generator<Finding> {
  yield* onGrant(seen);
  if (seen.cards.length === 0) {
    if (seen.isAcknowledged && !wasTurnedAway(seen)) yield ["request lost", "it got neither a card nor a notice"];
    if (seen.ledger.length > 0) yield ["step unaccounted for", "a step ran with no card"];
    if (seen.audit.length > 0) yield ["audit disagrees", "it has entries for a card that never came"];
    return;
  }
  if (wasTurnedAway(seen)) yield ["card contradicts", "the request was reported as cut short, and got a card too"];
  const decision = decisionOf(seen);
  if (!decision || seen.status === "unfinished") return yield ["decision lost", "the flow never finished"];
  yield* onDecision(seen, decision);
  yield* onCards(seen, decision);
  yield* onSteps(seen, decision);
  yield* onWaits(seen, decision);
  yield* onEnd(seen, decision);
  yield* onAudit(seen, decision);
}

const entriesOf = ({ ledger }: Observation, work: Work, phase: string) =>
  ledger.filter((one) => one.work === work && one.phase === phase);

/** A grant that only began may have taken effect, so it must be revoked too. */
function* onGrant({ ledger }: Observation): Generator<Finding> {
  const granted = ledger.findLastIndex(({ work }) => work === "grant");
  if (granted < 0) return;
  const revokes = ledger.slice(granted).filter(({ work }) => work === "revoke");
  const isWhole = revokes.some(
    ({ phase, pid }, index) =>
      phase === "began" && revokes.slice(index).some((one) => one.phase === "ended" && one.pid === pid),
  );
  if (!isWhole) yield ["grant not revoked", "no revocation ran from start to end after the grant"];
}

function* onDecision(seen: Observation, decision: Decision): Generator<Finding> {
  const winners = clicksFor(seen, decision);
  if (!isEntitled(decision.by) || winners.length === 0) {
    return yield ["wrong person", `${decision.by} may not, or did not, choose ${decision.button}`];
  }
  // Of clicks that overlap, any may win. One that was acknowledged before the winner was sent may not lose.
  const sentAt = Math.min(...winners.map((click) => click.sentAt));
  const earlier = seen.clicks.find((click) => isEntitled(click.by) && click.acknowledgedAt < sentAt);
  if (earlier) yield ["decision lost", `${earlier.by}'s ${earlier.button} was acknowledged first`];
}

function* onCards({ cards, everSent }: Observation, decision: Decision): Generator<Finding> {
  const states = (text: string) => VERDICT.exec(text)?.slice(1).join() === `${decision.by},${decision.button}`;
  for (const text of everSent) if (VERDICT.test(text) && !states(text)) yield ["card contradicts", `it sent: ${text}`];
  for (const { id, text, hasButtons } of cards) {
    if (hasButtons || !states(text)) yield ["card contradicts", `card ${id} does not show the decision`];
  }
}

function* onSteps(seen: Observation, decision: Decision): Generator<Finding> {
  const count = (work: Work, phase: string) => entriesOf(seen, work, phase).length;
  const hasNotice = (work: Work) => seen.texts.some((text) => text.startsWith(`I was interrupted during “${work}”`));
  if (count("grant", "began") > 1) yield ["step repeated", "grant began more than once"];
  for (const work of ["announce", "file", "revoke"] as const) {
    const keys = new Set(entriesOf(seen, work, "began").map(({ key }) => key));
    if (keys.size > 1) yield ["step repeated", `${work} changed its key`];
  }

  if (decision.button !== "Approve") {
    if (seen.ledger.length > 0) yield ["step unaccounted for", "a step ran after a rejection"];
    return;
  }
  if (decision.isFinished === (hasNotice("grant") || hasNotice("announce"))) {
    yield ["step unaccounted for", "the flow's ending and the notices of interruption disagree"];
  }
  if (count("announce", "began") > 0 && (hasNotice("grant") || count("grant", "ended") === 0)) {
    yield ["step unaccounted for", "announce began although grant had not finished"];
  }
  if (decision.isFinished && count("announce", "ended") === 0) yield ["step unaccounted for", "announce never ended"];
}

/** The waits begin after the first announcement, and all processes share one clock. */
function* onWaits(seen: Observation, { heard }: Decision): Generator<Finding> {
  const [announced] = entriesOf(seen, "announce", "ended");
  if (!heard || !announced) return;
  const isTimedOut = heard === "nothing";
  const earliestEnd = announced.at + (HOLD_SECONDS + (isTimedOut ? EVENT_WAIT_SECONDS : 0)) * 1000;
  const early = seen.ledger.find(({ work, at }) => (work === "file" || work === "revoke") && at < earliestEnd);
  if (early) yield ["timer early", `${early.work} began ${earliestEnd - early.at} ms too soon`];
  if (isTimedOut && seen.event && seen.event.acknowledgedAt < earliestEnd) {
    yield ["event lost", "the wait timed out although its event had been acknowledged"];
  }
  if (!isTimedOut && heard !== seen.event?.value)
    yield ["event lost", `the flow heard ${heard}, which was not sent to it`];
}

function* onEnd({ job, status, ledger, audit, cancelledAt = 0 }: Observation, { heard }: Decision): Generator<Finding> {
  const end = heard ? planOf(job).end : "returns";
  // Version 2 cannot replay a run that went past the receipt without filing one.
  const isOfVersion1 = !ledger.some(({ work }) => work === "file");
  // A late event can wake such a run while no instance of version 1 is up, before anyone has cancelled it.
  const brokeFirst =
    isOfVersion1 && audit.some(({ event, at = cancelledAt }) => event === "run-failed" && at < cancelledAt);
  const expected = {
    returns: "completed",
    throws: "failed",
    "is cancelled": brokeFirst ? "failed" : "cancelled",
    "outlasts the deploy": isOfVersion1 ? "failed" : "completed",
  }[end];
  if (status !== expected) yield ["run ended wrongly", `a run that ${end} is ${status}`];
}

function* onAudit({ audit, clicks }: Observation, decision: Decision): Generator<Finding> {
  const entries = (event: string) => audit.filter((entry) => entry.event === event);
  const strangers = clicks.filter(({ by }) => !isEntitled(by));
  const distinct = (some: Click[]) => new Set(some.map(({ id }) => id)).size;
  const refused = entries("refused").filter(({ by }) => !isEntitled(by ?? "")).length;
  // A click that Teams gave up on may or may not have arrived.
  const surely = distinct(strangers.filter(({ acknowledgedAt }) => Number.isFinite(acknowledgedAt)));
  const counts = {
    asked: [entries("asked").length, 1],
    answered: [entries("answered").length, 1],
    matching: [
      entries("answered").filter(({ by, value }) => by === decision.by && value === decision.button).length,
      1,
    ],
    refused: [refused, Math.min(Math.max(refused, surely), distinct(strangers))],
    interrupted: [entries("step-interrupted").length, decision.isFinished ? 0 : 1],
  };
  for (const [what, [found, expected]] of Object.entries(counts)) {
    if (found !== expected) yield ["audit disagrees", `${found} ${what} entries in place of ${expected}`];
  }
}
