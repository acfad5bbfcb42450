import { isDeepStrictEqual } from "node:util";
import { enteredIn } from "../approvals/card.tsx";
import { countedVotes, currentSpec } from "../approvals/quorum.tsx";
import { describeApprovers } from "../approvals/rule.ts";
import { isSubmitButton } from "../cards/buttons.ts";
import { findAll } from "../cards/tree.ts";
import type { Conversation } from "../people/person.ts";
import type { RequestSpec, Vote } from "../store/documents.ts";
import type { RequestRow } from "../store/tables.ts";
import type { Access } from "./access.ts";
import { openingOf } from "./opening.ts";
import type { Detail, HistoryEntry, Status, Summary } from "./shared.ts";

const PLACES: Record<Conversation["type"], string> = {
  personal: "Personal chat",
  groupChat: "Group chat",
  channel: "Channel",
};

/** Someone who cannot see the card learns where the request stands, and nothing that is written on it. */
export function summaryOf(request: RequestRow, { seesCard }: Access, now: number): Summary {
  const { id, spec, votes, answer } = request;
  const { title, preview } = seesCard ? openingOf(spec.card) : { title: "", preview: "" };
  return {
    id,
    title: title || `${spec.flow}: ${spec.name}`,
    preview,
    requester: spec.requester?.name,
    approvers: describeApprovers(spec),
    place: (seesCard && spec.where.name) || PLACES[spec.where.type],
    status: statusOf(request, now),
    decision: answer?.status === "answered" ? answer.title : undefined,
    agreed: (answer ? votes : countedVotes(request)).length,
    needed: spec.rule.needed,
    askedAt: request.created_at,
    expiresAt: request.expires_at,
  };
}

export function detailOf(request: RequestRow, access: Access, now: number): Detail {
  const spec = request.answer ? request.spec : currentSpec(request);
  const summary = summaryOf(request, access, now);
  const isOpen = summary.status === "open";
  const nodes = findAll(spec.card, isSubmitButton);
  const buttons = spec.buttons.flatMap(({ key, title, rejects, action }, index) =>
    // Having agreed, someone can still object.
    action || (access.hasVoted && !rejects)
      ? []
      : { key, title, rejects, style: nodes[index]?.props.style as string | undefined },
  );
  return {
    ...summary,
    card: access.seesCard ? spec.card : undefined,
    buttons: isOpen && access.isApprover ? buttons : [],
    canCancel: isOpen && access.isRequester,
    history: historyOf(request, access),
  };
}

function statusOf({ spec, answer, expires_at }: RequestRow, now: number): Status {
  if (!answer) return expires_at <= now ? "expired" : "open";
  return answer.status === "answered" ? kindOf(spec, answer) : answer.status;
}

function kindOf({ buttons }: RequestSpec, { title, value }: Vote): "answered" | "declined" {
  const chosen = buttons.find((button) => button.title === title && isDeepStrictEqual(button.value, value));
  return chosen?.rejects ? "declined" : "answered";
}

function historyOf({ spec, votes, answer, created_at, settled_at }: RequestRow, { seesCard }: Access) {
  const history: HistoryEntry[] = [{ event: "asked", at: created_at, by: spec.requester?.name }];
  for (const vote of votes) {
    const { by, title, via, at } = vote;
    const entered = seesCard ? enteredIn(spec, vote) : undefined;
    history.push({ event: kindOf(spec, vote), at: Date.parse(at), by: by.name, title, via, entered });
  }
  if (answer && answer.status !== "answered") {
    const { status, by, reason, via } = { by: undefined, reason: undefined, via: undefined, ...answer };
    const entered = reason && seesCard ? [{ label: "Reason", text: reason }] : undefined;
    history.push({ event: status, at: settled_at ?? created_at, by: by?.name, via, entered });
  }
  return history;
}
