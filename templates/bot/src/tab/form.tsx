/** @jsxImportSource preact */
import { useRef } from "preact/hooks";
import { type Detail, findAll, isSafeLink, type Submission, textOf } from "../kit/tab/shared.ts";
import { ConfirmedButton, SteadyButton, useGuard } from "./buttons.tsx";
import { Blocks } from "./card/blocks.tsx";
import { readForm } from "./card/field.tsx";
import { Icon } from "./icons.tsx";
import { Notice } from "./states.tsx";

type Props = {
  request: Detail;
  isBusy: boolean;
  /** They voted on this page, which the request shows only once it has been read again. */
  hasJustVoted: boolean;
  onAnswer(answer: Submission, title: string): void;
  onCancel(): void;
};

/** The card in full, with what this person can do about it. */
export function RequestForm({ request, isBusy, hasJustVoted, onAnswer, onCancel }: Props) {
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
    if ((target as Element).matches("select, [type=date]")) guard.restart();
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
