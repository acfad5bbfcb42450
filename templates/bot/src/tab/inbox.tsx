/** @jsxImportSource preact */

import type { ListName, Page, Summary } from "copilotkit-teams-engine/tab/page";
import { useCallback, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Api, apiFor, type Host, type Live, useLive } from "./api.ts";
import { Alone, Avatar, Failure, Loading, Notice, Placeholder, StatusBadge, Time } from "./parts.tsx";
import { Request } from "./request.tsx";

/** The waiting list is always kept current, for its count. The others are read only while they show. */
function useList(api: Api, name: ListName, isWanted: boolean) {
  const [pages, setPages] = useState(1);
  const load = useCallback(async () => (isWanted ? api.list(name, pages) : undefined), [api, name, pages, isWanted]);
  return { ...useLive(load), showMore: () => setPages(pages + 1) };
}

/** The lists beside the open request. On a phone, one or the other. */
export function Inbox({ host }: { host: Host }) {
  const api = useMemo(() => apiFor(host), [host]);
  const [name, setName] = useState<ListName>("waiting");
  const [openId, setOpenId] = useState(host.requestId);
  const lists = {
    waiting: useList(api, "waiting", true),
    sent: useList(api, "sent", name === "sent"),
    history: useList(api, "history", name === "history"),
  };
  const { waiting } = lists;
  const refresh = () => Promise.all(Object.values(lists).map((list) => list.refresh()));

  const lastOpened = useRef(openId);
  useLayoutEffect(() => {
    const closed = !openId && lastOpened.current;
    if (closed) (document.getElementById(`row-${closed}`) ?? document.getElementById("list"))?.focus();
    lastOpened.current = openId;
  }, [openId]);

  if (waiting.error && !waiting.data) {
    return (
      <Alone>
        <Failure error={waiting.error} retry={refresh} />
      </Alone>
    );
  }
  return (
    <main class="inbox" data-showing={openId ? "request" : "list"}>
      <div class="list-pane">
        <h1>Approvals</h1>
        <Tabs current={name} onChange={setName} waiting={waiting.data} />
        <div id="list" class="list" role="tabpanel" aria-labelledby={`tab-${name}`} tabIndex={-1} key={name}>
          <RequestList name={name} list={lists[name]} openId={openId} onOpen={setOpenId} />
        </div>
      </div>
      <div class="request-pane">
        {openId ? (
          <Request
            key={openId}
            id={openId}
            api={api}
            host={host}
            onChange={refresh}
            onClose={() => setOpenId(undefined)}
          />
        ) : (
          Boolean(lists[name].data?.requests.length) && (
            <Placeholder icon="document" title="Choose a request">
              Read it in full, answer it, and see who has decided.
            </Placeholder>
          )
        )}
      </div>
    </main>
  );
}

const TITLES: Record<ListName, string> = { waiting: "Waiting for me", sent: "Sent", history: "History" };
const NAMES = Object.keys(TITLES) as ListName[];

type TabsProps = { current: ListName; onChange(name: ListName): void; waiting?: Page };

function Tabs({ current, onChange, waiting }: TabsProps) {
  const count = waiting?.requests.length ? `${waiting.requests.length}${waiting.next ? "+" : ""}` : "";

  function onKeyDown(event: KeyboardEvent) {
    const index = NAMES.indexOf(current);
    const target = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
    const name = target !== undefined && NAMES.at(target % NAMES.length);
    if (!name) return;
    event.preventDefault();
    onChange(name);
    document.getElementById(`tab-${name}`)?.focus();
  }

  return (
    <>
      <div class="tabs" role="tablist" aria-label="Lists" onKeyDown={onKeyDown}>
        {NAMES.map((name) => (
          <button
            type="button"
            role="tab"
            id={`tab-${name}`}
            aria-controls="list"
            aria-selected={name === current}
            tabIndex={name === current ? 0 : -1}
            onClick={() => onChange(name)}
          >
            {TITLES[name]} {name === "waiting" && count && <span class="count">{count}</span>}
          </button>
        ))}
      </div>
      <p class="unseen" aria-live="polite">
        {waiting && `${count || "Nothing"} waiting for you.`}
      </p>
    </>
  );
}

const EMPTY = {
  waiting: { icon: "inbox", title: "You’re all caught up", children: "Requests that need your answer appear here." },
  sent: { icon: "send", title: "Nothing sent yet", children: "Ask the bot for an approval, and follow it here." },
  history: { icon: "clock", title: "No history yet", children: "Requests move here once they no longer need you." },
} as const;

type ListProps = {
  name: ListName;
  list: Live<Page | undefined> & { showMore(): void };
  openId?: string;
  onOpen(id: string): void;
};

function RequestList({ name, list: { data, error, refresh, showMore }, openId, onOpen }: ListProps) {
  if (!data) return error ? <Failure error={error} retry={refresh} /> : <Loading />;
  const { requests, next, incomplete } = data;
  return (
    <>
      {error && <Notice retry={refresh}>This list may be out of date. {error.message}</Notice>}
      {incomplete && !error && <Notice>Still asking Teams which conversations you are in. More may appear.</Notice>}
      {requests.length === 0 && !next && !incomplete && <Placeholder {...EMPTY[name]} />}
      <ul>
        {requests.map((request) => (
          <li key={request.id}>
            <Row request={request} list={name} isOpen={request.id === openId} onOpen={onOpen} />
          </li>
        ))}
      </ul>
      {next && (
        <button type="button" class="button more" onClick={showMore}>
          Show older
        </button>
      )}
    </>
  );
}

type RowProps = { request: Summary; list: ListName; isOpen: boolean; onOpen(id: string): void };

function Row({ request, list, isOpen, onOpen }: RowProps) {
  const { id, title, preview, requester, approvers, needed, askedAt, expiresAt } = request;
  return (
    <button type="button" class="row" id={`row-${id}`} aria-current={isOpen} onClick={() => onOpen(id)}>
      <Avatar name={requester} />
      <span class="row-text">
        <span class="row-line">
          <strong dir="auto">{title}</strong> <Time at={askedAt} brief />
        </span>{" "}
        <span class="preview" dir="auto">
          {preview}
        </span>{" "}
        <span class="row-line">
          <bdi class="subtle">{list === "sent" ? `To ${approvers}` : (requester ?? "Automated")}</bdi>{" "}
          {list === "waiting" && needed === 1 ? (
            <span class="subtle">
              Expires <Time at={expiresAt} brief />
            </span>
          ) : (
            <StatusBadge request={request} />
          )}
        </span>
      </span>
    </button>
  );
}
