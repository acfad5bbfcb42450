/** @jsxImportSource preact */

import {
  type Button,
  type Detail,
  findAll,
  type HistoryEntry,
  isSafeLink,
  type Submission,
  type Summary,
  textOf,
} from "copilotkit-teams-engine/tab/page";
import type { ComponentChildren } from "preact";
import { useCallback, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Api, type ApiError, type Host, refreshAll, save, t, useLive } from "./api.ts";
import { ConfirmedButton, EarlyNotice, SteadyButton, useGuard } from "./buttons.tsx";
import { Blocks } from "./card.tsx";
import { HandOnDialog } from "./cover.tsx";
import { problemsIn, readForm } from "./fields.tsx";
import { type Control, type Draft, type Memory, restore, withChange } from "./memory.ts";
import { Avatar, Failure, Icon, LOOKS, Loading, Notice, StatusBadge, Time, TimeLeft } from "./parts.tsx";

type Props = { id: string; api: Api; host: Host; memory: Memory; next?: Summary; onOpen(id?: string): void };

/** Something that the viewer did here. `shows` tells from the request that it took effect, if its reply was lost. */
type Deed = { text: string; shows(request: Detail): boolean; error?: ApiError };

/** The open request: who asked, the card with its buttons, and what has happened so far. */
export function Request({ id, api, host, memory, next, onOpen }: Props) {
  const { data, error } = useLive(useCallback(() => api.read(id), [api, id]));
  const [deed, setDeed] = useState<Deed>();
  const [isBusy, setBusy] = useState(false);
  const [isHandingOn, setHandingOn] = useState(false);
  const frame = useRef<HTMLElement>(null);
  const notice = useRef<HTMLParagraphElement>(null);
  const wasAnswerable = useRef(false);
  const guard = useGuard(isBusy);

  async function act(send: () => Promise<unknown>, deed: Deed) {
    if (isBusy) return;
    setBusy(true);
    const error = await send().then(
      () => undefined,
      (error: ApiError) => error,
    );
    await refreshAll();
    setDeed({ ...deed, error });
    setBusy(false);
  }

  async function handOn(email: string) {
    await api.handOn(id, email);
    await refreshAll();
    setHandingOn(false);
    setDeed({ text: t("You handed this request to {email}.", { email }), shows: () => true });
  }

  const request = error?.status === 404 ? undefined : data;
  const chatLink = request?.chatLink;
  const isUnanswered = deed?.error && (deed.error.status === 0 || deed.error.status >= 500);
  const isDone = Boolean(deed && (!deed.error || (isUnanswered && data && deed.shows(data))));
  if (isDone) memory.set(`draft/${id}`, undefined);
  const draft = memory.get<Draft>(`draft/${id}`) ?? [];
  const typed = draft.filter(({ isText, values }) => isText && values[0]?.trim());

  const isAnswerable = Boolean(request?.buttons.length);
  wasAnswerable.current ||= isAnswerable;
  const isOvertaken = data && !isAnswerable && !isBusy && (wasAnswerable.current || typed.length > 0);
  const outcome = isDone
    ? ({ tone: "good", text: deed?.text } as const)
    : isOvertaken
      ? ({ tone: "warning", text: endingOf(request) } as const)
      : deed && ({ tone: "bad", text: deed.error?.message } as const);

  // The control that had the focus may be gone, so the focus goes to what took its place.
  useLayoutEffect(() => frame.current?.focus(), []);
  useLayoutEffect(() => {
    const focused = document.activeElement;
    if (focused === document.body || frame.current?.contains(focused)) notice.current?.focus();
  }, [deed, outcome?.text]);

  /** Escape in a field belongs to the field, which may have a list or a calendar open. */
  const onKeyDown = ({ key, target }: KeyboardEvent) =>
    key === "Escape" && !(target as Element).matches("input, select, textarea, dialog, dialog *") && onOpen(undefined);

  return (
    <section class="request" aria-label={t("Request")} tabIndex={-1} ref={frame} onKeyDown={onKeyDown}>
      <button type="button" class="button quiet back" onClick={() => onOpen(undefined)}>
        <Icon name="back" /> {t("Back")}
      </button>
      {!request && (error ? <Failure error={error} /> : <Loading />)}
      {request && (
        <>
          {error && (
            <Notice canRetry>
              {t("This request may be out of date.")} {error.message}
            </Notice>
          )}
          <header>
            <Avatar name={request.requester} />
            <div>
              <h2 dir="auto">
                {request.requester ? t("From {name}", { name: request.requester }) : t("Automated request")}
              </h2>
              <p class="subtle">
                <bdi>{[request.conversation, request.startedBy].filter(Boolean).join(" · ")}</bdi>
              </p>
            </div>
            <StatusBadge request={request} />
            {request.status === "open" && <TimeLeft until={request.expiresAt} />}
            {chatLink && (
              <button type="button" class="button quiet to-chat" onClick={() => host.openInTeams(chatLink)}>
                <Icon name="chat" /> {t("Show in chat")}
              </button>
            )}
          </header>
          {request.absence && <Notice>{request.absence}</Notice>}
          <Files request={request} api={api} />
          <RequestForm
            request={request}
            guard={guard}
            draft={draft}
            hasJustVoted={isDone}
            onHandOn={() => setHandingOn(true)}
            onEdit={(edit) => memory.set(`draft/${id}`, edit(memory.get<Draft>(`draft/${id}`) ?? []))}
            onAnswer={(answer, title) =>
              act(() => api.answer(id, answer), {
                text: t("You chose “{title}”.", { title }),
                shows: ({ chosen }) => chosen === title,
              })
            }
            onCancel={() =>
              act(() => api.cancel(id), {
                text: t("The request is cancelled."),
                shows: ({ status }) => status === "cancelled",
              })
            }
          />
        </>
      )}
      {outcome && (
        <p class="notice" data-tone={outcome.tone} role="alert" tabIndex={-1} ref={notice}>
          <Icon name={outcome.tone === "good" ? "check" : "alert"} /> <span>{outcome.text}</span>
        </p>
      )}
      {isOvertaken &&
        typed.map(({ name, label, values }) => (
          <label class="field" key={name}>
            <span>{t("{label} (not sent)", { label })}</span>
            <textarea readOnly value={values[0]} dir="auto" />
          </label>
        ))}
      {(isDone || isOvertaken) && next && (
        <div class="next">
          <SteadyButton guard={guard} look="primary" onPress={() => onOpen(next.id)}>
            {t("Next request")}
          </SteadyButton>
          <bdi class="subtle">{[next.title, next.preview].filter(Boolean).join(": ")}</bdi>
        </div>
      )}
      {isHandingOn && <HandOnDialog send={handOn} onClose={() => setHandingOn(false)} />}
      {request && <History request={request} />}
    </section>
  );
}

/** Why a request can no longer be answered here. */
function endingOf(request: Detail | undefined): string {
  if (!request || request.status === "open") return t("This request is no longer yours to answer.");
  const { status, decision, decidedBy = t("Someone") } = request;
  if (decision)
    return t("This request has been answered: {name} chose “{title}”.", { name: decidedBy, title: decision });
  if (status === "expired") return t("This request has expired.");
  return status === "cancelled"
    ? t("{name} has cancelled this request.", { name: decidedBy })
    : t("This request has ended.");
}

function Files({ request: { id, files }, api }: { request: Detail; api: Api }) {
  const [error, setError] = useState<ApiError>();
  if (files.length === 0) return null;
  const open = (name: string, index: number) =>
    api.file(id, index).then((content) => setError(void save(content, name)), setError);
  return (
    <div class="files">
      {files.map(({ name, size }, index) => (
        <button type="button" class="button" onClick={() => open(name, index)}>
          <Icon name="download" /> <bdi>{name}</bdi>{" "}
          <small>{Math.ceil(size / 1000).toLocaleString(t.locale, { style: "unit", unit: "kilobyte" })}</small>
        </button>
      ))}
      {error && <Notice>{error.message}</Notice>}
    </div>
  );
}

type FormProps = {
  request: Detail;
  guard: ReturnType<typeof useGuard>;
  draft: Draft;
  /** They voted on this page, which the request shows only once it has been read again. */
  hasJustVoted: boolean;
  onEdit(edit: (draft: Draft) => Draft): void;
  onAnswer(answer: Submission, title: string): void;
  onCancel(): void;
  onHandOn(): void;
};

/** The card in full, with what this person can do about it. */
function RequestForm({ request, guard, draft, hasJustVoted, onEdit, onAnswer, onCancel, onHandOn }: FormProps) {
  const { card, buttons, canCancel, title, preview, requester, isOutside, agreed } = request;
  const form = useRef<HTMLFormElement>(null);
  const [problems, setProblems] = useState<ReturnType<typeof problemsIn>>([]);
  const pressed = useRef<Button>(undefined);
  const withFields = buttons.length > 0;
  useLayoutEffect(() => void (form.current && restore(draft, form.current)), [withFields]);
  const links = card ? findAll(card, ({ type, props }) => type === "button" && isSafeLink(String(props.url))) : [];
  // Someone who has agreed is offered only the buttons that reject.
  const hasVoted = hasJustVoted || (agreed > 0 && buttons.every(({ rejects }) => rejects));

  function answer(button: Button) {
    if (!card || !form.current) return;
    const fields = readForm(form.current, card);
    const found = problemsIn(form.current, card, button);
    pressed.current = button;
    setProblems(found);
    if (found[0]) found[0].control.focus();
    else onAnswer({ key: button.key, fields }, button.title);
  }

  function onInput({ target, currentTarget }: Event) {
    // A list of options or a calendar opens over the buttons, and uncovers them when something is picked.
    if ((target as Element).matches("select, [type=date], [type=time]")) guard.restart();
    onEdit((last) => withChange(last, currentTarget as HTMLFormElement, target as Control));
    if (!card || !pressed.current || problems.length === 0) return;
    readForm(currentTarget as HTMLFormElement, card);
    setProblems(problemsIn(currentTarget as HTMLFormElement, card, pressed.current));
  }

  return (
    // No button submits the form, so Enter in a field cannot approve anything.
    <form
      class="card"
      ref={form}
      aria-busy={guard.isBusy}
      onInput={onInput}
      onSubmit={(event) => event.preventDefault()}
    >
      {card ? (
        <Blocks of={card} withFields={withFields} />
      ) : (
        <>
          <h3>{title}</h3>
          {preview && <p dir="auto">{preview}</p>}
          <p class="subtle">
            <Icon name="lock" /> {t("Only people in the conversation where this was asked can read it.")}
            {isOutside &&
              request.status === "open" &&
              ` ${t("To answer it, ask {name} to add you.", { name: requester ?? t("someone there") })}`}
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
              yes={t("Yes, change my vote to “{title}”", { title: button.title })}
              no={t("No, keep my vote")}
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
        {request.canHandOn && (
          <button type="button" class="button quiet" onClick={onHandOn}>
            {t("Hand on…")}
          </button>
        )}
        {canCancel && (
          <ConfirmedButton
            guard={guard}
            isQuiet
            yes={t("Yes, cancel it")}
            no={t("No, keep it open")}
            onPress={onCancel}
          >
            {t("Cancel request")}
          </ConfirmedButton>
        )}
      </div>
      {withFields && problems.length > 0 && (
        <div class="notice" data-tone="bad" role="alert">
          <Icon name="alert" />
          <ul>
            {problems.map(({ text }) => (
              <li>{text}</li>
            ))}
          </ul>
        </div>
      )}
      <EarlyNotice guard={guard} />
    </form>
  );
}

const via = () => ({ card: t("on the card"), dialog: t("in a dialog"), tab: t("in this tab"), text: t("by text") });

/** Stands in a sentence for an element, which `around` puts in its place. */
const HERE = "\0";
const around = (sentence: string, element: ComponentChildren) =>
  sentence.split(HERE).map((text, index) => [index > 0 && element, text]);

function History({ request: { history, status, approvers, agreed, needed, expiresAt } }: { request: Detail }) {
  return (
    <section class="history" aria-labelledby="history">
      <h3 id="history">{t("Activity")}</h3>
      <ol>
        {history.map((entry) => (
          <li data-tone={LOOKS[entry.event].tone}>
            <Icon name={LOOKS[entry.event].icon} />
            <p>{sentenceFor(entry)}</p>
            <p class="subtle">
              <Time at={entry.at} /> {entry.via && `· ${via()[entry.via]}`}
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
            <p>{around(t("Open to {approvers}", { approvers: HERE }), <bdi>{approvers}</bdi>)}</p>
            <p class="subtle">
              {needed > 1 && `${t("{votes} of {needed} agreed", { votes: agreed, needed })} · `}
              {around(t("Expires {time}", { time: HERE }), <Time at={expiresAt} />)}
            </p>
          </li>
        )}
      </ol>
    </section>
  );
}

function sentenceFor({ event, by, of: approvers = "", onBehalfOf: holder, title = "" }: HistoryEntry) {
  const who = (
    <strong>
      <bdi>{by || t("Someone")}</bdi>
    </strong>
  );
  if (event === "asked")
    return by
      ? around(t("{name} asked {approvers}", { name: HERE, approvers }), who)
      : t("Asked {approvers}", { approvers });
  if (event === "cancelled") return by ? around(t("{name} cancelled it", { name: HERE }), who) : t("Cancelled");
  if (event === "expired") return t("Expired without an answer");
  if (event === "undeliverable") return t("Could not be delivered");
  const choice = { name: HERE, title };
  return around(
    holder ? t("{name} chose “{title}” for {holder}", { ...choice, holder }) : t("{name} chose “{title}”", choice),
    who,
  );
}
