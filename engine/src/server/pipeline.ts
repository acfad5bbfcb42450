import { isDeepStrictEqual } from "node:util";
import { bearerAuth } from "hono/bearer-auth";
import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import type { Runtime } from "../bot/runtime.ts";
import { InvalidInputError, storableInput } from "../flows/define.ts";
import { startRun } from "../flows/lifecycle.ts";
import { externalId as id, type PersonRef, problemWithIds } from "../people/person.ts";
import * as conversations from "../store/conversations.ts";
import type { Launch } from "../store/documents.ts";
import * as runs from "../store/runs.ts";
import { idFrom } from "../support/ids.ts";
import { jsonBodyOf, type Routes } from "./http.ts";

type RunName = { flow: string; key: string };
type StartRequest = { conversation: string; input?: unknown; requester?: PersonRef };

export class PipelineError extends Error {
  constructor(
    readonly kind: "unknown" | "conflict",
    message: string,
  ) {
    super(message);
  }
}

// These ids are the pipeline's alone, so it can neither see nor block a run that began in a chat.
const idOf = ({ flow, key }: RunName) => idFrom("pipeline", flow, key);

/** Returns false if the same request has started this run before. */
export async function startFromPipeline(
  { bot, kernel }: Runtime,
  name: RunName,
  request: StartRequest,
): Promise<boolean> {
  const flow = bot.flows.get(name.flow);
  if (!flow?.pipeline) throw new PipelineError("unknown", "No flow of that name is defined with { pipeline: true }.");
  const input = storableInput(flow, request.input);
  const id = idOf(name);

  return kernel.db.transaction(async (tx) => {
    const known = await conversations.find(tx, { id: request.conversation });
    if (!known)
      throw new PipelineError("unknown", "The bot has not been in that conversation. Mention it there first.");
    const launch = { input, conversation: known.address, requester: request.requester };
    if (await startRun(kernel, tx, { id, flow: flow.name, launch })) return true;
    const earlier = await runs.find(tx, { id });
    if (earlier && isDeepStrictEqual(essenceOf(earlier.launch), essenceOf(launch))) return false;
    // Otherwise an approval of one thing could be read as an approval of another.
    throw new PipelineError("conflict", "That key has started a run with another request. Use a new key.");
  });
}

const essenceOf = ({ input, conversation, requester }: Launch) => [
  input,
  conversation.id,
  requester?.id,
  requester?.aadObjectId,
];

/** `result` is what the flow returned. A completed run is not an approved one: the flow's result says that. */
export async function reportOn({ kernel }: Runtime, name: RunName) {
  const run = await kernel.db.read((tx) => runs.find(tx, { id: idOf(name) }));
  return run && { id: run.id, status: run.status, result: run.outcome?.result };
}

const name = z.string().max(200).optional();
const person = z
  .union([z.object({ id, aadObjectId: id.optional(), name }), z.object({ aadObjectId: id, name })])
  .superRefine((ids, context) => {
    const problem = problemWithIds(ids);
    if (problem) context.addIssue(problem);
  });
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
