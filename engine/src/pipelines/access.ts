// Who a caller is, and what its settings let it do.
import { hash } from "node:crypto";
import type { Bot } from "../bot/bot.ts";
import type { Flow } from "../bot/flow.ts";
import { containerOf } from "../people/address.ts";
import { type Caller, variableOf } from "../settings/callers.ts";
import { SettingsError } from "../settings/read.ts";
import { EngineError } from "../support/errors.ts";

/** A refusal whose message is fit for the caller to read. */
export class PipelineError extends EngineError {
  constructor(
    readonly status: 400 | 403 | 404 | 409 | 503,
    message: string,
  ) {
    super(message);
  }
}

const MINUTE_MS = 60_000;

export class Callers {
  /** By digest, so that the time a look-up takes says nothing of any token. */
  readonly #byToken = new Map<string, Caller>();
  readonly #buckets = new Map<string, { left: number; at: number }>();

  constructor(
    bot: Bot,
    callers: Caller[],
    private readonly now: () => number,
  ) {
    const problems = callers.flatMap((caller) =>
      caller.flows
        .filter((name) => name !== "*" && !bot.flows.get(name)?.pipeline)
        .map((name) => `${variableOf(caller, "FLOWS")}: no flow "${name}" is defined with { pipeline: true }.`),
    );
    if (problems.length > 0) throw new SettingsError(problems);
    for (const caller of callers) for (const token of caller.tokens) this.#byToken.set(hash("sha256", token), caller);
  }

  identify(authorization: string | undefined): Caller | undefined {
    const token = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
    return token === undefined ? undefined : this.#byToken.get(hash("sha256", token));
  }

  /** Counts a request against a token bucket that holds a minute's worth. Returns the seconds to wait, or 0. */
  throttle({ name, requestsPerMinute: size }: Caller, allowance: "requests" | "withdrawals"): number {
    const [key, now] = [`${allowance} ${name}`, this.now()];
    const bucket = this.#buckets.get(key) ?? { left: size, at: now };
    const left = Math.min(size, bucket.left + (Math.max(0, now - bucket.at) * size) / MINUTE_MS);
    this.#buckets.set(key, { left: left < 1 ? left : left - 1, at: now });
    return left < 1 ? Math.ceil(((1 - left) * 60) / size) : 0;
  }
}

const covers = (list: string[], item: string) => list.includes("*") || list.includes(item);

export const mayUse = (caller: Caller, flow: string): boolean => covers(caller.flows, flow);

export const flowsOf = (bot: Bot, caller: Caller): Flow[] =>
  [...bot.flows.values()].filter((flow) => flow.pipeline && mayUse(caller, flow.name));

/** A channel's id allows its threads too. */
export function assertConversation(caller: Caller, id: string | undefined): void {
  if (id === undefined) {
    if (covers(caller.conversations, "personal")) return;
    throw new PipelineError(403, `Name a conversation, or add "personal" to ${variableOf(caller, "CONVERSATIONS")}.`);
  }
  if (covers(caller.conversations, id) || covers(caller.conversations, containerOf(id))) return;
  throw new PipelineError(403, `That conversation is not in ${variableOf(caller, "CONVERSATIONS")}.`);
}
