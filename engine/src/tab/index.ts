import * as z from "zod";
import { RequestStore } from "../bot/internals.ts";
import { english } from "../languages/index.ts";
import type { Routes } from "../server/http.ts";
import type { Extension } from "../server/serve.ts";
import { readEnv } from "../settings/index.ts";
import { Members, reportAbsences, withColleagues } from "./access.ts";
import { linkToTab } from "./links.ts";

const guid = z.guid("use a GUID, as the toolkit writes it to env/.").toLowerCase().optional();
const variables = z.object({ TAB_CLIENT_ID: guid, TEAMS_APP_ID: guid, TEAMS_APP_PUBLISHED_APP_ID: guid });

/**
 * What `approvalsTab` takes. A generated project needs none of it.
 *
 * @example
 * const options: TabOptions = { page: "src/inbox" };
 */
export type TabOptions = {
  /** The folder of the page's source, for a bot that runs from source. `src/tab` by default. */
  page?: string;
  /** A stand-in for Entra's signing keys. It is passed in code, so that no setting can weaken sign-in. */
  keysUrl?: string;
};

/**
 * Serves the approvals tab at `/tab`, and links each request's card to it. The page is in src/tab.
 *
 * @example
 * await run(bot, settings, { extensions: [approvalsTab()] });
 */
export function approvalsTab({ page, keysUrl }: TabOptions = {}): Extension {
  return ({ routes, runtime: { kernel }, settings }) => {
    const given = readEnv(settings.env, variables);
    const clientId = given.TAB_CLIENT_ID;
    // Teams knows an uploaded app by the id in its manifest, and a published one by its id in the catalogue.
    const appId = given.TEAMS_APP_PUBLISHED_APP_ID ?? given.TEAMS_APP_ID;
    if (settings.credentials && !clientId) kernel.log.warn("TAB_CLIENT_ID is not set, so nobody can open the tab");
    else if (appId) kernel.hooks.linkTo = (id, { where }) => linkToTab(appId, id, where);

    const isLocal = !settings.credentials;
    const member = kernel.transport.member.bind(kernel.transport);
    const members = new Members(kernel, isLocal ? withColleagues(member) : member);
    const tab = { store: new RequestStore(kernel), members, appId, t: english, now: () => kernel.now() };
    reportAbsences(tab, kernel);

    let loading: Promise<Routes> | undefined;
    routes.all("/tab/*", async (c) => {
      loading ??= import("./routes.ts")
        .then(({ tabRoutes }) => tabRoutes(tab, { isLocal, tenants: settings.allowedTenants, clientId, page, keysUrl }))
        .catch((error) => {
          loading = undefined;
          throw error;
        });
      return (await loading).fetch(c.req.raw, c.env);
    });
  };
}
