import { isDeepStrictEqual } from "node:util";
import type { PersonRef } from "../model.ts";
import * as conversations from "../store/conversations.ts";
import type { Launch } from "../store/documents.ts";
import { idFrom } from "../store/ids.ts";
import * as runs from "../store/runs.ts";
import { storableInput } from "./flows/define.ts";
import { startRun } from "./flows/lifecycle.ts";
import type { Runtime } from "./runtime.ts";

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
