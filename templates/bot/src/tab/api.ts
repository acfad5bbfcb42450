import {
  type BatchItem,
  type BatchResult,
  type Choices,
  type Cover,
  createWords,
  type Detail,
  english,
  isEnglish,
  type ListName,
  PAGE_SIZE,
  type Page,
  type Search,
  type Submission,
  type WantedStandIn,
  type Words,
} from "copilotkit-teams-engine/tab/page";
import { useCallback, useEffect, useRef, useState } from "preact/hooks";

const TIMEOUT_MS = 20_000;
const REFRESH_MS = 4000;

/** What the page needs from its surroundings: Teams, or a plain browser while the bot has no credentials. */
export type Host = {
  /** Tells one person's drafts from another's. */
  person: string;
  /** The Authorization header for the next call. */
  authorization(): Promise<string>;
  openInTeams(url: string): void;
  /** The request that a link pointed at. */
  requestId?: string;
  /** Takes the host's own Back button. The handler returns false to leave it to the host. */
  onBack?(handler: () => boolean): void;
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

/** `read` takes the body from a response that succeeded. */
export async function fetchFromBot<T>(
  path: string,
  request?: RequestInit,
  read: (response: Response) => Promise<T> = (response) => response.json(),
): Promise<T> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(`/tab/api/${path}`, { ...request, signal }).catch(() => undefined);
  const body = await (response?.ok ? read(response) : response?.json())?.catch(() => undefined);
  if (response?.ok && body) return body;
  const status = response?.ok ? 0 : (response?.status ?? 0);
  throw new ApiError(
    status,
    (status === 401 && body?.error === english("Your sign-in was not accepted.")
      ? t("Your sign-in was not accepted.")
      : body?.error) ?? t("The bot did not answer. Check your connection."),
  );
}

/** The page's sentences, in the reader's language. They are set before the page is drawn. */
export let t: Words = english;

export async function speak(wanted: string): Promise<void> {
  const root = document.documentElement;
  const inEnglish = { locale: isEnglish(wanted) ? wanted : navigator.language, language: "en", wording: {} };
  const { locale, language, wording } =
    isEnglish(wanted) && root.dataset.reworded !== "true"
      ? inEnglish
      : await fetchFromBot<Words>("words", { headers: { "accept-language": wanted } }).catch(() => inEnglish);
  t = createWords(locale, language, wording);
  root.lang = language;
  document.title = t("Approvals");
}

export type Api = ReturnType<typeof apiFor>;

const queryOf = ({ list, text = "", person = "", kind = "" }: Search) =>
  new URLSearchParams({ list, text, person, kind });

export function apiFor(host: Host) {
  async function call<T>(path: string, body?: object, read?: (response: Response) => Promise<T>): Promise<T> {
    const authorization = await host.authorization().catch((error: Error) => {
      throw new ApiError(401, t("Teams could not sign you in ({reason}).", { reason: error.message }));
    });
    const headers = { authorization, "content-type": "application/json", "accept-language": t.locale };
    return fetchFromBot(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) }, read);
  }
  const download = (path: string) => call(path, undefined, (response) => response.blob());

  return {
    /** Reads from the top each time, so that a refresh also drops what has left the list. */
    async list(search: Search, pages: number): Promise<Page> {
      const all = await call<Page>(`requests?${queryOf(search)}`);
      // Pages can be short, so it may take more of them.
      for (let left = pages * 5; left > 0 && all.next && all.requests.length < pages * PAGE_SIZE; left--) {
        const page = await call<Page>(`requests?${queryOf(search)}&after=${all.next}`);
        all.requests.push(...page.requests.filter(({ id }) => !all.requests.some((other) => other.id === id)));
        all.incomplete ||= page.incomplete;
        all.next = page.next;
      }
      return all;
    },
    choices: (list: ListName) => call<Choices>(`choices?list=${list}`),
    historyCsv: (search: Search) => download(`history.csv?${queryOf(search)}`),
    read: (id: string) => call<Detail>(`requests/${encodeURIComponent(id)}`),
    answer: (id: string, submission: Submission) => call(`requests/${id}/answer`, submission),
    answerAll: (answers: BatchItem[]) => call<BatchResult[]>("answers", { answers }),
    file: (id: string, index: number) => download(`requests/${id}/files/${index}`),
    handOn: (id: string, email: string) => call(`requests/${id}/hand-on`, { email }),
    cover: () => call<Cover>("cover"),
    setCover: (standIn: WantedStandIn | null) => call<Cover>("cover", { standIn }),
    cancel: (id: string) => call(`requests/${id}/cancel`, {}),
  };
}

/** Hands a file to the browser. A plain link would not carry the sign-in. */
export function save(content: Blob, name: string): void {
  // As a download only: under its own type, a file could run as a page of this site.
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), TIMEOUT_MS);
}

const showing = new Set<() => Promise<void>>();

/** Reads again all that the page shows, so that one **Try again** serves every pane. */
export const refreshAll = (): Promise<unknown> => Promise.all([...showing].map((refresh) => refresh()));

export type Live<T> = { data?: T; error?: ApiError };

/** Loads now, and again every few seconds while the page is in view. A failure keeps the last data of its `topic`. */
export function useLive<T>(load: () => Promise<T | undefined>, topic = ""): Live<T> {
  const [state, setState] = useState<Live<T> & { topic?: string }>({});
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
    setState((last) => ({ ...(last.topic === topic && last), ...outcome, topic }));
    // Each try at signing in can make Teams ask for consent, so that waits for a click.
    turns.isSignedOut = outcome.error?.status === 401;
    if (!turns.isSignedOut) turns.timer = window.setTimeout(() => document.hidden || refresh(), REFRESH_MS);
  }, [load, topic, turns]);

  useEffect(() => {
    const onVisible = () => document.hidden || turns.isSignedOut || refresh();
    document.addEventListener("visibilitychange", onVisible);
    showing.add(refresh);
    void refresh();
    return () => {
      showing.delete(refresh);
      document.removeEventListener("visibilitychange", onVisible);
      clearTimeout(turns.timer);
      turns.started++;
    };
  }, [refresh, turns]);

  return state.topic === topic ? state : {};
}
