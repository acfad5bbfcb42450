import * as z from "zod";
import { millisecondsOf, type RequestOptions, RULE_OPTIONS } from "../bot/internals.ts";
import type { Thread } from "../messaging/thread.ts";
import type { PersonRef } from "../people/person.ts";
import type { Vote } from "../store/documents.ts";
import type { Duration } from "../support/time.ts";

/**
 * Who answers one of the agent's requests, as for `awaitChoice`, and where they are asked.
 *
 * @example
 * const audience: Audience = { approvers: [ana, ben], needed: 2, askIn: financeChannelId };
 */
export type Audience = Pick<
  RequestOptions,
  "approvers" | "needed" | "excludeRequester" | "escalate" | "handOn" | "expiresIn" | "remindEvery"
> & {
  /** Where the card goes: `"each"` approver's own chat, one person's, or a chat or channel by its id. Here by default. */
  askIn?: PersonRef | string;
};

/**
 * Who must approve a tool's call. `"always"` asks the person whose message led to it.
 *
 * @example
 * const approval: Approval = { approvers: [finance], expiresIn: "4h" };
 */
export type Approval = "never" | "always" | Audience;

/** Something that the answer may cite. */
export type Source = { title: string; url?: string; abstract?: string };

/**
 * What a tool's `run` gets beside its arguments.
 *
 * @example
 * async function run({ query }: { query: string }, { cite, signal }: ToolContext) {
 *   const page = await wiki.search(query, { signal });
 *   cite({ title: page.title, url: page.url });
 *   return page.text;
 * }
 */
export type ToolContext = {
  /** The conversation, to post a table, a chart or a card. */
  readonly thread: Thread;
  /** The person whose message led to the call. Check their rights here, not in the prompt. */
  readonly requester: PersonRef;
  /** Who approved the call. Empty if it needed no approval. */
  readonly votes: readonly Vote[];
  /** The same on every attempt at this one call. */
  readonly idempotencyKey: string;
  /** Aborted when the tool's `timeout` has passed. */
  readonly signal: AbortSignal;
  /** Offers a source to the agent. If the answer cites it, Teams shows it as a reference. */
  cite(source: Source): void;
};

/**
 * Something that the agent may do. Make one with `defineTool`, which checks it.
 *
 * @example
 * export const tools: Tool[] = [refund, listOrders];
 */
export interface Tool<Schema extends z.ZodObject = z.ZodObject> {
  /** Up to 64 letters, digits, `_` and `-`. */
  readonly name: string;
  /** Tells the model when to call it. The approval card shows it too. */
  readonly description: string;
  readonly parameters: Schema;
  /** Enforced by the bot, whatever the model says. A function is asked again just before the call runs. */
  readonly approval: Approval | ApprovalBy<z.output<Schema>>;
  /** As for `step`: only an idempotent tool is run again after a crash. */
  readonly idempotent?: boolean;
  /** How long the agent waits for `run`. `"10m"` by default. */
  readonly timeout?: Duration;
  /** What it returns goes to the agent, as text or JSON. What it throws goes only to the log. */
  run(args: z.output<Schema>, context: ToolContext): unknown;
}

// Written as a method, so that tools with different parameters fit in one list.
type ApprovalBy<Args> = {
  decide(args: Args, context: { requester: PersonRef }): Approval | Promise<Approval>;
}["decide"];

/**
 * Defines a tool, which the agent cannot run without the approval that it declares. List it in src/tools/index.ts.
 * Throws if its name, rule or parameters could not work. `run` cannot wait for a person: start a flow for that.
 *
 * @example
 * export const refund = defineTool({
 *   name: "refund",
 *   description: "Refunds an order.",
 *   parameters: z.object({ order: z.string(), amount: z.number().positive() }),
 *   approval: ({ amount }) => (amount > 500 ? { approvers: [finance] } : "always"),
 *   run: ({ order, amount }, { idempotencyKey }) => payments.refund(order, amount, idempotencyKey),
 * });
 */
export function defineTool<Schema extends z.ZodObject>(tool: Tool<Schema>): Tool<Schema> {
  const { name, approval, parameters, timeout } = tool;
  if (!/^[\w-]{1,64}$/.test(name)) throw new Error(`Name the tool "${name}" with up to 64 letters, digits, _ and -.`);
  if (typeof approval !== "function") checkApproval(name, approval);
  if (timeout) millisecondsOf(timeout);
  try {
    z.toJSONSchema(parameters, { io: "output" });
  } catch (cause) {
    const why = "because they are shown and stored before they run. Convert dates and the like in `run`.";
    throw new TypeError(`The parameters of "${name}" must stay plain JSON, ${why}`, { cause });
  }
  return tool;
}

const AUDIENCE_KEYS = [...RULE_OPTIONS, "expiresIn", "remindEvery"];

/** Anything unclear is refused, so that a slip can never mean "no approval". */
export function checkApproval(name: string, approval: unknown): void {
  const isAudience =
    typeof approval === "object" &&
    approval !== null &&
    !Array.isArray(approval) &&
    Object.keys(approval).every((key) => AUDIENCE_KEYS.includes(key));
  if (approval !== "never" && approval !== "always" && !isAudience)
    throw new TypeError(`The \`approval\` of "${name}" must be "never", "always" or { approvers }.`);
  // An approver who was looked up and not found must not turn into the default, which is the requester.
  if (isAudience && "approvers" in approval && !approval.approvers)
    throw new TypeError(`The \`approvers\` of "${name}" are undefined.`);
}
