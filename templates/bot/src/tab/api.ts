import { type Detail, type ListName, PAGE_SIZE, type Page, type Submission } from "copilotkit-teams-engine/tab/page";
import { useCallback, useEffect, useRef, useState } from "preact/hooks";

const TIMEOUT_MS = 20_000;
const REFRESH_MS = 4000;

/** What the page needs from its surroundings: Teams, or a plain browser while the bot has no credentials. */
export type Host = {
  /** The Authorization header for the next call. */
  authorization(): Promise<string>;
  openInTeams(url: string): void;
  /** The request that a link pointed at. */
  requestId?: string;
};

/** Its message is fit to show. `status` is 0 if no answer came. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export async function fetchJson<T>(path: string, request?: RequestInit): Promise<T> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(`/tab/api/${path}`, { ...request, signal }).catch(() => undefined);
  const body = await response?.json().catch(() => undefined);
  if (response?.ok && body) return body;
  throw new ApiError(response?.status ?? 0, body?.error ?? "The bot did not answer. Check your connection.");
}

export type Api = ReturnType<typeof apiFor>;

export function apiFor(host: Host) {
  async function call<T>(path: string, body?: object): Promise<T> {
    const authorization = await host.authorization().catch((error: Error) => {
      throw new ApiError(401, `Teams could not sign you in (${error.message}).`);
    });
    const headers = { authorization, "content-type": "application/json" };
    return fetchJson(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
  }

  return {
    /** Reads from the top each time, so that a refresh also drops what has left the list. */
    async list(name: ListName, pages: number): Promise<Page> {
      const all: Page = { requests: [], incomplete: false };
      // Pages can be short, so it may take more of them.
      for (let left = pages * 5; left > 0 && all.requests.length < pages * PAGE_SIZE; left--) {
        const page = await call<Page>(`requests?list=${name}${all.next ? `&before=${all.next}` : ""}`);
        all.requests.push(...page.requests);
        all.incomplete ||= page.incomplete;
        all.next = page.next;
        if (!page.next) break;
      }
      return all;
    },
    read: (id: string) => call<Detail>(`requests/${encodeURIComponent(id)}`),
    answer: (id: string, submission: Submission) => call(`requests/${id}/answer`, submission),
    cancel: (id: string) => call(`requests/${id}/cancel`, {}),
  };
}

export type Live<T> = { data?: T; error?: ApiError; refresh(): Promise<void> };

/** Loads now, and again every few seconds while the page is in view. A failure keeps the last data. */
export function useLive<T>(load: () => Promise<T>): Live<T> {
  const [state, setState] = useState<Omit<Live<T>, "refresh">>({});
  const turns = useRef({ started: 0, timer: 0, isSignedOut: false }).current;

  const refresh = useCallback(async () => {
    clearTimeout(turns.timer);
    const turn = ++turns.started;
    const outcome = await load().then(
      (data) => ({ data, error: undefined }),
      (error: ApiError) => ({ error }),
    );
    // A slow answer must not replace a newer one.
    if (turn !== turns.started) return;
    setState((last) => ({ ...last, ...outcome }));
    // Each try at signing in can make Teams ask for consent, so that waits for a click.
    turns.isSignedOut = outcome.error?.status === 401;
    if (!turns.isSignedOut) turns.timer = window.setTimeout(() => document.hidden || refresh(), REFRESH_MS);
  }, [load, turns]);

  useEffect(() => {
    const onVisible = () => document.hidden || turns.isSignedOut || refresh();
    document.addEventListener("visibilitychange", onVisible);
    void refresh();
    return () => {
      document.removeEventListener("visibilitychange", onVisible);
      clearTimeout(turns.timer);
      turns.started++;
    };
  }, [refresh, turns]);

  return { ...state, refresh };
}
