import { partyOf } from "../approvals/listings.ts";
import { type Access, accessTo, type Tab } from "./access.ts";
import { conversationsOf, withTeamsId } from "./discovery.ts";
import * as queries from "./queries.ts";
import { type ListName, PAGE_SIZE, type Page, type Status, type Viewer } from "./shared.ts";
import { summaryOf } from "./views.ts";

/** Sorts after every id. */
const NEWEST = "g";

const BELONGS_IN: Record<ListName, (access: Access, status: Status) => boolean> = {
  waiting: ({ isApprover, hasVoted }, status) => isApprover && !hasVoted && status === "open",
  sent: ({ isRequester }) => isRequester,
  history: ({ isApprover }) => isApprover,
};

/** One page, newest first. The index only suggests requests: each is judged by its own rule before it is shown. */
export async function pageOf(tab: Tab, signedIn: Viewer, name: ListName, before = NEWEST): Promise<Page> {
  const { viewer, incomplete } = await withTeamsId(tab, signedIn);
  // One more than a page tells whether there is another.
  const limit = PAGE_SIZE + 1;
  const shared = name === "waiting" ? await conversationsOf(tab, viewer, before, limit) : undefined;
  const parties = [...new Set([partyOf(viewer), viewer.id])].filter(Boolean);
  const sources: queries.Source[] = [
    ...parties.map((party) => ({ list: name, party })),
    ...(shared?.ids ?? []).map((party) => ({ list: "open-to-all", party }) as const),
  ];

  const { rows, next } = await tab.kernel.db.read(async (tx) => {
    const found = new Set<string>();
    for (const source of sources)
      for (const { id } of await queries.requestsOf(tx, { ...source, tenant: viewer.tenantId, before, limit }))
        found.add(id);
    const ids = [...found].sort().reverse().slice(0, PAGE_SIZE);
    return { rows: await queries.findRequests(tx, ids), next: found.size > PAGE_SIZE ? ids.at(-1) : undefined };
  });

  const judged = await Promise.all(
    rows.map(async (request) => {
      const access = await accessTo(tab, viewer, request);
      return { access, summary: summaryOf(request, access, tab.kernel.now()) };
    }),
  );
  return {
    requests: judged.flatMap(({ access, summary }) => (BELONGS_IN[name](access, summary.status) ? summary : [])),
    next,
    incomplete: incomplete || Boolean(shared?.incomplete) || judged.some(({ access }) => access.isUnconfirmed),
  };
}
