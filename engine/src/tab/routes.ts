import type { HttpBindings } from "@hono/node-server";
import { Hono } from "hono";
import { compress } from "hono/compress";
import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import type { ConnectedKernel } from "../kernel/kernel.ts";
import { jsonBodyOf, type RequestContext, type Routes } from "../server/http.ts";
import type { Settings } from "../settings/index.ts";
import type { Tab } from "./access.ts";
import { documentOf } from "./document.ts";
import { pageOf } from "./lists.ts";
import { localPeople, localSignIn, withColleagues } from "./local.ts";
import { Members } from "./members.ts";
import { compilePage } from "./page.ts";
import { answerRequest, cancelOwnRequest, readRequest } from "./requests.ts";
import { entraSignIn } from "./sign-in.ts";

const ID = "[0-9a-f]{48}";
const REQUEST = `/tab/api/requests/:id{${ID}}` as const;

const listQuery = z.object({
  list: z.enum(["waiting", "sent", "history"]),
  before: z
    .string()
    .regex(new RegExp(`^${ID}$`))
    .optional(),
});
const submission = z.object({
  key: z.string(),
  fields: z.array(z.tuple([z.string(), z.union([z.string(), z.array(z.string())])])).default([]),
});

type Options = { clientId?: string; appId?: string; page?: string; keysUrl?: string };

export function tabRoutes(
  kernel: ConnectedKernel,
  settings: Settings,
  { clientId, appId, page, keysUrl }: Options,
): Routes {
  const isLocal = !settings.credentials;
  const signIn = isLocal ? localSignIn : entraSignIn(clientId, settings.allowedTenants, keysUrl);
  const member = kernel.transport.member.bind(kernel.transport);
  const tab: Tab = { kernel, appId, members: new Members(kernel, isLocal ? withColleagues(member) : member) };
  const viewerOf = (c: RequestContext) => signIn(c.req.header("authorization"));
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

  if (isLocal) routes.get("/tab/api/people", async (c) => c.json(await localPeople(kernel.db)));

  routes.get("/tab/api/requests", async (c) => {
    const viewer = await viewerOf(c);
    const { list, before } = parse(listQuery, c.req.query());
    return c.json(await pageOf(tab, viewer, list, before));
  });

  routes.get(REQUEST, async (c) => c.json(await readRequest(tab, await viewerOf(c), c.req.param("id"))));

  routes.post(`${REQUEST}/answer`, async (c) => {
    await answerRequest(tab, await viewerOf(c), c.req.param("id"), parse(submission, await jsonBodyOf(c)));
    return c.json({});
  });

  routes.post(`${REQUEST}/cancel`, async (c) => {
    await cancelOwnRequest(tab, await viewerOf(c), c.req.param("id"));
    return c.json({});
  });

  routes.notFound((c) => c.json({ error: "Not found." }, 404));
  // The bot's own routes turn errors into answers.
  return routes.onError((error) => Promise.reject(error));
}

function parse<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new HTTPException(400, { message: `Check ${issue?.path.join(".") || "the body"}: ${issue?.message}` });
}
