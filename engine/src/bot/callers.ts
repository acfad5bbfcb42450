// What a run tells the program that started it: its report, an early result, and the callback.
import { createHmac } from "node:crypto";
import { startRun } from "../flows/lifecycle.ts";
import type { Pass } from "../flows/replay.ts";
import { runStep, type StepContext } from "../flows/steps.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { mayCallBack, readCallers, variableOf } from "../settings/callers.ts";
import type { Transaction } from "../store/index.ts";
import * as runs from "../store/runs.ts";
import type { ClaimedRun, RunRow } from "../store/tables.ts";
import { idFrom } from "../support/ids.ts";
import { storedWhole } from "../support/json.ts";

export type Report = { id: string; status: string; settled: boolean; result?: unknown };

/** A run that has failed or been cancelled takes back what it published: in doubt, nothing is approved. */
export function reportOf({ id, status, outcome, published }: runs.Progress): Report {
  if (status === "failed" || status === "cancelled") return { id, status, settled: true };
  if (!published && status !== "completed") return { id, status, settled: false };
  return { id, status, settled: true, result: (published ?? outcome)?.result };
}

/** It is a step, so it happens once, and no later deploy can ask again about what the caller has already been told. */
export async function publish(pass: Pass, given: unknown): Promise<void> {
  const { kernel, run } = pass;
  const result = storedWhole(given, "A published result");
  const store = async (tx: Transaction) => {
    if (await runs.publish(tx, { id: run.id, published: { result } })) await announce(kernel, tx, run);
  };
  const work = async () => void (await pass.perform("publish", null, () => store));
  await runStep(pass, "publish()", work, { idempotent: true });
}

/** A flow of the engine's own, so that a callback has a step's retries, and an operator can send it again. */
export const CALLBACK_FLOW = "kit:callback";
/** With a wait that doubles from a second to an hour, about a day. */
const RETRIES = 36;

/** The same for as long as a run has the same thing to say. */
function callbackIdOf(run: RunRow): string | undefined {
  const { settled, status } = reportOf(run);
  const news = status === "failed" || status === "cancelled" ? status : "result";
  return settled ? idFrom("callback", run.id, String(run.created_at), news) : undefined;
}

/** Starts the callback, if one is due, in the transaction that settles the run. */
export async function announce(kernel: Kernel, tx: Transaction, { id, launch }: ClaimedRun): Promise<void> {
  const run = launch.caller?.callback && (await runs.find(tx, { id }));
  if (!run || (run.published && run.status === "completed")) return;
  const callbackId = callbackIdOf(run);
  if (!callbackId) return;
  const { conversation } = launch;
  await startRun(kernel, tx, { id: callbackId, flow: CALLBACK_FLOW, launch: { input: { run: id }, conversation } });
}

export const callBack = (pass: Pass): Promise<unknown> =>
  runStep(pass, "call back", (context) => send(pass, context), { idempotent: true, retries: RETRIES, timeout: "15s" });

/** One try. The address may hold a secret, so it is in no error. */
async function send({ kernel, run: { id, launch } }: Pass, { signal }: StepContext): Promise<string> {
  const run = await kernel.db.read((tx) => runs.find(tx, { id: (launch.input as { run: string }).run }));
  // An approval that has been withdrawn since must not arrive late.
  if (!run?.launch.caller?.callback || callbackIdOf(run) !== id) return "outdated";
  const { name, key, callback } = run.launch.caller;
  const caller = readCallers(kernel.env).find((caller) => caller.name === name);
  if (!caller || !mayCallBack(caller, callback))
    throw new Error(`${variableOf({ name }, "CALLBACKS")} no longer allows this run's callback.`);

  const body = JSON.stringify({ flow: run.flow, key, ...reportOf(run) });
  const timestamp = String(Math.floor(kernel.now() / 1000));
  const signatures = caller.callbackSecrets.map((secret) => {
    const hmac = createHmac("sha256", Buffer.from(secret.replace(/^whsec_/, ""), "base64"));
    return `v1,${hmac.update(`${id}.${timestamp}.${body}`).digest("base64")}`;
  });
  const headers = {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    "webhook-signature": signatures.join(" "),
  };
  const response = await fetch(callback, { method: "POST", headers, body, signal, redirect: "manual" }).catch(
    (error) => {
      throw new Error(`The callback of "${name}" could not be reached (${error.cause?.code ?? error.name}).`);
    },
  );
  await response.body?.cancel();
  if (response.ok) return "delivered";
  if (response.status === 410) return "no longer wanted";
  throw new Error(`The callback of "${name}" answered ${response.status}.`);
}
