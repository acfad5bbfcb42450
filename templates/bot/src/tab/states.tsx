/** @jsxImportSource preact */
import type { ComponentChildren } from "preact";
import type { ApiError } from "./api.ts";
import { Icon, type IconName } from "./icons.tsx";

type Retry = { retry?(): unknown };
type PlaceholderProps = Retry & { icon: IconName; title: string; children: ComponentChildren };

/** A page with one thing on it. */
export const Alone = ({ children }: { children: ComponentChildren }) => (
  <main class="whole">
    <h1 class="unseen">Approvals</h1>
    {children}
  </main>
);

export function Placeholder({ icon, title, children, retry }: PlaceholderProps) {
  return (
    <div class="placeholder">
      <Icon name={icon} />
      <h2>{title}</h2>
      <p>{children}</p>
      {retry && (
        <button type="button" class="button" data-style="primary" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Failure({ error: { status, message }, retry }: Retry & { error: ApiError }) {
  const look: Omit<PlaceholderProps, "children"> =
    status === 404
      ? { icon: "lock", title: "This request isn’t available" }
      : status === 401
        ? { icon: "lock", title: "You’re not signed in", retry }
        : { icon: "alert", title: "Couldn’t load your approvals", retry };
  return (
    <div class="failure" role="alert">
      <Placeholder {...look}>{message}</Placeholder>
    </div>
  );
}

export function Loading() {
  return (
    <div class="loading" role="status">
      <span class="unseen">Loading…</span>
      {Array.from({ length: 4 }, () => (
        <div />
      ))}
    </div>
  );
}

export function Notice({ children, retry }: Retry & { children: ComponentChildren }) {
  return (
    <p class="notice" data-tone="warning" role="status">
      <Icon name="alert" /> <span>{children}</span>
      {retry && (
        <button type="button" class="button" onClick={retry}>
          Try again
        </button>
      )}
    </p>
  );
}
