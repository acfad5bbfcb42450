/** @jsxImportSource preact */

import type { Viewer } from "copilotkit-teams-engine/tab/page";
import { useCallback, useMemo, useState } from "preact/hooks";
import { fetchJson, type Host, useLive } from "./api.ts";
import { Inbox } from "./inbox.tsx";
import { Alone, Failure, Loading, Placeholder } from "./parts.tsx";

const keyOf = ({ tenantId, id, aadObjectId }: Viewer) => `${tenantId}/${id || aadObjectId}`;

/** The inbox of whoever you choose to be. Each browser tab keeps its own choice, so two can race. */
export function LocalInbox() {
  const live = useLive(useCallback(() => fetchJson<Viewer[]>("people"), []));
  const [chosen, choose] = useState(sessionStorage.getItem("person"));
  const person = live.data?.find((one) => keyOf(one) === chosen) ?? live.data?.[0];
  const authorization = `Local ${encodeURIComponent(JSON.stringify(person))}`;
  const host = useMemo<Host>(
    () => ({ authorization: async () => authorization, openInTeams: (url) => open(url, "_blank", "noreferrer") }),
    [authorization],
  );

  if (!person) {
    return (
      <Alone>
        {live.data ? (
          <Placeholder icon="inbox" title="No requests yet">
            Send <code>approve deploy 7</code> to the bot in the Playground. Then answer it here, as anyone you like.
          </Placeholder>
        ) : live.error ? (
          <Failure error={live.error} retry={live.refresh} />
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
