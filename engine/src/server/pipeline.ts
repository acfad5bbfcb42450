import { prettifyError } from "zod";
import type { Runtime } from "../bot/runtime.ts";
import { Callers, PipelineError } from "../pipelines/access.ts";
import { describeFlows } from "../pipelines/openapi.ts";
import { CallerRuns, type RunName, startRequest } from "../pipelines/runs.ts";
import { Waiters } from "../pipelines/waiters.ts";
import type { Settings } from "../settings/index.ts";
import { jsonBodyOf, type RequestContext, type Routes } from "./http.ts";

/** Lets other programs start flows and follow them. The caller's key names a run, so every call is safe to repeat. */
export function addPipelineRoutes(routes: Routes, settings: Settings, runtime: Runtime): void {
  const { kernel, log } = runtime;
  const callers = new Callers(runtime.bot, settings.callers, kernel.now);
  // Half of the room for requests is kept for people's clicks.
  const waiters = new Waiters(kernel, Math.floor(settings.maxConcurrent / 2));

  const asCaller =
    (handle: (c: RequestContext, runs: CallerRuns) => Promise<Response>) => async (c: RequestContext) => {
      c.header("cache-control", "no-store");
      const caller = callers.identify(c.env.incoming.headers.authorization);
      if (!caller) {
        const error = "Send a caller's token, as in Authorization: Bearer <token>.";
        return c.json({ error }, 401, { "www-authenticate": "Bearer" });
      }
      // A caller that has used up its requests can still take its cards back.
      const seconds = callers.throttle(caller, c.req.method === "DELETE" ? "withdrawals" : "requests");
      if (seconds > 0) {
        const error = `This caller may make ${caller.requestsPerMinute} requests a minute.`;
        return c.json({ error }, 429, { "retry-after": String(seconds) });
      }
      return handle(c, new CallerRuns(runtime, settings, caller)).catch((error) => {
        if (!(error instanceof PipelineError)) throw error;
        return c.json({ error: error.message }, error.status, error.status === 503 ? { "retry-after": "2" } : {});
      });
    };
  const reportOn = async (c: RequestContext, runs: CallerRuns, seconds = 0) =>
    waiters.wait(await runs.report(nameIn(c)), seconds, c.req.raw.signal);

  const run = "/api/flows/:flow/runs/:key";
  routes.put(
    run,
    asCaller(async (c, runs) => {
      const seconds = waitIn(c);
      const { data, error } = startRequest.safeParse(await jsonBodyOf(c));
      if (!data) throw new PipelineError(400, prettifyError(error));
      const isNew = await runs.start(nameIn(c), data);
      return c.json(await reportOn(c, runs, seconds), isNew ? 201 : 200);
    }),
  );
  routes.get(
    run,
    asCaller(async (c, runs) => c.json(await reportOn(c, runs, waitIn(c)))),
  );
  routes.delete(
    run,
    asCaller(async (c, runs) => {
      await runs.withdraw(nameIn(c));
      return c.json(await reportOn(c, runs));
    }),
  );
  routes.post(
    `${run}/events/:name`,
    asCaller(async (c, runs) => {
      const { headers } = c.env.incoming;
      const hasBody = Number(headers["content-length"]) > 0 || "transfer-encoding" in headers;
      await runs.signal(nameIn(c), c.req.param("name") ?? "", hasBody ? await jsonBodyOf(c) : undefined);
      return c.json(await reportOn(c, runs), 202);
    }),
  );
  routes.all(`${run}/events/:name`, (c) => c.json({ error: "Use POST." }, 405, { allow: "POST" }));
  routes.all(run, (c) => c.json({ error: "Use PUT, GET or DELETE." }, 405, { allow: "PUT, GET, DELETE" }));

  routes.get(
    "/api/flows/openapi.json",
    asCaller(async (c, runs) => c.json(describeFlows(runs.flows))),
  );

  routes.all(
    "/mcp",
    asCaller(async (c, runs) => {
      const { origin, host } = c.env.incoming.headers;
      if (origin && URL.parse(origin)?.host !== host) throw new PipelineError(403, "Other sites may not call /mcp.");
      if (c.req.method !== "POST") return c.json({ error: "Use POST." }, 405, { allow: "POST" });
      const body = await jsonBodyOf(c);
      // MCP has dropped batches, and one would count as a single request.
      if (Array.isArray(body)) throw new PipelineError(400, "Send one message in each request.");
      const { answerMcp } = await import("../pipelines/mcp.ts");
      const { url, method, headers, signal } = c.req.raw;
      return answerMcp({ runs, waiters, log }, new Request(url, { method, headers, signal }), body);
    }),
  );
}

const nameIn = (c: RequestContext) => c.req.param() as RunName;

function waitIn(c: RequestContext): number {
  const seconds = c.req.query("wait") ?? "0";
  if (/^\d+(\.\d+)?$/.test(seconds)) return Number(seconds);
  throw new PipelineError(400, "`wait` is a number of seconds, as in ?wait=60.");
}
