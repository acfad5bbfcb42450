/** @jsxImportSource preact */

import type { Viewer } from "copilotkit-teams-engine/tab/page";
import { useCallback, useMemo, useState } from "preact/hooks";
import { fetchFromBot, type Host, useLive } from "./api.ts";
import { Inbox } from "./inbox.tsx";
import { Alone, Failure, Loading, Placeholder } from "./parts.tsx";

const keyOf = ({ tenantId, id, aadObjectId }: Viewer) => `${tenantId}/${id || aadObjectId}`;

/** `npm run dev` prints links that name a request, and the person to answer it as. */
const link = new URLSearchParams(location.hash.slice(1));
if (location.hash) history.replaceState(null, "", location.pathname);
addEventListener("hashchange", () => location.hash && location.reload());

/** The inbox of whoever you choose to be. Each browser tab keeps its own choice, so two can race. */
export function LocalInbox() {
  const live = useLive(useCallback(() => fetchFromBot<Viewer[]>("people"), []));
  const [chosen, choose] = useState(link.has("request") ? null : sessionStorage.getItem("person"));
  const isLinked = ({ id, aadObjectId }: Viewer) => [id, aadObjectId].includes(link.get("as") ?? "-");
  const person = live.data?.find((one) => (chosen ? keyOf(one) === chosen : isLinked(one))) ?? live.data?.[0];
  const key = person ? keyOf(person) : "";
  const authorization = `Local ${encodeURIComponent(JSON.stringify(person))}`;
  const host = useMemo<Host>(
    () => ({
      person: key,
      authorization: async () => authorization,
      openInTeams: (url) => open(url, "_blank", "noreferrer"),
      requestId: link.get("request") ?? undefined,
    }),
    [key, authorization],
  );

  if (!person) {
    return (
      <Alone>
        {live.data ? (
          <Placeholder icon="inbox" title="No requests yet">
            Send <code>approve deploy 7</code> to the bot in the Playground. Then answer it here, as anyone you like.
          </Placeholder>
        ) : live.error ? (
          <Failure error={live.error} />
        ) : (
          <Loading />
        )}
      </Alone>
    );
  }
  // Otherwise the next request from someone else would change who you are.
  if (keyOf(person) !== chosen) choose(keyOf(person));
  sessionStorage.setItem("person", keyOf(person));
  return (
    <>
      <aside class="switcher" aria-label="Local preview">
        <span>Local preview, with no sign-in</span>
        <label>
          View as
          <select value={keyOf(person)} onChange={(event) => choose(event.currentTarget.value)}>
            {live.data?.map((one) => (
              <option key={keyOf(one)} value={keyOf(one)}>
                {one.name}
              </option>
            ))}
          </select>
        </label>
      </aside>
      <Inbox key={keyOf(person)} host={host} />
    </>
  );
}
