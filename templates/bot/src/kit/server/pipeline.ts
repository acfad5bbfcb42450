import { bearerAuth } from "hono/bearer-auth";
import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import { id } from "../adapter/inbound/activity.ts";
import { InvalidInputError } from "../runtime/flows/define.ts";
import { PipelineError, reportOn, startFromPipeline } from "../runtime/pipeline.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { jsonBodyOf, type Routes } from "./http.ts";

const name = z.string().max(200).optional();
const person = z.union([z.object({ id, aadObjectId: id.optional(), name }), z.object({ aadObjectId: id, name })]);
const startRequest = z.strictObject({ conversation: id, input: z.unknown().optional(), requester: person.optional() });

/** Lets a build pipeline start a flow and follow it. The caller's key names the run, so PUT is safe to repeat. */
export function addPipelineRoutes(routes: Routes, token: string, runtime: Runtime): void {
  const path = "/api/flows/:flow/runs/:key";
  routes.use(path, bearerAuth({ token }));

  routes.put(path, async (c) => {
    const { data, error } = startRequest.safeParse(await jsonBodyOf(c));
    if (!data) throw new HTTPException(400, { message: z.prettifyError(error) });
    const isNew = await startFromPipeline(runtime, c.req.param(), data).catch((cause) => {
      if (cause instanceof InvalidInputError) throw new HTTPException(400, { message: cause.message });
      if (cause instanceof PipelineError)
        throw new HTTPException(cause.kind === "conflict" ? 409 : 404, { message: cause.message });
      throw cause;
    });
    return c.json(await reportOn(runtime, c.req.param()), isNew ? 201 : 200);
  });

  routes.get(path, async (c) => {
    const report = await reportOn(runtime, c.req.param());
    return report ? c.json(report) : c.notFound();
  });
}
