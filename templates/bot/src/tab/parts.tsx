/** @jsxImportSource preact */

import type { Summary } from "copilotkit-teams-engine/tab/page";
import type { ComponentChildren } from "preact";
import { type ApiError, refreshAll, t } from "./api.ts";

const RING = "M10 2.5a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15z";

const PATHS = {
  alert: `${RING}M10 6v4.5M10 13.5v.1`,
  back: "M12.5 4l-6 6 6 6",
  chat: "M5 3.5h10a2 2 0 0 1 2 2v6a2 2 0 0 1-2 2h-5l-4 3.5v-3.5H5a2 2 0 0 1-2-2v-6a2 2 0 0 1 2-2z",
  check: "M4.5 10.5l3.5 3.5 7.5-8",
  clock: `${RING}M10 6v4.3l2.7 1.7`,
  cross: "M5.5 5.5l9 9M14.5 5.5l-9 9",
  document: "M6 2.5h8a2 2 0 0 1 2 2v11a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2v-11a2 2 0 0 1 2-2zM7 6.5h6M7 10h6M7 13.5h3",
  download: "M10 3v10M6 9.5l4 4 4-4M4 17h12",
  inbox: "M5 3h10a2 2 0 0 1 2 2v10a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2zM3 11h4.5a2.5 2.5 0 0 0 5 0H17",
  lock: "M6 8.5h8a2 2 0 0 1 2 2v5a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2v-5a2 2 0 0 1 2-2zM7 8.5V6a3 3 0 0 1 6 0v2.5M10 12v2",
  open: "M6 14l8-8M7.5 6H14v6.5",
  search: "M8.5 3a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM12.5 12.5L17 17",
  send: "M3.5 3.5L17.5 10l-14 6.5L5.5 10zM5.5 10H11",
  stop: `${RING}M4.8 15.2L15.2 4.8`,
};

type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);

export const LOOKS = {
  asked: { label: () => t("Asked"), icon: "send", tone: "neutral" },
  open: { label: () => t("Waiting"), icon: "clock", tone: "accent" },
  answered: { label: () => t("Answered"), icon: "check", tone: "good" },
  declined: { label: () => t("Declined"), icon: "cross", tone: "bad" },
  cancelled: { label: () => t("Cancelled"), icon: "stop", tone: "neutral" },
  expired: { label: () => t("Expired"), icon: "clock", tone: "neutral" },
  failed: { label: () => t("Failed"), icon: "alert", tone: "bad" },
  held: { label: () => t("On hold"), icon: "alert", tone: "warning" },
  undeliverable: { label: () => t("Not delivered"), icon: "alert", tone: "warning" },
} as const;

export function StatusBadge({ request: { status, decision, agreed, needed } }: { request: Summary }) {
  const { label, icon, tone } = LOOKS[status];
  const progress =
    status === "open" && needed > 1 ? t("{votes} of {needed} agreed", { votes: agreed, needed }) : label();
  return (
    <span class="badge" data-tone={tone}>
      <Icon name={icon} />
      <span>{decision ? t("Chose “{title}”", { title: decision }) : progress}</span>
    </span>
  );
}

export function Avatar({ name = "" }: { name?: string }) {
  const initials = (name.match(/(?<=^|\s)\p{L}/gu) ?? []).slice(0, 2).join("").toUpperCase();
  const shade = [...name].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % 5;
  return (
    <span class="avatar" data-shade={shade} aria-hidden="true">
      {initials || <Icon name="document" />}
    </span>
  );
}

/** In the reader's time zone. `brief` gives the time for today, and the day otherwise. */
export function Time({ at, brief }: { at: number; brief?: boolean }) {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  const full = date.toLocaleString(t.locale, { dateStyle: "medium", timeStyle: "short" });
  const short = date.toLocaleString(t.locale, isToday ? { timeStyle: "short" } : { month: "short", day: "numeric" });
  return <time dateTime={date.toISOString()}>{brief ? short : full}</time>;
}

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
/** With less than this left, a request is marked as urgent. */
const URGENT_MS = 4 * HOUR;

export function TimeLeft({ until }: { until: number }) {
  const left = Math.max(until - Date.now(), MINUTE);
  const [unit, length] = left < 1.5 * HOUR ? ["minute", MINUTE] : left < 2 * DAY ? ["hour", HOUR] : ["day", DAY];
  const amount = Math.round(left / length).toLocaleString(t.locale, { style: "unit", unit, unitDisplay: "long" });
  const text = <time dateTime={new Date(until).toISOString()}>{t("{duration} left", { duration: amount })}</time>;
  if (left >= URGENT_MS) return <span class="subtle">{text}</span>;
  return (
    <span class="badge" data-tone="bad">
      <Icon name="alert" /> <span class="unseen">{t("Urgent:")}</span> {text}
    </span>
  );
}

type Retry = { canRetry?: boolean };
type PlaceholderProps = Retry & { icon: IconName; title: string; children: ComponentChildren };

/** A page with one thing on it. */
export const Alone = ({ children }: { children: ComponentChildren }) => (
  <main class="whole">
    <h1 class="unseen">{t("Approvals")}</h1>
    {children}
  </main>
);

export function Placeholder({ icon, title, children, canRetry }: PlaceholderProps) {
  return (
    <div class="placeholder">
      <Icon name={icon} />
      <h2>{title}</h2>
      <p>{children}</p>
      {canRetry && (
        <button type="button" class="button" data-style="primary" onClick={refreshAll}>
          {t("Try again")}
        </button>
      )}
    </div>
  );
}

export function Failure({ error: { status, message } }: { error: ApiError }) {
  const look: Omit<PlaceholderProps, "children"> =
    status === 404
      ? { icon: "lock", title: t("This request isn’t available") }
      : status === 401
        ? { icon: "lock", title: t("You’re not signed in"), canRetry: true }
        : { icon: "alert", title: t("Couldn’t load your approvals"), canRetry: true };
  return (
    <div class="failure" role="alert">
      <Placeholder {...look}>{message}</Placeholder>
    </div>
  );
}

export function Loading() {
  return (
    <div class="loading" role="status">
      <span class="unseen">{t("Loading…")}</span>
      {Array.from({ length: 4 }, () => (
        <div />
      ))}
    </div>
  );
}

export function Notice({ children, canRetry }: Retry & { children: ComponentChildren }) {
  return (
    <p class="notice" data-tone="warning" role="status">
      <Icon name="alert" /> <span>{children}</span>
      {canRetry && (
        <button type="button" class="button" onClick={refreshAll}>
          {t("Try again")}
        </button>
      )}
    </p>
  );
}
