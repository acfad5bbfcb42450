import { hash } from "node:crypto";
import type { HttpBindings } from "@hono/node-server";
import { Hono } from "hono";
import { compress } from "hono/compress";
import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import { captionIn } from "../bot/internals.ts";
import { english, type Words, wordsFor } from "../languages/index.ts";
import { EMAIL } from "../people/person.ts";
import { jsonBodyOf, type RequestContext, type Routes } from "../server/http.ts";
import type { Tab } from "./access.ts";
import { choicesIn, historyAsCsv, pageOf } from "./lists.ts";
import { type CompiledPage, compilePage } from "./page.ts";
import {
  answerBatch,
  answerRequest,
  cancelOwnRequest,
  coverOf,
  handRequestOn,
  nameStandIn,
  readFile,
  readRequest,
} from "./requests.ts";
import { MOST_IN_BATCH } from "./shared.ts";
import { entraSignIn, localPeople, localSignIn } from "./sign-in.ts";

const ID = "[0-9a-f]{48}";
const REQUEST = `/tab/api/requests/:id{${ID}}` as const;

const term = z
  .string()
  .regex(/^[^\0]{0,200}$/, "use 200 characters at most")
  .optional();
const filters = z.object({ text: term, person: term, kind: term });
const listQuery = filters.extend({
  list: z.enum(["waiting", "sent", "history"]),
  after: z
    .string()
    .regex(new RegExp(`^-?\\d{1,16}_${ID}$`))
    .transform((cursor) => ({ position: Number.parseInt(cursor, 10), request_id: cursor.slice(-48) }))
    .optional(),
});
const batch = z.object({
  answers: z.array(z.object({ id: z.string().regex(new RegExp(`^${ID}$`)), key: z.string() })).max(MOST_IN_BATCH),
});
const email = z.string().trim().max(320).regex(EMAIL, english("give one address, such as ben@example.com."));
const time = z.int().min(0).max(8e15);
const cover = z.object({ standIn: z.object({ email, from: time, until: time }).nullable() });
const submission = z.object({
  key: z.string(),
  fields: z.array(z.tuple([z.string(), z.union([z.string(), z.array(z.string())])])).default([]),
});

type Options = { isLocal: boolean; tenants: string[]; clientId?: string; page?: string; keysUrl?: string };

export async function tabRoutes(tab: Tab, { isLocal, tenants, clientId, page, keysUrl }: Options): Promise<Routes> {
  await tab.store.listings.addOlder();
  const signIn = isLocal ? localSignIn : entraSignIn(clientId, tenants, keysUrl);
  const viewerOf = (c: RequestContext) => signIn(c.req.header("authorization"));
  // The page names the locale of Teams, which may not be the browser's.
  const wordsOf = (c: RequestContext) =>
    wordsFor({ locale: /^[\w-]{2,40}/.exec(c.req.header("accept-language") ?? "")?.[0] });
  const tabFor = (c: RequestContext): Tab => ({ ...tab, t: wordsOf(c) });
  const routes = new Hono<{ Bindings: HttpBindings }>({ strict: false });

  routes.use((c, next) => {
    c.header("cache-control", "no-store");
    c.header("x-content-type-options", "nosniff");
    return next();
  });

  routes.get("/tab", compress(), async (c) => {
    const { html, policy } = documentOf(await compilePage(page), isLocal);
    return c.html(html, 200, { "content-security-policy": policy, "referrer-policy": "no-referrer" });
  });

  // The same for everyone, and needed to say that a sign-in has failed.
  routes.get("/tab/api/words", compress(), (c) => {
    const { locale, language, wording } = wordsOf(c);
    return c.json({ locale, language, wording });
  });

  if (isLocal) routes.get("/tab/api/people", async (c) => c.json(await localPeople(tab.store)));

  routes.get("/tab/api/requests", async (c) => {
    const viewer = await viewerOf(c);
    const { after, ...search } = parse(listQuery, c.req.query());
    return c.json(await pageOf(tabFor(c), viewer, search, after));
  });

  routes.get("/tab/api/choices", async (c) =>
    c.json(await choicesIn(tabFor(c), await viewerOf(c), parse(listQuery, c.req.query()).list)),
  );

  routes.get("/tab/api/history.csv", async (c) => {
    const csv = await historyAsCsv(tabFor(c), await viewerOf(c), parse(filters, c.req.query()));
    return c.body(csv, 200, { "content-type": "text/csv; charset=utf-8" });
  });

  routes.post("/tab/api/answers", async (c) =>
    c.json(await answerBatch(tabFor(c), await viewerOf(c), parse(batch, await jsonBodyOf(c)).answers)),
  );

  routes.get(REQUEST, async (c) => c.json(await readRequest(tabFor(c), await viewerOf(c), c.req.param("id"))));

  routes.get(`${REQUEST}/files/:index{\\d}`, async (c) => {
    const bytes = await readFile(tabFor(c), await viewerOf(c), c.req.param("id"), Number(c.req.param("index")));
    return c.body(bytes, 200, { "content-type": "application/octet-stream", "content-disposition": "attachment" });
  });

  routes.post(`${REQUEST}/answer`, async (c) => {
    await answerRequest(tabFor(c), await viewerOf(c), c.req.param("id"), parse(submission, await jsonBodyOf(c)));
    return c.json({});
  });

  routes.post(`${REQUEST}/cancel`, async (c) => {
    await cancelOwnRequest(tabFor(c), await viewerOf(c), c.req.param("id"));
    return c.json({});
  });

  routes.post(`${REQUEST}/hand-on`, async (c) => {
    await handRequestOn(
      tabFor(c),
      await viewerOf(c),
      c.req.param("id"),
      parse(z.object({ email }), await jsonBodyOf(c), wordsOf(c)).email,
    );
    return c.json({});
  });

  routes.get("/tab/api/cover", async (c) => c.json(await coverOf(tabFor(c), await viewerOf(c))));

  routes.post("/tab/api/cover", async (c) =>
    c.json(await nameStandIn(tabFor(c), await viewerOf(c), parse(cover, await jsonBodyOf(c), wordsOf(c)).standIn)),
  );

  routes.notFound((c) => c.json({ error: "Not found." }, 404));
  // The bot's own routes turn errors into answers.
  return routes.onError((error) => Promise.reject(error));
}

function parse<Schema extends z.ZodType>(schema: Schema, input: unknown, t: Words = english): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new HTTPException(400, {
    message: t("Check {field}: {problem}", {
      field: issue?.path.join(".") || "the body",
      problem: captionIn(t, issue?.message ?? ""),
    }),
  });
}

/** Teams, and the other Microsoft 365 apps that show a personal tab. */
const HOSTS = [
  "teams.microsoft.com",
  "*.teams.microsoft.com",
  "*.cloud.microsoft",
  "outlook.office.com",
  "outlook.office365.com",
  "www.microsoft365.com",
  "www.office.com",
];

const digestOf = (source: string) => `'sha256-${hash("sha256", source, "base64")}'`;

/** The whole page in one response, with a policy that lets nothing else run, load or be called. */
function documentOf({ script, style }: CompiledPage, isLocal: boolean): { html: string; policy: string } {
  const isReworded = Object.keys(wordsFor(undefined).wording).length > 0;
  const html = `<!doctype html>
<html lang="en" data-sign-in="${isLocal ? "local" : "teams"}" data-reworded="${isReworded}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Approvals</title>
<link rel="icon" href="data:,">
<style>${style}</style>
<div id="app"></div>
<script type="module">${script}</script>
</html>`;
  const policy = [
    "default-src 'none'",
    `script-src ${digestOf(script)}`,
    `style-src ${digestOf(style)}`,
    "img-src data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
    `frame-ancestors ${isLocal ? "'none'" : HOSTS.map((host) => `https://${host}`).join(" ")}`,
  ].join("; ");
  return { html, policy };
}
