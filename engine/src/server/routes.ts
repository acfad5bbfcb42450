import type { HttpBindings } from "@hono/node-server";
import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Adapter } from "../bot/platform.ts";
import type { Runtime } from "../bot/runtime.ts";
import { overloaded, RefusedError } from "../messaging/activities.ts";
import type { Settings } from "../settings/index.ts";
import { DatabaseUnavailableError } from "../store/index.ts";
import * as instances from "../store/instances.ts";
import { within } from "../support/time.ts";
import { jsonBodyOf, type RequestContext, type Routes } from "./http.ts";
import { reasonToRefuse } from "./local-only.ts";

const PROBE_MS = 3000;
const STATUS = { invalid: 400, "wrong-tenant": 403, unhandled: 501 } as const;

export function createRoutes(settings: Settings, adapter: Adapter, runtime: Runtime): Routes {
  const { log } = runtime.kernel;
  const routes = new Hono<{ Bindings: HttpBindings }>();
  let inFlight = 0;

  routes.use(async (c, next) => {
    const reason = !settings.credentials && reasonToRefuse(c.env.incoming, c.req.path);
    if (reason) throw new HTTPException(403, { message: reason });
    // A busy bot is alive, and must not be restarted for it.
    if (c.req.path === "/healthz") return next();
    if (inFlight >= settings.maxConcurrent) throw overloaded();
    inFlight++;
    try {
      await next();
    } finally {
      inFlight--;
    }
  });

  routes.post("/api/messages", async (c) => {
    const { authorization } = c.env.incoming.headers;
    if (settings.credentials && !authorization) throw new HTTPException(401, { message: "A token is required." });
    const { status, body } = await adapter.handle(runtime, await jsonBodyOf(c), authorization);
    if (status === 401 || status === 403) log.warn({ status, answer: body }, "activity refused");
    return body === undefined ? c.body(null, status as 200) : c.json(body, status as ContentfulStatusCode);
  });

  routes.get("/healthz", (c) => c.json({ status: "ok" }));

  const canWrite = writeProbe(runtime);
  routes.get("/readyz", async (c) =>
    (await canWrite()) ? c.json({ status: "ok" }) : tryLater(c, "The database cannot be written."),
  );

  routes.notFound((c) => c.json({ error: "Not found." }, 404));
  routes.onError((err, c) => {
    if (err instanceof HTTPException) return c.json({ error: err.message || "Refused." }, err.status);
    if (err instanceof RefusedError) {
      return err.reason === "overloaded"
        ? tryLater(c, err.message)
        : c.json({ error: err.message }, STATUS[err.reason]);
    }
    log.error({ err }, "request failed");
    if (err instanceof DatabaseUnavailableError) return tryLater(c, "The database is unavailable.");
    return tryLater(c, "The request could not be handled.");
  });
  return routes;
}

/** Commits a real change, since a database that is read-only or full still answers. Callers at one time share it. */
function writeProbe({ kernel: { db, worker, log } }: Runtime): () => Promise<boolean> {
  let probe: Promise<boolean> | undefined;
  const write = async () => {
    try {
      await db.transaction((tx) => instances.beat(tx, { id: worker.id, pid: process.pid }));
      return true;
    } catch (err) {
      log.warn({ err }, "not ready");
      return false;
    } finally {
      probe = undefined;
    }
  };
  return () => {
    probe ??= Promise.resolve().then(write);
    return within(PROBE_MS, probe, () => false);
  };
}

/** Nothing was acknowledged, so the sender should try again. */
const tryLater = (c: RequestContext, error: string) => c.json({ error }, 503, { "retry-after": "2" });
