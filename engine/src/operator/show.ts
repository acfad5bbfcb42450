import { type CardDelivery, lookingUpSince, statusOf, unsentSince } from "../approvals/delivery.ts";
import { countedVotes } from "../approvals/quorum.tsx";
import { approversOf, isAwaited } from "../approvals/roster.ts";
import { describeApprovers } from "../approvals/rule.ts";
import { Journal } from "../flows/journal.ts";
import type { DeliveryRow } from "../store/deliveries.ts";
import type { RequestRow, RunRow } from "../store/tables.ts";
import { referenceOf } from "../support/ids.ts";
import type { History } from "./history.ts";
import { timelineOf } from "./timeline.ts";
import { clockOf, counted, type Excerpt, nameAndIdOf, nameOf, placeOf, spanOf } from "./wording.ts";

type Fact = [label: string, ...lines: (string | undefined | false | null)[]];

/** A run as a person reads it: how it stands, what happened, and who has which card. */
export function describeRun(history: History, now: number, excerpt: Excerpt): string[] {
  const timeline = timelineOf(history, excerpt);
  return [
    `Run ${history.id} (reference ${referenceOf(history.id)})`,
    ...table(history.run ? factsOfRun(history, history.run, now, excerpt) : factsOfRemoved(history)),
    "",
    "Timeline (UTC)",
    ...timeline.map(({ at, text }) => `  ${(at === undefined ? "" : clockOf(at)).padEnd(19)}  ${text}`),
    ...history.requests.flatMap(({ request, cards }) => [
      "",
      `Request “${request.spec.name}” (${request.id})`,
      ...table([
        ...(request.answer ? factsOfEnded(request) : factsOfOpen(request, now)),
        ["Cards", ...cards.flatMap((card) => describeCard(card, history, now)), cards.length === 0 && "none"],
      ]),
    ]),
  ];
}

/** Leaves out a fact that has no lines. */
const table = (facts: Fact[]): string[] =>
  facts.flatMap(([label, ...lines]) =>
    lines.filter(Boolean).map((line, index) => `  ${(index === 0 ? label : "").padEnd(12)}${line}`),
  );

const factsOfRemoved = ({ audit }: History): Fact[] => [
  ["Flow", audit.map(({ detail }) => detail.flow).find((flow) => typeof flow === "string")],
  ["Status", "removed by retention or an erasure. Only its audit trail is left."],
];

function factsOfRun(history: History, run: RunRow, now: number, excerpt: Excerpt): Fact[] {
  const { input, requester, startedBy, caller, conversation } = run.launch;
  const { result, error, step } = run.outcome ?? {};
  const takenBack = run.status === "failed" || run.status === "cancelled" ? ", since TAKEN BACK" : "";
  return [
    ["Flow", run.flow],
    ["Status", run.status + (step ? ` at “${step}”` : "")],
    ["Error", ...(error?.split("\n") ?? [])],
    ["Waits for", ...waitsOf(history, run, now)],
    ["Next", adviceOn(run, now)],
    ["Requester", requester && nameAndIdOf(requester)],
    ["Started by", startedBy && nameAndIdOf(startedBy)],
    ["Caller", caller && `${caller.name}${caller.key ? `, with the key ${excerpt(caller.key)}` : ""}`],
    ["Parent run", run.parent],
    ["Started in", placeOf(conversation)],
    ["Input", input !== undefined && excerpt(input)],
    ["Published", run.published && excerpt(run.published.result) + takenBack],
    ["Result", result !== undefined && excerpt(result)],
    ["Messages", ...history.unsent.flatMap((message, index) => describeUnsent(String(index + 1), message, now))],
  ];
}

function waitsOf({ journal: events, requests, started, ahead }: History, run: RunRow, now: number): string[] {
  const journal = new Journal([events]);
  const nextTry = (retryAt?: number) => (retryAt ? `, to be tried again at ${clockOf(retryAt)}` : "");
  if (run.status === "queued") return [`its turn in the queue “${run.queue}”, after run ${ahead}`];
  if (run.status !== "running" && run.status !== "waiting" && !run.outcome?.isRestored) {
    const owed = run.finished_at === null ? journal.owedExits : [];
    return owed.map(({ name, retryAt }) => `the exit “${name}”${nextTry(retryAt)}`);
  }
  return [...journal.entries].flatMap(([name, { event, result, retryAt, isSetAside }]) => {
    if (result || isSetAside) return [];
    if (event.type === "step") return `the step “${name}”${nextTry(retryAt)}`;
    const { kind, key = "", until = now } = event;
    if (kind === "flow") return `run ${key}, whose status is ${started.get(key)?.status ?? "not known"}`;
    if (kind !== "request") return `the ${kind === "sleep" ? "sleep" : "event"} “${name}”, until ${clockOf(until)}`;
    const { request, cards = [] } = requests.find(({ request }) => request.id === key) ?? {};
    if (!request || request.answer) return [];
    const missing = cards.filter(({ status }) => status !== "delivered").length;
    if (missing === cards.length) return `an answer to “${name}”, but NO CARD HAS BEEN DELIVERED`;
    return `an answer to “${name}”${missing > 0 ? `, with ${missing} of ${cards.length} cards NOT DELIVERED` : ""}`;
  });
}

/** A running bot claims what is due within seconds. */
const OVERDUE_MS = 60_000;

function adviceOn({ id, status, outcome, owner, wake_at, finished_at }: RunRow, now: number): string | undefined {
  const reference = referenceOf(id);
  if (status === "held" && outcome?.isRestored)
    return `Check whether it was carried out, then: release ${reference}, or cancel ${reference}`;
  if (status === "failed" || status === "held") {
    const ways = status === "held" ? "--retry, --done, --ask-again or --close" : "--retry, --done or --close";
    return `Find out what happened, then: resolve ${reference} with ${ways}`;
  }
  const isUnclaimed = finished_at === null && !owner && wake_at !== null && wake_at < now - OVERDUE_MS;
  return isUnclaimed ? "It is due to go on. If this stays so, check that a bot with this flow is running." : undefined;
}

const factsOfEnded = ({ answer, created_at, settled_at }: RequestRow): Fact[] => [
  ["Status", `${answer?.status} after ${spanOf((settled_at ?? created_at) - created_at)}`],
];

function factsOfOpen(request: RequestRow, now: number): Fact[] {
  const { spec, roster, created_at, expires_at } = request;
  const { approvers, needed } = spec.rule;
  const votes = countedVotes(request);
  const named = approversOf(request)
    .filter((person) => isAwaited(request, person))
    .map((person) => {
      const deputy = roster?.deputies.find((one) => one.person === person);
      return nameAndIdOf(person) + (deputy ? `, for ${nameOf(deputy.for)}` : "");
    });
  const since = lookingUpSince(request);
  const pending = roster?.pending.map(({ approver }) => nameOf(approver)).join(", ");
  const failed = roster?.failures ? `, with ${counted(roster.failures, "try", "tries")} that failed` : "";
  const escalation = roster?.due.escalation;
  const added = roster && spec.rule.escalate?.[roster.escalations]?.add.map(nameOf).join(" and ");
  return [
    ["Status", `open for ${spanOf(now - created_at)}, until ${clockOf(expires_at)}`],
    ["Votes", needed > 1 && `${votes.length} of ${needed}${votes.map(({ by }) => `, ${nameOf(by)}`).join("")}`],
    [
      "May answer",
      typeof approvers === "string" && describeApprovers(spec).replace("here", () => `in ${placeOf(spec.where)}`),
      ...named,
      ...(roster?.groups.map(nameAndIdOf) ?? []),
    ],
    ["Looking up", since !== undefined && `${pending}: NOT FOUND YET after ${spanOf(now - since)}${failed}`],
    ["Escalates", escalation !== undefined && escalation < expires_at && `to ${added} at ${clockOf(escalation)}`],
  ];
}

function describeCard({ id, where, status, reason, message }: CardDelivery, { audit }: History, now: number): string[] {
  const place = `in ${placeOf(where)}`;
  if (status === "undeliverable" || !message) {
    const state = typeof message?.activity_id === "string" ? "delivered, but NO LONGER REACHABLE" : "NOT DELIVERED";
    return [`${place}: ${state}, and given up${reason ? `: ${reason}` : ""}`];
  }
  if (message.due_at !== null) return describeUnsent(place, message, now);
  const isStale = audit.some(
    ({ event, detail, at }) => event === "message-dropped" && detail.message === id && at >= message.updated_at,
  );
  return [`${place}: delivered${isStale ? ", but its last update was given up" : ""}`];
}

function describeUnsent(label: string, message: DeliveryRow, now: number): string[] {
  const { id, failures, uncertain } = message;
  const isPost = statusOf(message) !== "delivered";
  const start = `${label}: ${isPost ? "NOT DELIVERED," : "delivered, but its update has been"}`;
  const span = spanOf(now - unsentSince(message));
  if (failures === 0) return [`${start} queued for ${span}`];
  return [
    `${start} failing for ${span} (${counted(failures, "try", "tries")})`,
    `  ${isPost && uncertain ? "A try may have arrived unconfirmed. " : ""}For the cause, search the log for ${id}`,
  ];
}
