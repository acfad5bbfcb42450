// What a caller can do to its runs. The HTTP route and MCP are two ways to reach this.

import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { type Report, reportOf } from "../bot/callers.ts";
import type { Flow } from "../bot/flow.ts";
import type { Runtime } from "../bot/runtime.ts";
import { storableInput } from "../flows/define.ts";
import { InvalidInputError } from "../flows/errors.ts";
import { cancelLocked, isUnderWay, startRun, subjectOfRun } from "../flows/lifecycle.ts";
import { eventFor } from "../flows/waits.ts";
import { record } from "../kernel/audit.ts";
import { lookUpFailureOf } from "../kernel/people.ts";
import { because } from "../languages/index.ts";
import { nowhereNear } from "../people/address.ts";
import { type Conversation, externalId as id, isByEmail, type PersonRef, who } from "../people/person.ts";
import { type Caller, DEFAULT_CALLER, mayCallBack, variableOf } from "../settings/callers.ts";
import type { Settings } from "../settings/index.ts";
import * as conversations from "../store/conversations.ts";
import type { Launch } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as runs from "../store/runs.ts";
import type { RunRow } from "../store/tables.ts";
import { idFrom } from "../support/ids.ts";
import { assertConversation, flowsOf, mayUse, PipelineError } from "./access.ts";

export type RunName = { flow: string; key: string };

export const startRequest = z.strictObject({
  conversation: id.optional().describe("The id of a chat or channel. Leave it out to reach people in their own chats."),
  input: z.unknown().optional(),
  requester: who.optional().describe("The person on whose behalf you ask."),
  callback: z.string().max(4096).optional().describe("An address to POST the report to, once it is settled."),
});
export type StartRequest = z.output<typeof startRequest>;

/** One caller's runs. Their ids are made from its name, so it can neither see nor block anyone else's. */
export class CallerRuns {
  constructor(
    private readonly runtime: Runtime,
    private readonly settings: Settings,
    readonly caller: Caller,
  ) {}

  get flows(): Flow[] {
    return flowsOf(this.runtime.bot, this.caller);
  }

  /** Returns false if the same request has started this run before. */
  async start({ flow: name, key }: RunName, request: StartRequest): Promise<boolean> {
    const { caller, flows } = this;
    const { kernel } = this.runtime;
    const { requester, callback } = request;
    const flow = flows.find((open) => open.name === name);
    if (!flow) {
      const open = flows.map((open) => open.name).join(", ") || "none";
      throw new PipelineError(404, `No flow of that name has { pipeline: true } and is open to you. Yours: ${open}.`);
    }
    assertConversation(caller, request.conversation);
    if (callback !== undefined && !mayCallBack(caller, callback))
      throw new PipelineError(403, `That callback is not under an address in ${variableOf(caller, "CALLBACKS")}.`);
    const input = await asBadRequest(() => storableInput(flow, request.input));
    const id = this.#idOf({ flow: name, key });
    const { conversation, earlier } = await kernel.db.read(async (tx) => ({
      conversation: await this.#conversationFor(tx, request.conversation),
      earlier: await runs.find(tx, { id }),
    }));
    const requesterEmail = requester && isByEmail(requester) ? requester.email : undefined;
    const launch: Launch = {
      input,
      conversation,
      // A repeat needs no second look-up, and must not fail for want of one.
      requester:
        requester && isByEmail(requester)
          ? (earlier?.launch.requester ?? (await this.#lookUp(requester.email, conversation)))
          : requester,
      caller: { name: caller.name, label: caller.label, key, callback, requesterEmail },
    };

    const isRepeatOf = (run: RunRow | undefined) => {
      if (run && isDeepStrictEqual(essenceOf(run.launch), essenceOf(launch))) return true;
      // Otherwise an approval of one thing could be read as an approval of another.
      throw new PipelineError(409, "That key has started a run with another request. Use a new key.");
    };
    if (earlier) return !isRepeatOf(earlier);
    return kernel.db.transaction(
      async (tx) =>
        (await startRun(kernel, tx, { id, flow: name, launch })) || !isRepeatOf(await runs.find(tx, { id })),
    );
  }

  find(name: RunName): Promise<RunRow> {
    return this.runtime.kernel.db.read((tx) => this.#find(tx, name));
  }

  async report(name: RunName): Promise<Report> {
    return reportOf(await this.find(name));
  }

  /** Stops the run and closes its cards. A run that has ended stays as it is. */
  async withdraw(name: RunName): Promise<void> {
    const { caller } = this;
    const { kernel } = this.runtime;
    await kernel.db.transaction(async (tx) => {
      const run = await runs.lock(tx, { id: (await this.#find(tx, name)).id });
      // A held run is stopped too, or a later deploy could take up what its caller no longer wants.
      if (!run || !(isUnderWay(run) || run.status === "held")) return;
      const reason = because("{caller} withdrew it", { caller: caller.label });
      await cancelLocked(kernel, tx, run, { reason });
      const detail = { flow: run.flow, reason, caller: caller.name };
      await record(kernel, tx, "run-cancelled", subjectOfRun(run), undefined, detail);
    });
  }

  /** Sends an event to the run's `waitFor`. */
  async signal(name: RunName, event: string, value: unknown): Promise<void> {
    const { kernel } = this.runtime;
    const { id } = await this.find(name);
    const isStored = await asBadRequest(() => kernel.db.transaction(eventFor(kernel, id, event, value)));
    if (!isStored) throw new PipelineError(409, "That run has ended, so it takes no more events.");
  }

  async #lookUp(email: string, near: Conversation): Promise<PersonRef> {
    const person = await this.runtime.kernel.people.find({ email }, [near]).catch((error) => {
      const { kind, message } = lookUpFailureOf(error);
      throw new PipelineError(kind === "passing" ? 503 : 400, `The requester could not be looked up: ${message}.`);
    });
    if (!person)
      throw new PipelineError(400, "Nobody with the requester's address shares a chat or a team with the bot.");
    return person;
  }

  async #find(tx: Transaction, name: RunName): Promise<RunRow> {
    const run = mayUse(this.caller, name.flow) && (await runs.find(tx, { id: this.#idOf(name) }));
    if (!run) throw new PipelineError(404, "You have no run of that flow with that key.");
    return run;
  }

  #idOf({ flow, key }: RunName): string {
    const { name } = this.caller;
    // The first is how 0.1.0 named them.
    return name === DEFAULT_CALLER ? idFrom("pipeline", flow, key) : idFrom("caller", name, flow, key);
  }

  async #conversationFor(tx: Transaction, id: string | undefined): Promise<Conversation> {
    if (id !== undefined) {
      const known = await conversations.find(tx, { id });
      if (known) return known.address;
      throw new PipelineError(404, "The bot has not been in that conversation. Mention it there first.");
    }
    // Only an activity tells the bot where a tenant is served, so any Teams conversation there lends its route.
    const tenant = this.caller.tenant ?? this.settings.credentials?.tenantId;
    const page = await (tenant ? conversations.someIn(tx, { tenant }) : conversations.page(tx, { after: "" }));
    const near = page.find(({ address }) => address.channel === "msteams" && !address.repliesInline);
    if (near) return nowhereNear(near.address, this.caller.name);
    throw new PipelineError(404, "The bot has not heard from Teams yet. Add it to a team or a chat first.");
  }
}

async function asBadRequest<T>(work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof InvalidInputError ? new PipelineError(400, error.message) : error;
  }
}

const essenceOf = ({ input, conversation, requester, caller }: Launch) => [
  input,
  conversation.id,
  requester?.id,
  requester?.aadObjectId,
  caller?.requesterEmail,
  caller?.callback,
];
