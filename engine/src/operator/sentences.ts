// An entry of the audit trail as a sentence.

import type { Refusal } from "../approvals/votes.ts";
import type { AuditEvent } from "../kernel/audit.ts";
import type { AuditEntry } from "../store/history.ts";
import { type Excerpt, nameOf } from "./wording.ts";

/** `by` is whoever acted, and `request` and `step` are names in quotes. An erasure may have emptied any `detail`. */
type Told = { detail: AuditEntry["detail"]; by?: string; request: string; step: string; excerpt: Excerpt };

const REFUSALS: Record<string, string> = {
  unknown: "the card is not known",
  elsewhere: "it came from another conversation",
  "not-offered": "that was not on offer",
  "not-an-approver": "not an approver",
  late: "it had ended",
  "already-voted": "counted already",
  invalid: "the form was not valid",
  differs: "the values differ from the first vote's",
  unconfirmed: "their groups could not be checked",
} satisfies Record<Refusal["reason"], string>;

const ROUTES: Record<string, string> = { dialog: " in a dialog", tab: " in the tab", text: " by typing" };

const names = (people: unknown, conjunction: string) => [people].flat().map(nameOf).join(conjunction);
const why = ({ detail: { reason } }: Told) => (reason ? `: ${reason}` : "");
const byWhom = ({ by, detail: { caller, byRun } }: Told) =>
  by || caller ? ` by ${by ?? caller}` : byRun ? ` by run ${byRun}` : "";

function vote({ by, request, excerpt, detail: { title, fields, via, onBehalfOf } }: Told): string {
  const voter = onBehalfOf ? `${by} (for ${nameOf(onBehalfOf)})` : by;
  const entered = fields && Object.keys(fields).length > 0 ? `, and entered ${excerpt(fields)}` : "";
  return `${voter} chose “${title}” on ${request}${ROUTES[String(via)] ?? ""}${entered}.`;
}

function asked({ request, excerpt, detail: { approvers, needed, text } }: Told): string {
  const whom = approvers === "anyone-but-requester" ? "anyone but the requester" : names(approvers, " or ");
  const quorum = Number(needed) > 1 ? ` (${needed} must agree)` : "";
  const shown = typeof text === "string" ? `: ${excerpt(text.replace(/\s*\n\s*/g, " – "))}` : ".";
  return `Asked ${request} of ${whom}${quorum}${shown}`;
}

function resolved({ by, excerpt, detail: { how, step, result, skip } }: Told): string {
  const options = [
    `--${how}`,
    step && `--step ${excerpt(step)}`,
    result !== undefined && `--result ${excerpt(result)}`,
    ...[skip ?? []].flat().map((name) => `--skip ${excerpt(name)}`),
  ];
  return `${by ?? "An operator"} resolved the run with ${options.filter(Boolean).join(" ")}.`;
}

const SENTENCES: Partial<Record<AuditEvent, (told: Told) => string>> = {
  asked,
  routed: ({ request, detail: { approver, people } }) => {
    if (!people) return `For ${request}, ${nameOf(approver)} may answer. The group is too large to list.`;
    const found = names(people, ", ") || "nobody who may answer";
    return found === nameOf(approver) ? "" : `For ${request}, looked up ${nameOf(approver)} and found ${found}.`;
  },
  unreachable: (told) => `Could not reach ${nameOf(told.detail.approver)} with ${told.request}${why(told)}.`,
  escalated: ({ request, detail }) => `Escalated ${request} to ${names(detail.add, " and ")}.`,
  "handed-on": (told) => `${told.by} handed ${told.request} on to ${nameOf(told.detail.to)}${why(told)}.`,
  reassigned: (told) => {
    const { from, to } = told.detail;
    return `${told.by} reassigned ${told.request}${from ? ` from ${nameOf(from)}` : ""} to ${nameOf(to)}${why(told)}.`;
  },
  voted: vote,
  answered: (told) => `${vote(told)} That settled it.`,
  refused: ({ by, request, detail: { reason, action = "answer" } }) =>
    `${by} tried to ${action} ${request}, and was refused: ${REFUSALS[String(reason)] ?? reason}.`,
  expired: ({ request }) => `The request ${request} expired.`,
  cancelled: (told) => `The request ${told.request} was cancelled${byWhom(told)}${why(told)}.`,
  undeliverable: (told) => `The request ${told.request} ended as undeliverable${why(told)}.`,
  changed: ({ request, detail: { difference } }) =>
    `No earlier answer to ${request} counts${difference ? `, because ${difference}` : ""}.`,
  "message-dropped": (told) => `Gave up on the ${told.detail.kind} of message ${told.detail.message}${why(told)}.`,
  "event-refused": ({ excerpt, detail }) => `Refused an event “${detail.name}”: ${excerpt(detail.problem)}`,
  "step-completed": ({ step, detail }) => `Step ${step} finished${detail.late ? " after all" : ""}.`,
  "step-failed": ({ step }) => `Step ${step} failed.`,
  "step-slow": ({ step }) => `Step ${step} was reported as slow.`,
  "step-interrupted": ({ step }) => `Step ${step} was cut short, and may or may not have taken effect.`,
  "exit-completed": ({ step }) => `Exit ${step} finished.`,
  "exit-failed": ({ step }) => `Exit ${step} failed, and the chat was told.`,
  "exit-missing": ({ step }) => `Exit ${step} could not be run, because the bot lacks its code.`,
  "run-held": ({ step, detail }) =>
    detail.restored ? "The run was held, because the database was restored." : `The run was held at ${step}.`,
  "run-released": (told) => `The run was released${byWhom(told)}.`,
  "run-stranded": () => "No instance of the bot had this flow.",
  "run-failed": ({ step, detail }) => `The run failed${detail.step ? ` at ${step}` : ""}.`,
  "run-cancelled": (told) => `The run was cancelled${byWhom(told)}${why(told)}.`,
  "run-resolved": resolved,
};

/** Empty if the entry says nothing new. `requests` gives the name of each request by its id. */
export function sentenceOf(entry: AuditEntry, requests: Map<string | null, unknown>, excerpt: Excerpt): string {
  const { event, actor, request_id, detail } = entry;
  const told = {
    detail,
    excerpt,
    by: actor ? nameOf(actor) : undefined,
    request: `“${requests.get(request_id) ?? request_id}”`,
    step: `“${detail.step}”`,
  };
  return SENTENCES[event as AuditEvent]?.(told) ?? `${event}${byWhom(told)}: ${excerpt(detail)}`;
}
