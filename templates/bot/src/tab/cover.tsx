/** @jsxImportSource preact */
// Letting someone else answer: one request, or all that allow it while you are away.

import type { Cover } from "copilotkit-teams-engine/tab/page";
import type { ComponentChildren } from "preact";
import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { type Api, type ApiError, refreshAll, t, useLive } from "./api.ts";
import { EarlyNotice, SteadyButton, useGuard } from "./buttons.tsx";
import { Notice } from "./parts.tsx";

type DialogProps = {
  title: string;
  children: ComponentChildren;
  /** The dialog closes once `send` has succeeded. With `readsForm`, it is called only if the form is valid. */
  actions: { title: string; readsForm?: boolean; send(form: FormData): Promise<unknown> }[];
  onClose(): void;
};

function FormDialog({ title, children, actions, onClose }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const form = useRef<HTMLFormElement>(null);
  const [{ isBusy = false, error }, setState] = useState<{ isBusy?: boolean; error?: ApiError }>({});
  const guard = useGuard(isBusy);
  useEffect(() => dialog.current?.showModal(), []);

  async function press({ readsForm, send }: DialogProps["actions"][number]) {
    if (!form.current || (readsForm && !form.current.reportValidity())) return;
    setState({ isBusy: true });
    await send(new FormData(form.current)).then(
      () => dialog.current?.close(),
      (error: ApiError) => setState({ error }),
    );
  }

  return (
    <dialog class="dialog" ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {/* A calendar opens over the buttons, and uncovers them when a day is picked. */}
      <form
        ref={form}
        onSubmit={(event) => event.preventDefault()}
        onInput={({ target }) => (target as Element).matches("[type=date]") && guard.restart()}
      >
        {children}
      </form>
      {error && <Notice>{error.message}</Notice>}
      <EarlyNotice guard={guard} />
      <div class="actions">
        {actions.map((action) => (
          <SteadyButton
            key={action.title}
            guard={guard}
            look={action.readsForm ? "primary" : undefined}
            onPress={() => press(action)}
          >
            {action.title}
          </SteadyButton>
        ))}
        <SteadyButton key="close" guard={guard} onPress={() => dialog.current?.close()}>
          {t("Close")}
        </SteadyButton>
      </div>
    </dialog>
  );
}

const Address = () => (
  <label class="field">
    <span>{t("Their e-mail address")}</span>
    <input name="email" inputMode="email" autoCapitalize="none" required maxLength={320} />
  </label>
);

export function HandOnDialog({ send, onClose }: { send(email: string): Promise<unknown>; onClose(): void }) {
  const action = { title: t("Hand it on"), readsForm: true, send: (form: FormData) => send(String(form.get("email"))) };
  return (
    <FormDialog title={t("Hand this request on")} actions={[action]} onClose={onClose}>
      <p>{t("They will answer in your place, and you no longer can.")}</p>
      <Address />
    </FormDialog>
  );
}

/** A day begins at midnight where the viewer is. */
function startOf(day: unknown, daysLater = 0): number {
  const date = new Date(`${day}T00:00`);
  return date.setDate(date.getDate() + daysLater);
}

function describe({ name = t("Someone"), from, until }: NonNullable<Cover["standIn"]>): string {
  const days = new Intl.DateTimeFormat(t.locale, { month: "short", day: "numeric" }).formatRange(from, until - 1);
  return t("{name} stands in, {days}", { name, days });
}

export function StandIn({ api }: { api: Api }) {
  const standIn = useLive(useCallback(() => api.cover(), [api])).data?.standIn;
  const [isOpen, setOpen] = useState(false);
  const now = new Date();
  const today = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  const name = (form: FormData) =>
    api
      .setCover({
        email: String(form.get("email")),
        from: startOf(form.get("first")),
        until: startOf(form.get("last"), 1),
      })
      .then(refreshAll);
  const actions = [
    { title: t("Name them"), readsForm: true, send: name },
    ...(standIn ? [{ title: t("End the cover"), send: () => api.setCover(null).then(refreshAll) }] : []),
  ];
  return (
    <>
      <button type="button" class="button quiet" onClick={() => setOpen(true)}>
        {standIn ? describe(standIn) : t("Name a stand-in")}
      </button>
      {isOpen && (
        <FormDialog title={t("Your stand-in")} actions={actions} onClose={() => setOpen(false)}>
          <p>{t("On these days they can answer in your place, where a request allows it. You still can too.")}</p>
          <Address />
          <label class="field">
            <span>{t("First day")}</span>
            <input type="date" name="first" required defaultValue={today} max="9999-12-31" />
          </label>
          <label class="field">
            <span>{t("Last day")}</span>
            <input type="date" name="last" required min={today} max="9999-12-31" />
          </label>
        </FormDialog>
      )}
    </>
  );
}
