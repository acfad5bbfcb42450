import { isDeepStrictEqual } from "node:util";
import { decodeHTMLStrict } from "entities";
import { Lexer, type Token } from "marked";
import {
  countedVotes,
  currentSpec,
  enteredIn,
  firstLineOf,
  hasOwnCard,
  inWordsOf,
  lastChangeOf,
  listNames,
  personalChatOf,
  type RequestRow,
  type RequestSpec,
  seatsToGive,
  whoMayAnswer,
} from "../bot/internals.ts";
import { explained, type Words } from "../languages/index.ts";
import { type Conversation, samePerson } from "../people/person.ts";
import { type CardNode, clip, findAll, isSubmitButton, markdownOf, plainTextOf } from "../platform.ts";
import type { Vote } from "../store/documents.ts";
import { type Access, accessTo, type Tab } from "./access.ts";
import type { Button, Detail, HistoryEntry, Status, Summary, Viewer } from "./shared.ts";

/** A request, and what the viewer has to do with it. */
type Judged = { request: RequestRow; access: Access };

const nameOfKind = ({ type }: Conversation, t: Words) =>
  t(type === "personal" ? "Personal chat" : type === "channel" ? "Channel" : "Group chat");

/** Someone who cannot see the card learns where the request stands, and no more of it than the chat has told them. */
export function summaryOf({ request: stored, access }: Judged, now: number): Summary {
  const { t } = access;
  const request = inWordsOf(t, stored);
  const { id, spec, votes, answer } = request;
  const { seesCard } = access;
  const { title, preview } = seesCard ? openingOf(spec.card) : quotedTo({ request, access });
  const isInOwnChat = spec.rule.askIn || hasOwnCard(request, access.person);
  const where = isInOwnChat ? personalChatOf(access.person, spec.where) : spec.where;
  const status = statusOf(request, now);
  const deciders =
    answer?.status === "answered"
      ? votes.filter((vote) => vote.title === answer.title).map(({ by }) => by)
      : answer?.status === "cancelled" && answer.by
        ? [answer.by]
        : [];
  return {
    id,
    title: title || `${spec.flow}: ${spec.name}`,
    preview,
    kind: spec.flow,
    requester: spec.requester?.name,
    startedBy: spec.startedBy?.name ?? spec.caller?.label,
    approvers: whoMayAnswer(request, t),
    conversation: (seesCard && where.name) || nameOfKind(where, t),
    isOutside: !seesCard && !access.isRequester,
    status,
    decision: answer?.status === "answered" ? answer.title : undefined,
    decidedBy: listNames(deciders, "and", t) || undefined,
    agreed: (answer ? votes : countedVotes(request)).length,
    needed: spec.rule.needed,
    askedAt: request.created_at,
    changedAt: lastChangeOf(request),
    expiresAt: request.expires_at,
    batch:
      isBatchable(request) && status === "open" && access.isApprover
        ? buttonsOf({ request, access }).filter(({ requires }) => !requires?.length)
        : undefined,
  };
}

/** A requester whose card went elsewhere was told in the chat how it begins, and knows it by the same words here. */
function quotedTo({ request: { spec }, access }: Judged): { title: string; preview: string } {
  const wasTold = access.isRequester && !spec.startedBy && (spec.origin || spec.rule.askIn);
  return { title: wasTold ? firstLineOf(spec.card).slice(1, -1) : "", preview: "" };
}

/** Not with files, nor once a first vote has bound values to the card, since a list shows neither. */
export const isBatchable = (request: RequestRow): boolean =>
  Boolean(request.spec.batch) && !request.spec.files && currentSpec(request) === request.spec;

export function detailOf(judged: Judged, now: number): Detail {
  const { access } = judged;
  const request = inWordsOf(access.t, judged.request);
  const summary = summaryOf(judged, now);
  const isOpen = summary.status === "open";
  return {
    ...summary,
    card: access.seesCard ? (request.answer ? request.spec : currentSpec(request, access.t)).card : undefined,
    buttons: isOpen && access.isApprover ? buttonsOf({ request, access }) : [],
    files: access.seesCard ? (request.spec.files ?? []).map(({ name, size }) => ({ name, size })) : [],
    chosen: request.votes.findLast(({ by }) => samePerson(by, access.person))?.title,
    canHandOn:
      isOpen &&
      access.isApprover &&
      Boolean(request.spec.rule.handOn) &&
      seatsToGive(request, access.person).length > 0,
    canCancel: isOpen && access.isRequester,
    history: historyOf(judged),
  };
}

/** A run as its requester knows it: by how it began and what they entered, and with the outcome of its last request. */
export async function runOf(tab: Tab, viewer: Viewer, runId: string) {
  const run = await tab.store.run(runId);
  const all = await Promise.all(
    run.requests.map(async (request) => ({ request, access: await accessTo(tab, viewer, request) })),
  );
  const stages = all.filter(({ access }) => access.isRequester);
  const [first] = stages;
  const current = stages.find(({ request }) => !request.answer) ?? stages.at(-1);
  if (!first || !current) return undefined;

  const { title, preview, askedAt } = summaryOf(stages.find(({ access }) => access.seesCard) ?? first, tab.now());
  const entered = stages.flatMap(({ request, access }) =>
    request.votes.filter(({ by }) => samePerson(by, access.person)).flatMap((vote) => enteredIn(request, vote, tab.t)),
  );
  const opening = [preview, ...entered.map(({ label, text }) => `${label}: ${text}`)].filter(Boolean).join(" · ");
  const summary = { ...summaryOf(current, tab.now()), title, preview: clip(opening, 200), askedAt, batch: undefined };
  // An approval whose run then failed or was stopped has not been carried out.
  const isStopped = run.status === "failed" || (run.status === "held" && summary.status !== "open");
  if (isStopped || (run.status === "cancelled" && summary.status !== "cancelled"))
    Object.assign(summary, { status: run.status, decision: undefined, decidedBy: undefined });
  return { summary, history: stages.flatMap(historyOf), isUnconfirmed: all.some(({ access }) => access.isUnconfirmed) };
}

function buttonsOf({ request, access }: Judged): Button[] {
  const spec = currentSpec(request);
  const nodes = findAll(spec.card, isSubmitButton);
  return spec.buttons.flatMap(({ key, title, rejects, requires, action }, index) =>
    // Having agreed, someone can still object.
    action || (!access.isAwaited && !rejects)
      ? []
      : { key, title, rejects, requires, style: nodes[index]?.props.style as string | undefined },
  );
}

function statusOf({ spec, answer, expires_at }: RequestRow, now: number): Status {
  if (!answer) return expires_at <= now ? "expired" : "open";
  return answer.status === "answered" ? kindOf(spec, answer) : answer.status;
}

function kindOf({ buttons }: RequestSpec, { title, value }: Vote): "answered" | "declined" {
  const chosen = buttons.find((button) => button.title === title && isDeepStrictEqual(button.value, value));
  return chosen?.rejects ? "declined" : "answered";
}

export function historyOf({ request: stored, access: { seesCard, t } }: Judged): HistoryEntry[] {
  const request = inWordsOf(t, stored);
  const { spec, votes, answer, created_at, settled_at } = request;
  const history: HistoryEntry[] = [
    { event: "asked", at: created_at, by: spec.requester?.name, of: whoMayAnswer(request, t) },
  ];
  for (const vote of votes) {
    const { by, title, via, at } = vote;
    const entered = seesCard ? enteredIn(request, vote, t) : undefined;
    history.push({
      event: kindOf(spec, vote),
      at: Date.parse(at),
      by: by.name,
      onBehalfOf: vote.onBehalfOf?.name,
      title,
      via,
      entered,
    });
  }
  if (answer && answer.status !== "answered") {
    const { status, by, reason, via } = { by: undefined, reason: undefined, via: undefined, ...answer };
    const entered = reason && seesCard ? [{ label: t("Reason"), text: explained(t, reason) }] : undefined;
    history.push({ event: status, at: settled_at ?? created_at, by: by?.name, via, entered });
  }
  return history;
}

/** Enough of a `<Markdown>` for a title and a preview. */
const MARKDOWN_READ = 1000;

/** A card's first line and the paragraph after it, to stand for it in a list. */
function openingOf(card: CardNode): { title: string; preview: string } {
  const text = plainTextOf(withoutMarkup(card)).trim();
  const [title = ""] = text.split("\n", 1);
  const [paragraph = ""] = text.slice(title.length).trim().split("\n\n", 1);
  return { title: clip(title, 120), preview: clip(paragraph, 200).replaceAll("\n", " · ") };
}

function withoutMarkup(node: CardNode): CardNode {
  const children =
    node.type === "markdown"
      ? [wordsOf(Lexer.lexInline(markdownOf(node).slice(0, MARKDOWN_READ), { gfm: false }))]
      : node.children.map((child) => (typeof child === "string" ? child : withoutMarkup(child)));
  return { ...node, children };
}

const wordsOf = (tokens: Token[]): string =>
  tokens
    .map((token) =>
      "tokens" in token && token.tokens
        ? wordsOf(token.tokens)
        : token.type === "text"
          ? decodeHTMLStrict(token.raw)
          : token.raw,
    )
    .join("");
