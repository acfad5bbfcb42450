/** @jsxImportSource preact */
import { useCallback, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ListName } from "../kit/tab/shared.ts";
import { type Api, apiFor } from "./api.ts";
import type { Host } from "./host/index.ts";
import { RequestList } from "./list.tsx";
import { Request } from "./request.tsx";
import { Alone, Failure, Placeholder } from "./states.tsx";
import { Tabs } from "./tabs.tsx";
import { useLive } from "./use-live.ts";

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
