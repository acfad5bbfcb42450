/** @jsxImportSource preact */

import {
  type Detail,
  findAll,
  type HistoryEntry,
  isSafeLink,
  type Submission,
  textOf,
} from "copilotkit-teams-engine/tab/page";
import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { type Api, type ApiError, type Host, useLive } from "./api.ts";
import { ConfirmedButton, SteadyButton, useGuard } from "./buttons.tsx";
import { Blocks } from "./card.tsx";
import { readForm } from "./fields.tsx";
import { Avatar, Failure, Icon, LOOKS, Loading, Notice, StatusBadge, Time } from "./parts.tsx";

type Props = { id: string; api: Api; host: Host; onChange(): unknown; onClose(): void };

/** The open request: who asked, the card with its buttons, and what has happened so far. */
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

type FormProps = {
  request: Detail;
  isBusy: boolean;
  /** They voted on this page, which the request shows only once it has been read again. */
  hasJustVoted: boolean;
  onAnswer(answer: Submission, title: string): void;
  onCancel(): void;
};

/** The card in full, with what this person can do about it. */
function RequestForm({ request, isBusy, hasJustVoted, onAnswer, onCancel }: FormProps) {
  const { card, buttons, canCancel, title, agreed } = request;
  const form = useRef<HTMLFormElement>(null);
  const guard = useGuard(isBusy);
  const links = card ? findAll(card, ({ type, props }) => type === "button" && isSafeLink(String(props.url))) : [];
  // Someone who has agreed is offered only the buttons that reject.
  const hasVoted = hasJustVoted || (agreed > 0 && buttons.every(({ rejects }) => rejects));

  function answer({ key, title, rejects }: Detail["buttons"][number]) {
    if (!card || !form.current) return;
    const fields = readForm(form.current, card);
    if (rejects || form.current.reportValidity()) onAnswer({ key, fields }, title);
  }

  /** A list of options or a calendar opens over the buttons, and uncovers them when something is picked. */
  function onInput({ target }: Event) {
    if ((target as Element).matches("select, [type=date], [type=time]")) guard.restart();
  }

  return (
    // No button submits the form, so Enter in a field cannot approve anything.
    <form class="card" ref={form} aria-busy={isBusy} onInput={onInput} onSubmit={(event) => event.preventDefault()}>
      {card ? (
        <Blocks of={card} withFields={buttons.length > 0} />
      ) : (
        <>
          <h3>{title}</h3>
          <p class="subtle">
            <Icon name="lock" /> Only people in the conversation where this was asked can read it.
          </p>
        </>
      )}
      <div class="actions">
        {buttons.map((button) => {
          const props = { guard, look: button.style, children: button.title, onPress: () => answer(button) };
          return hasVoted && button.rejects ? (
            <ConfirmedButton
              key={button.key}
              {...props}
              yes={`Yes, change my vote to “${button.title}”`}
              no="No, keep my vote"
            />
          ) : (
            <SteadyButton key={button.key} {...props} />
          );
        })}
        {links.map((link) => (
          <a class="button" href={String(link.props.url)} target="_blank" rel="noreferrer">
            {textOf(link)} <Icon name="open" />
          </a>
        ))}
        {canCancel && (
          <ConfirmedButton guard={guard} isQuiet yes="Yes, cancel it" no="No, keep it open" onPress={onCancel}>
            Cancel request
          </ConfirmedButton>
        )}
      </div>
      {guard.wasEarly && (buttons.length > 0 || canCancel) && (
        <Notice>The page had only just changed, so that press did nothing. Press again if you mean it.</Notice>
      )}
    </form>
  );
}

const VIA = { card: "on the card", dialog: "in a dialog", tab: "in this tab", text: "by text" };

function History({ request: { history, status, approvers, agreed, needed, expiresAt } }: { request: Detail }) {
  return (
    <section class="history" aria-labelledby="history">
      <h3 id="history">Activity</h3>
      <ol>
        {history.map((entry) => (
          <li data-tone={LOOKS[entry.event].tone}>
            <Icon name={LOOKS[entry.event].icon} />
            <p>{sentenceFor(entry)}</p>
            <p class="subtle">
              <Time at={entry.at} /> {entry.via && `· ${VIA[entry.via]}`}
            </p>
            {Boolean(entry.entered?.length) && (
              <dl>
                {entry.entered?.map(({ label, text }) => (
                  <div>
                    <dt>{label}</dt>
                    <dd dir="auto">{text}</dd>
                  </div>
                ))}
              </dl>
            )}
          </li>
        ))}
        {status === "open" && (
          <li data-tone={LOOKS.open.tone}>
            <Icon name={LOOKS.open.icon} />
            <p>
              Open to <bdi>{approvers}</bdi>
            </p>
            <p class="subtle">
              {needed > 1 && `${agreed} of ${needed} agreed · `}Expires <Time at={expiresAt} />
            </p>
          </li>
        )}
      </ol>
    </section>
  );
}

function sentenceFor({ event, by, title }: HistoryEntry) {
  const who = (
    <strong>
      <bdi>{by || "Someone"}</bdi>
    </strong>
  );
  if (event === "asked") return by ? [who, " asked"] : "Asked";
  if (event === "cancelled") return by ? [who, " cancelled it"] : "Cancelled";
  if (event === "expired") return "Expired without an answer";
  if (event === "undeliverable") return "Could not be delivered";
  return [who, ` chose “${title}”`];
}
