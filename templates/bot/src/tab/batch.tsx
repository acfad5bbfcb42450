/** @jsxImportSource preact */

import type { BatchResult, Summary } from "copilotkit-teams-engine/tab/page";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Api, type ApiError, t } from "./api.ts";
import { EarlyNotice, SteadyButton, useGuard } from "./buttons.tsx";
import { Icon, Notice } from "./parts.tsx";

/** The requests as they were listed when a button was chosen for them. A refresh adds nothing to it. */
export type Batch = { title: string; requests: Summary[] };

const buttonFor = ({ batch = [] }: Summary, title: string) => {
  const [only, ...others] = batch.filter((button) => button.title === title);
  return others.length === 0 ? only : undefined;
};

/** Offers the buttons that all the selected requests have. They only lead to the confirmation. */
export function BatchBar({ requests, onChoose }: { requests: Summary[]; onChoose(batch: Batch): void }) {
  const shared = requests[0]?.batch?.filter(({ title }) => requests.every((request) => buttonFor(request, title)));
  if (!shared) return null;
  return (
    <section class="batch-bar" aria-label={t("Selected requests")}>
      <strong>{t("{count} selected", { count: requests.length })}</strong>
      {shared.length === 0 && <span class="subtle">{t("They have no button in common.")}</span>}
      {shared.map(({ title, style }) => (
        <button type="button" class="button" data-style={style} onClick={() => onChoose({ title, requests })}>
          {title}…
        </button>
      ))}
    </section>
  );
}

type Props = { batch: Batch; api: Api; onChange(): unknown; onClose(): void };

/** One confirmation that lists every request, and then what became of each. */
export function BatchDialog({ batch: { title, requests }, api, onChange, onClose }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useRef<HTMLHeadingElement>(null);
  const [{ isBusy = false, results, error }, setState] = useState<{
    isBusy?: boolean;
    results?: BatchResult[];
    error?: ApiError;
  }>({});
  const guard = useGuard(isBusy);
  useEffect(() => {
    if (!dialog.current?.open) dialog.current?.showModal();
    heading.current?.focus();
  }, [results]);

  async function send() {
    setState({ isBusy: true });
    const answers = requests.map((request) => ({ id: request.id, key: buttonFor(request, title)?.key ?? "" }));
    await api.answerAll(answers).then(
      (results) => setState({ results }),
      (error: ApiError) => setState({ error }),
    );
    onChange();
  }

  const counted = results?.filter((result) => !result.error).length;
  return (
    <dialog
      class="dialog"
      ref={dialog}
      aria-labelledby="batch"
      onClose={onClose}
      onCancel={(event) => isBusy && event.preventDefault()}
    >
      <h2 id="batch" tabIndex={-1} ref={heading}>
        {results
          ? t("You chose “{title}” for {counted} of {total}", { title, counted: counted ?? 0, total: requests.length })
          : t("Choose “{title}” for these?", { title })}
      </h2>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a long list scrolls, and the keyboard must reach it */}
      <ol tabIndex={0}>
        {requests.map(({ id, title: name, preview, requester }) => {
          const result = results?.find((one) => one.id === id);
          return (
            <li key={id}>
              <strong dir="auto">{name}</strong> <bdi class="subtle">{requester}</bdi>
              <p dir="auto">{preview}</p>
              {result && (
                <p class="result" data-tone={result.error ? "bad" : "good"}>
                  <Icon name={result.error ? "alert" : "check"} /> {result.error ?? t("Counted")}
                </p>
              )}
            </li>
          );
        })}
      </ol>
      {error && (
        <Notice>
          {error.message} {t("Some may have been counted. Sending them again counts none twice.")}
        </Notice>
      )}
      <EarlyNotice guard={guard} />
      <div class="actions">
        {!results && (
          <SteadyButton key="yes" guard={guard} look="primary" onPress={send}>
            {t("Yes, “{title}” for {total}", { title, total: requests.length })}
          </SteadyButton>
        )}
        <SteadyButton key="close" guard={guard} onPress={() => dialog.current?.close()}>
          {results || error ? t("Close") : t("No, go back")}
        </SteadyButton>
      </div>
    </dialog>
  );
}
