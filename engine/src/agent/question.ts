import { listNames, mayAnswer, ruleFor } from "../approvals/rule.ts";
import type { Content } from "../cards/tree.ts";
import { samePerson } from "../people/person.ts";
import type { Answer, Vote } from "../store/documents.ts";
import { type AgentTurn, REPEATABLE } from "./context.ts";
import { tellThoseWaiting } from "./intake/waiting.tsx";
import type { Audience } from "./tool.ts";

/**
 * Settles where and for how long a question is asked. A step stores the result, so that a later deployment cannot
 * change a question that is open. Throws if nobody entitled would ever see the card.
 */
export function placed({ thread, requester }: AgentTurn, audience: Audience): Audience {
  const { approvers = "requester", needed = 1, remindEvery } = audience;
  const isPersonal = thread.conversation.type === "personal";
  // An open question holds up everyone's messages in a shared chat.
  const expiresIn = audience.expiresIn ?? (isPersonal ? "7d" : "1d");
  const settled = { approvers, needed, expiresIn, remindEvery, askIn: audience.askIn };
  const includesRequester =
    typeof approvers === "string"
      ? approvers !== "anyone-but-requester"
      : approvers.some((approver) => samePerson(approver, requester));
  if (settled.askIn || !isPersonal || (includesRequester && needed === 1)) return settled;
  if (typeof approvers !== "string" && approvers.length === 1) return { ...settled, askIn: approvers[0] };
  throw new NobodyHereError("Its approvers are not in this personal chat. Ask again in a chat that they are in.");
}

export class NobodyHereError extends Error {}

/** The votes that agreed, and the rule under which they were asked for. */
export type Consent = { votes: Vote[]; audience: Audience };

/** Whether votes that were given under an earlier rule meet this one. */
export function meets({ requester }: AgentTurn, { votes, audience }: Consent, current: Audience): boolean {
  const { approvers = "requester", needed = 1, askIn } = current;
  const rule = ruleFor({ approvers }, requester, []);
  // "Anyone" means anyone where the card is.
  if (typeof rule.approvers === "string" && !isSamePlace(audience.askIn, askIn)) return false;
  return votes.filter(({ by }) => mayAnswer({ rule, requester }, by)).length >= Math.max(needed, 1);
}

const isSamePlace = (one: Audience["askIn"], other: Audience["askIn"]) =>
  typeof one === "object" && typeof other === "object" ? samePerson(one, other) : one === other;

export const RULE_CHANGED = "The rule for who must approve this has changed, so it needs approval under the new rule.";

/** One of the agent's questions. One that cannot be asked ends as undeliverable, so that the agent hears of it. */
export async function ask(turn: AgentTurn, name: string, card: Content, audience: Audience): Promise<Answer> {
  const { thread, step, kernel, runId } = turn;
  const { askIn, ...rule } = audience;
  if (askIn) {
    const names = typeof rule.approvers === "object" && listNames(rule.approvers, "or");
    await thread.post(`This needs a decision from ${names || "someone else"}. I am asking, and will go on afterwards.`);
  }
  const asking = async () => (askIn ? thread.to(askIn) : thread).awaitChoice(card, { name, ...rule });
  const [answer] = await Promise.all([
    asking().catch(async (err): Promise<Answer> => {
      await step(`${name}: not asked`, () => kernel.log.error({ err, run: runId }, "agent failed"), REPEATABLE);
      await thread.post(`I could not ask the agent's question, so nothing was approved. Reference: ${runId}`);
      return { status: "undeliverable", reason: "the question could not be shown" };
    }),
    step(`${name}: queue`, () => tellThoseWaiting(kernel, thread.conversation), REPEATABLE),
  ]);
  return answer;
}
