// How the agent asks a person, whether about one of the bot's tools or about an interrupt.
import { listNames, mayAnswer, ruleFor } from "../bot/internals.ts";
import { Button, Context, Field, Fields, Text } from "../cards/components.ts";
import type { Content } from "../cards/tree.ts";
import { type PersonRef, samePerson } from "../people/person.ts";
import type { Answer, Vote } from "../store/documents.ts";
import { type AgentTurn, REPEATABLE, referenceTo } from "./context.ts";
import { updateNotices } from "./queue.tsx";
import type { Audience } from "./tool.ts";

/**
 * Settles where and for how long a request is asked. A step stores the result, so that a later deployment cannot
 * change a request that is open. Throws if nobody entitled would ever see the card.
 */
export function resolveAudience({ thread, requester }: AgentTurn, audience: Audience): Audience {
  const { approvers = "requester", needed = 1, remindEvery } = audience;
  const isPersonal = thread.conversation.type === "personal";
  // An open request holds up everyone's messages in a shared chat.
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
export function meetsRule({ requester }: AgentTurn, { votes, audience }: Consent, current: Audience): boolean {
  const { approvers = "requester", needed = 1, askIn } = current;
  const rule = ruleFor({ approvers }, requester, []);
  // "Anyone" means anyone where the card is.
  if (typeof rule.approvers === "string" && !isSamePlace(audience.askIn, askIn)) return false;
  return votes.filter(({ by }) => mayAnswer({ rule, requester }, by)).length >= Math.max(needed, 1);
}

const isSamePlace = (one: Audience["askIn"], other: Audience["askIn"]) =>
  typeof one === "object" && typeof other === "object" ? samePerson(one, other) : one === other;

export const RULE_CHANGED = "The rule for who must approve this has changed, so it needs approval under the new rule.";

/** One of the agent's requests. One that cannot be asked ends as undeliverable, so that the agent hears of it. */
export async function ask(turn: AgentTurn, name: string, card: Content, audience: Audience): Promise<Answer> {
  const { thread, step, engine, runId } = turn;
  const { askIn, ...rule } = audience;
  if (askIn) {
    const names = typeof rule.approvers === "object" && listNames(rule.approvers, "or");
    await thread.post(`This needs a decision from ${names || "someone else"}. I am asking, and will go on afterwards.`);
  }
  const asking = async () => (askIn ? thread.to(askIn) : thread).awaitChoice(card, { name, ...rule });
  const [answer] = await Promise.all([
    asking().catch(async (err): Promise<Answer> => {
      await step(`${name}: not asked`, () => engine.log.error({ err, run: runId }, "agent failed"), REPEATABLE);
      await thread.post(`I could not ask the agent's question, so nothing was approved. ${referenceTo(turn)}`);
      return { status: "undeliverable", reason: "the question could not be shown" };
    }),
    // For messages that came while the agent was still on its way to this request.
    step(`${name}: queue`, () => updateNotices(engine), REPEATABLE),
  ]);
  return answer;
}

/** Characters that show as nothing, or that reorder the text around them. */
const HIDDEN = /[\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u007f-\u009f]/gu;

const escaped = (text: string) =>
  text.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** JSON, so that no value can pass for another value or another field, with nothing in it hidden. */
const exactly = (value: unknown) => JSON.stringify(value, null, 2).replace(HIDDEN, escaped);

export function Details({ of }: { of: unknown }): Content {
  const entries = typeof of === "object" && of !== null && !Array.isArray(of) ? Object.entries(of) : undefined;
  if (!entries?.every(([name]) => /^[\w-]{1,64}$/.test(name))) return <Text monospace>{exactly(of)}</Text>;
  return (
    <Fields>
      {entries.map(([name, value]) => (
        <Field label={name}>
          <Text monospace>{exactly(value)}</Text>
        </Field>
      ))}
    </Fields>
  );
}

export const OnBehalfOf = ({ requester }: { requester: PersonRef }): Content => (
  <Context>{`The agent asks this on behalf of ${requester.name || "the requester"}.`}</Context>
);

export const Decision = ({ yes = "Approve", no = "Reject" }): Content => [
  <Button value="yes" style="primary">
    {yes}
  </Button>,
  <Button value="no" style="danger" rejects>
    {no}
  </Button>,
];
