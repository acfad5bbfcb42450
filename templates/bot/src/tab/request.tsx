/** @jsxImportSource preact */
import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import type { Api, ApiError } from "./api.ts";
import { RequestForm } from "./form.tsx";
import { History } from "./history.tsx";
import type { Host } from "./host/index.ts";
import { Icon } from "./icons.tsx";
import { Avatar, StatusBadge } from "./parts.tsx";
import { Failure, Loading, Notice } from "./states.tsx";
import { useLive } from "./use-live.ts";

type Props = { id: string; api: Api; host: Host; onChange(): unknown; onClose(): void };

export function Request({ id, api, host, onChange, onClose }: Props) {
  const { data, error, refresh } = useLive(useCallback(() => api.read(id), [api, id]));
  const [outcome, setOutcome] = useState<{ text: string; failed?: boolean }>();
  const [isBusy, setBusy] = useState(false);
  const frame = useRef<HTMLElement>(null);
  const notice = useRef<HTMLParagraphElement>(null);
  // The button that had the focus may be gone, so the focus goes to what took its place.
  useEffect(() => (outcome ? notice : frame).current?.focus(), [outcome]);

  async function act(send: () => Promise<unknown>, text: string) {
    if (isBusy) return;
    setBusy(true);
    const result = await send().then(
      () => ({ text }),
      ({ message }: ApiError) => ({ text: message, failed: true }),
    );
    await refresh();
    setOutcome(result);
    setBusy(false);
    onChange();
  }

  const request = error?.status === 404 ? undefined : data;
  const chatLink = request?.chatLink;
  return (
    <section class="request" aria-label="Request" tabIndex={-1} ref={frame}>
      <button type="button" class="button quiet back" onClick={onClose}>
        <Icon name="back" /> Back
      </button>
      {!request && (error ? <Failure error={error} retry={refresh} /> : <Loading />)}
      {request && (
        <>
          {error && <Notice retry={refresh}>This request may be out of date. {error.message}</Notice>}
          <header>
            <Avatar name={request.requester} />
            <div>
              <h2 dir="auto">{request.requester ? `From ${request.requester}` : "Automated request"}</h2>
              <p class="subtle">
                <bdi>{request.place}</bdi>
              </p>
            </div>
            <StatusBadge request={request} />
            {chatLink && (
              <button type="button" class="button quiet to-chat" onClick={() => host.openInTeams(chatLink)}>
                <Icon name="chat" /> Show in chat
              </button>
            )}
          </header>
          <RequestForm
            request={request}
            isBusy={isBusy}
            hasJustVoted={Boolean(outcome && !outcome.failed)}
            onAnswer={(answer, title) => act(() => api.answer(id, answer), `You chose “${title}”.`)}
            onCancel={() => act(() => api.cancel(id), "The request is cancelled.")}
          />
          {outcome && (
            <p class="notice" data-tone={outcome.failed ? "bad" : "good"} role="alert" tabIndex={-1} ref={notice}>
              <Icon name={outcome.failed ? "alert" : "check"} /> <span>{outcome.text}</span>
            </p>
          )}
          <History request={request} />
        </>
      )}
    </section>
  );
}
