/** @jsxImportSource preact */

import { type Choices, type ListName, MOST_IN_BATCH, type Page, type Summary } from "copilotkit-teams-engine/tab/page";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Api, type ApiError, type Live, save, t } from "./api.ts";
import type { View } from "./memory.ts";
import { Avatar, Failure, Icon, Loading, Notice, Placeholder, StatusBadge, Time, TimeLeft } from "./parts.tsx";

const TYPING_PAUSE_MS = 250;

export const isFiltered = ({ text, person, kind }: View): boolean => Boolean(text?.trim() || person || kind);

type FiltersProps = { api: Api; view: View; total?: number; onChange(changes: Partial<View>): void };

/** The search, its filters and its count. The server does the searching, so they cover what is not loaded too. */
export function Filters({ api, view, total, onChange }: FiltersProps) {
  const { list, person, kind } = view;
  const [choices, setChoices] = useState<Choices>({ people: [], kinds: [] });
  const [text, setText] = useState(view.text ?? "");
  const [exporting, setExporting] = useState<{ problem?: string }>();
  const pause = useRef(0);
  useEffect(() => () => clearTimeout(pause.current), []);
  // A list that has changed may have new people and kinds. If this fails, the list says why.
  useEffect(() => void (total && api.choices(list).then(setChoices, () => {})), [api, list, total]);

  function onType(typed: string) {
    setText(typed);
    clearTimeout(pause.current);
    pause.current = window.setTimeout(() => onChange({ text: typed, pages: 1 }), TYPING_PAUSE_MS);
  }

  async function exportHistory() {
    if (exporting && !exporting.problem) return;
    setExporting({});
    await api.historyCsv(view).then(
      (csv) => setExporting(void save(csv, "approvals.csv")),
      ({ message }: ApiError) => setExporting({ problem: message }),
    );
  }

  const select = (
    name: "person" | "kind",
    label: string,
    all: string,
    chosen: string | undefined,
    options: string[],
  ) => (
    <select
      aria-label={label}
      value={chosen ?? ""}
      onChange={({ currentTarget }) => onChange({ [name]: currentTarget.value, pages: 1 })}
    >
      <option value="">{all}</option>
      {[...new Set([...options, ...(chosen ? [chosen] : [])])]
        .sort(new Intl.Collator(t.locale).compare)
        .map((option) => (
          <option key={option} value={option}>
            {option}
          </option>
        ))}
    </select>
  );

  if (!total && !text && !isFiltered(view) && choices.kinds.length === 0) return null;
  return (
    <search class="filters">
      <input
        type="search"
        aria-label={t("Search")}
        placeholder={t("Search")}
        maxLength={200}
        value={text}
        onInput={({ currentTarget }) => onType(currentTarget.value)}
      />
      {select("person", t("Person"), t("Anyone"), person, choices.people)}
      {select("kind", t("Kind"), t("Any kind"), kind, choices.kinds)}
      <p class="subtle" role="status">
        {total !== undefined &&
          t("{count} requests", { count: total }).replace(/\d{4,}/, total.toLocaleString(t.locale))}
      </p>
      {list === "history" && (
        <button type="button" class="button quiet" aria-busy={exporting && !exporting.problem} onClick={exportHistory}>
          <Icon name="download" /> {t("Export CSV")}
        </button>
      )}
      {exporting?.problem && <Notice>{exporting.problem}</Notice>}
    </search>
  );
}

const emptyLists = () =>
  ({
    waiting: {
      icon: "inbox",
      title: t("You’re all caught up"),
      children: t("Requests that need your answer appear here."),
    },
    sent: {
      icon: "send",
      title: t("Nothing sent yet"),
      children: t("Ask the bot for an approval, and follow it here."),
    },
    history: {
      icon: "clock",
      title: t("No history yet"),
      children: t("Requests move here once they no longer need you."),
    },
  }) as const;
const noMatch = () =>
  ({ icon: "search", title: t("Nothing matches"), children: t("Try fewer words, or another filter.") }) as const;

type ListProps = {
  view: View;
  list: Live<Page>;
  selected: string[];
  onSelect(ids: string[]): void;
  onOpen(id: string): void;
  onMore(): void;
};

/** The rows are one stop for the Tab key, and the arrow keys move among them. */
export function RequestList({ view, list: { data, error }, selected, onSelect, onOpen, onMore }: ListProps) {
  const [focusedId, setFocusedId] = useState<string>();
  if (!data) return error ? <Failure error={error} /> : <Loading />;
  const { requests, next, incomplete } = data;
  const stop = [focusedId, view.openId, requests[0]?.id].find((id) => requests.some((request) => request.id === id));
  const selectable = requests.flatMap(({ id, batch }) => (batch ? id : [])).slice(0, MOST_IN_BATCH);

  function onKeyDown(event: KeyboardEvent, index: number) {
    const target = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: requests.length - 1 }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    if (target >= requests.length - 1 && next) onMore();
    const row = document.getElementById(`row-${requests[target]?.id}`);
    const box = (event.target as Element).matches("input") && row?.parentElement?.querySelector("input");
    (box || row)?.focus();
  }

  return (
    <>
      {error && (
        <Notice canRetry>
          {t("This list may be out of date.")} {error.message}
        </Notice>
      )}
      {incomplete && !error && (
        <Notice>{t("Still asking Teams which conversations you are in. More may appear.")}</Notice>
      )}
      {requests.length === 0 && !next && !incomplete && (
        <Placeholder {...(isFiltered(view) ? noMatch() : emptyLists()[view.list])} />
      )}
      {selectable.length > 1 && (
        <label class="option select-all">
          <input
            type="checkbox"
            checked={selectable.every((id) => selected.includes(id))}
            onChange={({ currentTarget }) => onSelect(currentTarget.checked ? selectable : [])}
          />
          {t("Select the {count} that can be answered together", { count: selectable.length })}
        </label>
      )}
      <ul>
        {requests.map((request, index) => {
          const { id } = request;
          const isSelected = selected.includes(id);
          const keys = {
            tabIndex: id === stop ? 0 : -1,
            onFocus: () => setFocusedId(id),
            onKeyDown: (event: KeyboardEvent) => onKeyDown(event, index),
          };
          return (
            <li key={id}>
              {request.batch && (
                <label class="select">
                  <input
                    {...keys}
                    type="checkbox"
                    aria-label={t("Select {request}", { request: `${request.title} ${request.preview}` })}
                    checked={isSelected}
                    disabled={!isSelected && selected.length >= MOST_IN_BATCH}
                    onChange={() => onSelect(isSelected ? selected.filter((other) => other !== id) : [...selected, id])}
                  />
                </label>
              )}
              <button
                {...keys}
                type="button"
                class="row"
                id={`row-${id}`}
                aria-current={id === view.openId}
                onClick={() => onOpen(id)}
              >
                <Row request={request} list={view.list} />
              </button>
            </li>
          );
        })}
      </ul>
      {next && (
        <button type="button" class="button more" onClick={onMore}>
          {t("Show more")}
        </button>
      )}
    </>
  );
}

function Row({ request, list }: { request: Summary; list: ListName }) {
  const { title, preview, requester, approvers, decidedBy, isOutside, status, needed } = request;
  const from = requester ?? t("Automated");
  const people = {
    waiting: from,
    sent: decidedBy ? t("By {name}", { name: decidedBy }) : t("To {approvers}", { approvers }),
    history: decidedBy ? t("By {name} · from {requester}", { name: decidedBy, requester: from }) : from,
  };
  return (
    <>
      <Avatar name={requester} />
      <span class="row-text">
        <span class="row-line">
          <strong dir="auto">{title}</strong>{" "}
          <Time at={list === "history" ? request.changedAt : request.askedAt} brief />
        </span>{" "}
        <span class="preview" dir="auto">
          {isOutside ? t("Asked in a conversation that you are not in.") : preview}
        </span>{" "}
        <span class="row-line">
          <bdi class="subtle">{people[list]}</bdi>{" "}
          <span class="marks">
            {(list !== "waiting" || needed > 1) && <StatusBadge request={request} />}{" "}
            {list === "waiting" && status === "open" && <TimeLeft until={request.expiresAt} />}
          </span>
        </span>
      </span>
    </>
  );
}
