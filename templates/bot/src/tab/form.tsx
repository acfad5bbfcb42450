/** @jsxImportSource preact */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Detail, findAll, isField, isSafeLink, type Submission, specOf, textOf } from "../kit/tab/shared.ts";
import { Blocks } from "./card/blocks.tsx";
import { nameInForm } from "./card/field.tsx";
import { Icon } from "./icons.tsx";

type Props = { request: Detail; isBusy: boolean; onAnswer(answer: Submission, title: string): void; onCancel(): void };

/** The card in full, with what this person can do about it. */
export function RequestForm({ request: { card, buttons, canCancel, title }, isBusy, onAnswer, onCancel }: Props) {
  const form = useRef<HTMLFormElement>(null);
  const links = card ? findAll(card, ({ type, props }) => type === "button" && isSafeLink(String(props.url))) : [];

  function answer({ key, title, rejects }: Detail["buttons"][number]) {
    if (!card || !form.current || (!rejects && !form.current.reportValidity())) return;
    const entered = new FormData(form.current);
    const fields = findAll(card, isField)
      .map(specOf)
      .map(({ name, kind }): Submission["fields"][number] => {
        const values = entered.getAll(nameInForm(name)).map(String);
        return [name, kind === "multiselect" ? values : (values[0] ?? "")];
      });
    onAnswer({ key, fields }, title);
  }

  return (
    // No button submits the form, so Enter in a field cannot approve anything.
    <form class="card" ref={form} aria-busy={isBusy} onSubmit={(event) => event.preventDefault()}>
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
        {buttons.map((button) => (
          <button
            key={button.key}
            type="button"
            class="button"
            data-style={button.style}
            aria-disabled={isBusy}
            onClick={() => answer(button)}
          >
            {button.title}
          </button>
        ))}
        {links.map((link) => (
          <a class="button" href={String(link.props.url)} target="_blank" rel="noreferrer">
            {textOf(link)} <Icon name="open" />
          </a>
        ))}
        {canCancel && <Cancel onCancel={onCancel} />}
      </div>
    </form>
  );
}

function Cancel({ onCancel }: Pick<Props, "onCancel">) {
  const [isAsking, setAsking] = useState<boolean>();
  const toggle = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    if (isAsking !== undefined) toggle.current?.focus();
  }, [isAsking]);
  return (
    <span class="cancel">
      {isAsking && (
        <button type="button" class="button" data-style="danger" onClick={onCancel}>
          Yes, cancel it
        </button>
      )}
      <button type="button" class="button quiet" ref={toggle} onClick={() => setAsking(!isAsking)}>
        {isAsking ? "No, keep it open" : "Cancel request"}
      </button>
    </span>
  );
}
