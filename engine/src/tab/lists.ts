import { HTTPException } from "hono/http-exception";
import { type Cursor, filterFor, partyOf, type Source } from "../bot/internals.ts";
import { accessTo, isMember, isTheirs, type Membership, membershipIn, type Tab, withTeamsId } from "./access.ts";
import {
  type Choices,
  type HistoryEntry,
  PAGE_SIZE,
  type Page,
  type Search,
  type Summary,
  type Viewer,
} from "./shared.ts";
import { historyOf, runOf, summaryOf } from "./views.ts";

const START: Cursor = { position: -Number.MAX_SAFE_INTEGER, request_id: "" };
const MOST_EXPORTED = 10_000;

/** One page of a list, with the number of requests in all its pages. */
export async function pageOf(tab: Tab, signedIn: Viewer, search: Search, after = START): Promise<Page> {
  const list = await List.open(tab, signedIn, search);
  const { rows, next } = await list.read(after, PAGE_SIZE);
  return {
    requests: rows.map(({ summary }) => summary),
    next: next && `${next.position}_${next.request_id}`,
    total: list.total,
    incomplete: list.incomplete,
  };
}

/** What a list can be filtered by. */
export async function choicesIn(tab: Tab, signedIn: Viewer, name: Search["list"]): Promise<Choices> {
  const { sources, selection } = await List.open(tab, signedIn, { list: name });
  const [kinds, people] = [new Set<string>(), new Set<string>()];
  for (const { list, party } of sources) {
    for (const row of await tab.store.listings.kindsAndPeople({ ...selection, list, party })) {
      kinds.add(row.kind);
      for (const person of row.people.split("\n")) if (person) people.add(person);
    }
  }
  return { kinds: [...kinds], people: [...people] };
}

/** The viewer's history, as far as it matches, for a spreadsheet. It is whole or it is refused. */
export async function historyAsCsv(tab: Tab, signedIn: Viewer, search: Omit<Search, "list">): Promise<string> {
  const list = await List.open(tab, signedIn, { ...search, list: "history" });
  if (list.total > MOST_EXPORTED) {
    throw new HTTPException(413, {
      message: tab.t("An export holds {count} requests at most. Filter the list.", { count: MOST_EXPORTED }),
    });
  }
  const records: object[] = [];
  for (let after: Cursor | undefined = START; after;) {
    const { rows, next } = await list.read(after, PAGE_SIZE);
    records.push(...rows.map(recordOf));
    after = next;
  }
  if (list.incomplete) {
    throw new HTTPException(503, {
      message: tab.t("Teams did not confirm all your conversations. Try again shortly."),
    });
  }
  const { stringify } = await import("csv-stringify/sync");
  const forExcel = { bom: true, escape_formulas: true, record_delimiter: "windows", quoted_match: /[\r\n;]/ } as const;
  return stringify(records, { header: true, columns: CSV_COLUMNS, ...forExcel });
}

const CSV_COLUMNS = "id kind title preview requester askedAt status decision decidedBy decidedAt entered".split(" ");

const recordOf = ({ summary, history }: Row) => ({
  ...summary,
  askedAt: new Date(summary.askedAt).toISOString(),
  decidedAt: summary.status === "open" ? "" : new Date(summary.changedAt).toISOString(),
  entered: history
    .flatMap(({ by, entered = [] }) => entered.map(({ label, text }) => `${label}${by ? ` (${by})` : ""}: ${text}`))
    .join("\n"),
});

type Row = { summary: Summary; history: HistoryEntry[] };

/** Listings under one party. `first` is their lowest position. With `only`, those of other conversations are skipped. */
type Part = Pick<Source, "list" | "party"> & { first: number; total: number; only?: Set<string> };

/** One of a viewer's lists. The listings only suggest requests: each is judged by its own rule before it is shown. */
class List {
  readonly sources: Part[] = [];
  readonly selection;
  readonly #parties: string[];
  total = 0;

  private constructor(
    private readonly tab: Tab,
    private readonly viewer: Viewer,
    private readonly search: Search,
    public incomplete: boolean,
  ) {
    this.#parties = [...new Set([partyOf(viewer), viewer.id])].filter(Boolean);
    // A request past its expiry is no longer waiting, though it may be a second until it is settled.
    const from = search.list === "waiting" ? tab.now() + 1 : START.position;
    this.selection = { ...filterFor(search, this.#parties), tenant: viewer.tenantId, from };
  }

  static async open(tab: Tab, signedIn: Viewer, search: Search): Promise<List> {
    const { viewer, incomplete } = await withTeamsId(tab, signedIn);
    const list = new List(tab, viewer, search, incomplete);
    for (const party of list.#parties) await list.#addOwn(party);
    if (search.list === "waiting") await list.#addOpenToAll();
    return list;
  }

  async #addOwn(party: string): Promise<void> {
    const { listings } = this.tab.store;
    const source = { list: this.search.list, party };
    const selection = { ...this.selection, ...source };
    if (!selection.word1) {
      return this.#add({ ...source, first: START.position }, (await listings.count(selection))[0]?.total ?? 0);
    }
    // Even the number of matches would tell someone what a card says that they may not read.
    const groups = await listings.countByConversation(selection);
    const theirs = await this.#whereMember(groups, async ({ sample }) => sample);
    const total = theirs.reduce((sum, group) => sum + group.total, 0);
    this.#add({ ...source, first: START.position, only: new Set(theirs.map((group) => group.conversation)) }, total);
  }

  async #addOpenToAll(): Promise<void> {
    const { listings } = this.tab.store;
    const selection = { ...this.selection, list: "open-to-all" } as const;
    const groups = (await listings.countByParty(selection))
      .map((group) => ({ ...group, conversation: group.party.split("\n", 1)[0] ?? "" }))
      .sort((one, other) => one.first - other.first);
    const sampleOf = async ({ party }: { party: string }) =>
      (await listings.page({ ...selection, party, ...START, limit: 1 }))[0]?.request_id;
    for (const { party, first, total } of await this.#whereMember(groups, sampleOf))
      if (await this.#isInOneOf(party.split("\n").slice(1))) this.#add({ list: "open-to-all", party, first }, total);
  }

  /** True if there are no groups to be in. */
  async #isInOneOf(groups: string[]): Promise<boolean> {
    const [near] = groups.length > 0 ? await this.tab.store.someConversations({ tenant: this.viewer.tenantId }) : [];
    const finding = near ? await this.tab.members.isInAny(this.viewer, groups, near.address) : groups.length === 0;
    this.incomplete ||= finding === "unconfirmed";
    return finding === true;
  }

  #add(part: Omit<Part, "total">, total: number): void {
    this.total += total;
    if (total > 0) this.sources.push({ ...part, total });
  }

  /** The groups in whose conversation the viewer is known to be, after asking Teams about a few more. */
  async #whereMember<Group extends { conversation: string }>(
    groups: Group[],
    sampleOf: (group: Group) => Promise<string | undefined>,
  ): Promise<Group[]> {
    const { tab, viewer } = this;
    const known = new Map<Group, Membership | undefined>(
      groups.map((group) => [group, group.conversation ? tab.members.recall(viewer, group.conversation) : viewer]),
    );
    const unasked = groups.filter((group) => !known.get(group));
    await Promise.all(
      tab.members.ration(unasked).map(async (group) => {
        const spec = (await tab.store.find({ id: (await sampleOf(group)) ?? "" }))?.spec;
        const where = (this.search.list === "sent" && spec?.origin) || spec?.where;
        known.set(group, where ? await membershipIn(tab, viewer, where, 0) : "outside");
      }),
    );
    this.incomplete ||= [...known.values()].some((membership) => !membership || membership === "unconfirmed");
    return groups.filter((group) => isMember(known.get(group)));
  }

  async read(after: Cursor, size: number): Promise<{ rows: Row[]; next?: Cursor }> {
    // One more than a page tells whether there is another.
    const found = await this.#next(after, size + 1);
    const rows = await Promise.all(found.slice(0, size).map(({ request_id }) => this.#judge(request_id)));
    const shown = rows.filter((row) => row !== undefined);
    this.total -= rows.length - shown.length;
    return { rows: shown, next: found.length > size ? found[size - 1] : undefined };
  }

  /** Merges the sources, which are in order of `first`, and stops at one that begins after the page has ended. */
  async #next(after: Cursor, limit: number): Promise<Cursor[]> {
    let found: Cursor[] = [];
    for (const { list, party, first, only, total } of this.sources) {
      if (first > (found[limit - 1]?.position ?? Number.POSITIVE_INFINITY)) break;
      const from = Math.max(this.selection.from, after.position);
      // Asking for more than there are would read on to the end of the list.
      const batch = only ? Math.min(limit, total) : limit;
      const own: Cursor[] = [];
      for (let cursor: Cursor | undefined = after; cursor && own.length < batch;) {
        const { position, request_id }: Cursor = cursor;
        const rows = await this.tab.store.listings.page({
          ...this.selection,
          list,
          party,
          from,
          position,
          request_id,
          limit: batch,
        });
        own.push(...rows.filter(({ conversation }) => only?.has(conversation) ?? true));
        cursor = rows[batch - 1];
      }
      found = [...new Map([...found, ...own].map((row) => [row.request_id, row])).values()]
        .sort((one, other) => one.position - other.position || (one.request_id < other.request_id ? -1 : 1))
        .slice(0, limit);
    }
    return found;
  }

  async #judge(id: string): Promise<Row | undefined> {
    const { tab, viewer } = this;
    const request = await tab.store.find({ id });
    if (!request) return undefined;
    if (this.search.list === "sent") {
      const run = await runOf(tab, viewer, request.run_id);
      this.incomplete ||= Boolean(run?.isUnconfirmed);
      return run;
    }
    const access = await accessTo(tab, viewer, request);
    this.incomplete ||= access.isUnconfirmed;
    if (access.isUnconfirmed || !isTheirs(access) || (this.selection.word1 && !access.seesCard)) return undefined;
    const summary = summaryOf({ request, access }, tab.now());
    const isWaiting = (access.isApprover || !access.seesCard) && access.isAwaited && summary.status === "open";
    return this.search.list === "history" || isWaiting
      ? { summary, history: historyOf({ request, access }) }
      : undefined;
  }
}
