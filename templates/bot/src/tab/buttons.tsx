/** @jsxImportSource preact */

import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "./api.ts";
import { Notice } from "./parts.tsx";

/** Longer than a double click, and than it takes to notice that something has moved. */
const STEADY_MS = 600;
const LOOK_EVERY_MS = 50;

/** What the deciding buttons of one form share. */
export function useGuard(isBusy: boolean) {
  const [round, setRound] = useState(0);
  const [wasEarly, setEarly] = useState(false);
  /** Makes every button wait again, as if it had moved. */
  const restart = () => setRound((last) => last + 1);
  return { isBusy, round, restart, wasEarly, setEarly };
}

type Props = {
  children: string;
  guard: ReturnType<typeof useGuard>;
  look?: string;
  isQuiet?: boolean;
  buttonRef?: RefObject<HTMLButtonElement | null>;
  onPress(): void;
};

/** What a button says and where it is. Scrolling is the reader's own doing, so it does not count as moving. */
function positionOf(button: HTMLElement): string {
  let { x, y, width } = button.getBoundingClientRect();
  for (let parent = button.parentElement; parent; parent = parent.parentElement) y += parent.scrollTop;
  return [button.textContent, ...[x, y, width].map((pixels) => Math.round(pixels))].join();
}

/**
 * Use it for whatever decides something. A click or tap counts only if it began after the button had stood still for a
 * moment, and the second half of a double click never does. A key goes to the focus, wherever the button is, so it
 * counts at once: move the focus here from code only if pressing the button is harmless.
 */
export function SteadyButton({ children, guard, look, isQuiet, buttonRef, onPress }: Props) {
  const ownRef = useRef<HTMLButtonElement>(null);
  const button = buttonRef ?? ownRef;
  const seen = useRef<{ position?: string; since: number; pressedAt?: number }>({ since: 0 }).current;
  const [isReady, setReady] = useState(false);

  function watch() {
    const isPaused = document.hidden || guard.isBusy;
    const position = button.current && !isPaused ? `${guard.round},${positionOf(button.current)}` : undefined;
    if (!position || position !== seen.position) Object.assign(seen, { position, since: performance.now() });
    setReady(performance.now() - seen.since >= STEADY_MS || Boolean(button.current?.matches(":focus-visible")));
  }
  // No event tells an element that it has moved, so it looks after each render and on a timer.
  useLayoutEffect(() => {
    watch();
    const timer = setInterval(watch, LOOK_EVERY_MS);
    return () => clearInterval(timer);
  });

  /** `clicks` is 0 for a key, and for a screen reader that does not imitate the mouse. */
  function onClick({ detail: clicks, timeStamp }: MouseEvent) {
    const pressedAt = seen.pressedAt ?? timeStamp;
    seen.pressedAt = undefined;
    watch();
    if (guard.isBusy || clicks > 1) return;
    const isEarly = clicks === 1 && pressedAt - seen.since < STEADY_MS;
    guard.setEarly(isEarly);
    if (isEarly) return;
    // What a press does can scroll the page, as when it points out an empty field.
    guard.restart();
    onPress();
  }

  return (
    <button
      type="button"
      class={isQuiet ? "button quiet" : "button"}
      data-style={look}
      aria-disabled={guard.isBusy || !isReady}
      ref={button}
      onFocus={watch}
      onPointerDown={({ timeStamp }) => Object.assign(seen, { pressedAt: timeStamp })}
      onKeyDown={(event) => event.repeat && ["Enter", " "].includes(event.key) && event.preventDefault()}
      onClick={onClick}
    >
      {children}
    </button>
  );
}

/** Asks before it acts. The focus stays on the harmless answer. */
export function ConfirmedButton({ yes, no, ...props }: Props & { yes: string; no: string }) {
  const [isAsking, setAsking] = useState<boolean>();
  const toggle = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    if (isAsking !== undefined) toggle.current?.focus();
  }, [isAsking]);
  return (
    <span class="confirmed">
      {isAsking && (
        <SteadyButton key="yes" {...props} look="danger" isQuiet={false}>
          {yes}
        </SteadyButton>
      )}
      <SteadyButton
        key="toggle"
        {...props}
        {...(isAsking && { look: undefined, isQuiet: true })}
        buttonRef={toggle}
        onPress={() => setAsking(!isAsking)}
      >
        {isAsking ? no : props.children}
      </SteadyButton>
    </span>
  );
}

export const EarlyNotice = ({ guard }: Pick<Props, "guard">) =>
  guard.wasEarly && (
    <Notice>{t("The page had only just changed, so that press did nothing. Press again if you mean it.")}</Notice>
  );
