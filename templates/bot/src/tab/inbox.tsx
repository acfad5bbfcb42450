/** @jsxImportSource preact */

import { type ListName, PAGE_SIZE, type Page } from "copilotkit-teams-engine/tab/page";
import { useCallback, useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { apiFor, type Host, refreshAll, t, useLive } from "./api.ts";
import { type Batch, BatchBar, BatchDialog } from "./batch.tsx";
import { StandIn } from "./cover.tsx";
import { Filters, isFiltered, RequestList } from "./list.tsx";
import { memoryOf, useView } from "./memory.ts";
import { Alone, Failure, Placeholder } from "./parts.tsx";
import { Request } from "./request.tsx";

/** The lists beside the open request. On a phone, one or the other. */
export function Inbox({ host }: { host: Host }) {
  const api = useMemo(() => apiFor(host), [host]);
  const memory = useMemo(() => memoryOf(host.person), [host]);
  const { view, change, open } = useView(memory, host.requestId);
  const { list: name, text, person, kind, pages, openId } = view;
  const [selected, select] = useState<string[]>([]);
  const [batch, setBatch] = useState<Batch>();

  const list = useLive(
    useCallback(() => api.list({ list: name, text, person, kind }, pages), [api, name, text, person, kind, pages]),
    JSON.stringify([name, text, person, kind]),
  );
  // The number that is waiting always shows, so it is read apart while the list is another.
  const showsAll = name === "waiting" && !isFiltered(view);
  const apart = useLive(
    useCallback(async () => (showsAll ? undefined : api.list({ list: "waiting" }, 1)), [api, showsAll]),
  );
  const waiting = useRef<Page>(undefined);
  waiting.current = (showsAll ? list : apart).data ?? waiting.current;
  const rows = list.data?.requests ?? [];

  // An answered request leaves the list, so its position is kept, to go on from there.
  const position = useRef(0);
  const index = rows.findIndex(({ id }) => id === openId);
  if (index >= 0) position.current = index;
  const queue = (name === "waiting" ? rows : (waiting.current?.requests ?? [])).filter(({ id }) => id !== openId);
  const next = [...queue.slice(name === "waiting" ? position.current : 0), ...queue].find(
    ({ isOutside }) => !isOutside,
  );

  const panel = useRef<HTMLDivElement>(null);
  const lastOpened = useRef(openId);
  const hasRows = rows.length > 0;
  useLayoutEffect(() => {
    // A list that is hidden or not yet loaded loses its scroll position.
    if (hasRows) panel.current?.scrollTo(0, memory.get<number>(`scroll/${name}`) ?? 0);
    const closed = !openId && lastOpened.current;
    lastOpened.current = openId;
    if (!closed) return;
    const neighbour = rows[position.current] ?? rows.at(-1);
    (
      document.getElementById(`row-${closed}`) ??
      document.getElementById(`row-${neighbour?.id}`) ??
      panel.current
    )?.focus();
  }, [openId, name, hasRows]);

  useEffect(() => {
    host.onBack?.(() => {
      if (openId) open(undefined);
      return Boolean(openId);
    });
  }, [host, openId]);

  if (list.error && !waiting.current) {
    return (
      <Alone>
        <Failure error={list.error} />
      </Alone>
    );
  }
  return (
    <main class="inbox" data-showing={openId ? "request" : "list"}>
      <div class="list-pane">
        <header>
          <h1>{t("Approvals")}</h1>
          <StandIn api={api} />
        </header>
        <Tabs
          current={name}
          waiting={waiting.current}
          onChange={(list) => list !== name && change({ list, pages: 1, text: "", person: "", kind: "" })}
        />
        <Filters key={`filters-${name}`} api={api} view={view} total={list.data?.total} onChange={change} />
        <div
          id="list"
          class="list"
          role="tabpanel"
          aria-labelledby={`tab-${name}`}
          tabIndex={-1}
          key={name}
          ref={panel}
          onScroll={({ currentTarget: { scrollTop, clientHeight } }) =>
            hasRows && clientHeight > 0 && memory.set(`scroll/${name}`, scrollTop)
          }
        >
          <RequestList
            view={view}
            list={list}
            selected={selected.filter((id) => rows.some((row) => row.id === id))}
            onSelect={select}
            onOpen={open}
            onMore={() => change({ pages: Math.floor(rows.length / PAGE_SIZE) + 1 })}
          />
        </div>
        <BatchBar requests={rows.filter(({ id, batch }) => batch && selected.includes(id))} onChoose={setBatch} />
      </div>
      <div class="request-pane">
        {openId ? (
          <Request key={openId} id={openId} api={api} host={host} memory={memory} next={next} onOpen={open} />
        ) : (
          hasRows && (
            <Placeholder icon="document" title={t("Choose a request")}>
              {t("Read it in full, answer it, and see who has decided.")}
            </Placeholder>
          )
        )}
      </div>
      {batch && <BatchDialog batch={batch} api={api} onChange={refreshAll} onClose={() => setBatch(undefined)} />}
    </main>
  );
}

const NAMES: ListName[] = ["waiting", "sent", "history"];

type TabsProps = { current: ListName; onChange(name: ListName): void; waiting?: Page };

function Tabs({ current, onChange, waiting }: TabsProps) {
  const titles = { waiting: t("Waiting for me"), sent: t("Sent"), history: t("History") };
  const count = waiting?.total ? `${waiting.total.toLocaleString(t.locale)}${waiting.incomplete ? "+" : ""}` : "";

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
      <div class="tabs" role="tablist" aria-label={t("Lists")} onKeyDown={onKeyDown}>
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
            {titles[name]} {name === "waiting" && count && <span class="count">{count}</span>}
          </button>
        ))}
      </div>
      <p class="unseen" aria-live="polite">
        {waiting && (count ? t("{total} waiting for you.", { total: count }) : t("Nothing waiting for you."))}
      </p>
    </>
  );
}
