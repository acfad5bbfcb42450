// What a caller can do to its runs. The HTTP route and MCP are two ways to reach this.
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { Flow } from "../bot/flow.ts";
import type { Runtime } from "../bot/runtime.ts";
import { storableInput } from "../flows/define.ts";
import { InvalidInputError } from "../flows/errors.ts";
import { startRun, stopRun } from "../flows/lifecycle.ts";
import { lookUpFailureOf } from "../kernel/people.ts";
import { nowhereNear } from "../people/address.ts";
import { type Conversation, EMAIL, externalId as id, type PersonRef, problemWithIds } from "../people/person.ts";
import { type Caller, DEFAULT_CALLER, variableOf } from "../settings/callers.ts";
import type { Settings } from "../settings/index.ts";
import * as conversations from "../store/conversations.ts";
import type { Launch } from "../store/documents.ts";
import type { Transaction } from "../store/index.ts";
import * as runs from "../store/runs.ts";
import type { RunRow } from "../store/tables.ts";
import { idFrom } from "../support/ids.ts";
import { assertConversation, flowsOf, mayCallBack, mayUse, PipelineError } from "./access.ts";
import { type Report, reportOf } from "./report.ts";

export type RunName = { flow: string; key: string };

const name = z.string().max(200).optional();
const person = z
  .union([
    z.object({ id, aadObjectId: id.optional(), name }),
    z.object({ aadObjectId: id, name }),
    z.object({ email: z.string().trim().regex(EMAIL), name }),
  ])
  .superRefine((ids, context) => {
    const problem = "email" in ids ? undefined : problemWithIds(ids);
    if (problem) context.addIssue(problem);
  });

export const startRequest = z.strictObject({
  conversation: id.optional().describe("The id of a chat or channel. Leave it out to reach people in their own chats."),
  input: z.unknown().optional(),
  requester: person.optional().describe("The person on whose behalf you ask."),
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
    const { callback } = request;
    const flow = flows.find((open) => open.name === name);
    if (!flow) {
      const open = flows.map((open) => open.name).join(", ") || "none";
      throw new PipelineError(404, `No flow of that name has { pipeline: true } and is open to you. Yours: ${open}.`);
    }
    assertConversation(caller, request.conversation);
    if (callback !== undefined && !mayCallBack(caller, callback))
      throw new PipelineError(403, `That callback is not under an address in ${variableOf(caller, "CALLBACKS")}.`);
    const input = inputFor(flow, request.input);
    const id = this.#idOf({ flow: name, key });

    const requester = await this.#requesterOf(request);

    return kernel.db.transaction(async (tx) => {
      const conversation = await this.#conversationFor(tx, request.conversation);
      const launch = {
        input,
        conversation,
        requester,
        caller: { name: caller.name, label: caller.label, key, callback },
      };
      if (await startRun(kernel, tx, { id, flow: name, launch })) return true;
      const earlier = await runs.find(tx, { id });
      if (earlier && isDeepStrictEqual(essenceOf(earlier.launch), essenceOf(launch))) return false;
      // Otherwise an approval of one thing could be read as an approval of another.
      throw new PipelineError(409, "That key has started a run with another request. Use a new key.");
    });
  }

  find(name: RunName): Promise<RunRow> {
    return this.runtime.kernel.db.read((tx) => this.#find(tx, name));
  }

  async report(name: RunName): Promise<Report> {
    return reportOf(await this.find(name));
  }

  /** Stops the run and closes its cards. A run that has ended stays as it is. */
  async withdraw(name: RunName): Promise<void> {
    const { kernel } = this.runtime;
    await kernel.db.transaction(async (tx) => {
      const { id } = await this.#find(tx, name);
      await stopRun(kernel, tx, id, { reason: `${this.caller.label} withdrew it` });
    });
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

  async #requesterOf({ requester, conversation }: StartRequest): Promise<PersonRef | undefined> {
    if (!requester || !("email" in requester)) return requester;
    const { db, people } = this.runtime.kernel;
    const near = await db.read((tx) => this.#conversationFor(tx, conversation));
    const found = await people.find(requester, [near]).catch((error) => {
      const { kind, message } = lookUpFailureOf(error);
      throw new PipelineError(kind === "passing" ? 503 : 400, `The requester could not be looked up: ${message}.`);
    });
    if (found) return found;
    throw new PipelineError(400, "Nobody with the requester's address shares a chat or a team with the bot.");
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
    if (near) return nowhereNear(near.address);
    throw new PipelineError(404, "The bot has not heard from Teams yet. Add it to a team or a chat first.");
  }
}

function inputFor(flow: Flow, input: unknown) {
  try {
    return storableInput(flow, input);
  } catch (error) {
    throw error instanceof InvalidInputError ? new PipelineError(400, error.message) : error;
  }
}

const essenceOf = ({ input, conversation, requester, caller }: Launch) => [
  input,
  conversation.id,
  requester?.id,
  requester?.aadObjectId,
  caller?.callback,
];
